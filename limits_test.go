package bide_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
)

func TestAFunctionGetsTheRequestTimeoutAndNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := bide.Poll(t.Context(), bide.Func(func(ctx context.Context) (int, bool, error) {
			<-ctx.Done()
			return 0, false, ctx.Err()
		}), bide.Policy{RequestTimeout: 3 * time.Second, MaxErrors: 1})
		if took := time.Since(start); took != 3*time.Second || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v after %v", err, took)
		}
	})
}

func TestASourceThatTimesOutIsNotSaidToBeCanceled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := bide.Poll(t.Context(), func(ctx context.Context, _ bide.Query) (bide.Reading[int], error) {
			<-ctx.Done()
			return bide.Reading[int]{}, ctx.Err()
		}, bide.Policy{MaxErrors: 1})
		if errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "request timeout") {
			t.Errorf("got %v", err)
		}
	})
}

func TestPollReturnsWhatTheFailedJobSaid(t *testing.T) {
	for said, want := range map[string]string{"out of paper": "out of paper", "": "printing"} {
		synctest.Test(t, func(t *testing.T) {
			source := func(string) bide.Source[string] {
				first := true
				return bide.Func(func(context.Context) (string, bool, error) {
					if first {
						first = false
						return "printing", false, nil
					}
					return said, true, bide.ErrJobFailed
				})
			}
			(<-spawn(func() (string, error) { return bide.Poll(t.Context(), source(""), everySecond) })).want(t, want, bide.ErrJobFailed)
			(<-spawn(func() (string, error) { return bide.NewGroup(source, everySecond).Poll(t.Context(), "") })).want(t, want, bide.ErrJobFailed)
		})
	}
}

func TestAbsurdSettingsAreTakenAsTheNearestSensibleOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		src := &counter{}
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, _ = bide.Poll(ctx, src.source(""), bide.Policy{Pace: bide.Pace{Interval: 5}, MaxAttempts: 1000})
		if n := src.attempts.Load(); n > 101 {
			t.Errorf("an interval of 5 ns made %d attempts in 100 ms", n)
		}

		huge := bide.Policy{RequestTimeout: math.MaxInt64, Hold: math.MaxInt64}
		if _, err := bide.Poll(t.Context(), (&counter{latency: time.Second, doneAt: 1}).source(""), huge); err != nil {
			t.Error(err)
		}
		s := bide.Schedule{Policy: bide.Policy{Pace: bide.Pace{Interval: math.MaxInt64}}}
		for range 20 {
			if a, _ := s.Next(bide.Attempt{}); a.Wait < time.Hour {
				t.Fatalf("a huge interval gave a wait of %v", a.Wait)
			}
		}
	})
}

func TestValidateNamesTheFieldAndItsBound(t *testing.T) {
	for want, p := range map[string]bide.Policy{
		"Pace.Interval is 5ns, and must be at least 1ms":                 {Pace: bide.Pace{Interval: 5}},
		"RequestTimeout is 30ns, and must be at least 1ms":               {RequestTimeout: 30},
		"Pace.MaxInterval is 1s, and must be at least Pace.Interval, 2s": {Pace: bide.Pace{Interval: 2 * time.Second, MaxInterval: time.Second}},
		"Jitter is 10, and must be at most 1":                            {Jitter: 10},
		"Jitter is NaN, and must be at most 1":                           {Jitter: math.NaN()},
	} {
		if got := fmt.Sprint(p.Validate()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, p := range []bide.Policy{{}, bide.Steady(), bide.Relaxed(), bide.Eager(), bide.Ramp(), bide.Crowd()} {
		if err := p.Validate(); err != nil {
			t.Error(err)
		}
	}
}
