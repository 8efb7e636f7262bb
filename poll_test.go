package bide_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
)

func TestEndingsKeepTheLastValueAndTheLastFailure(t *testing.T) {
	for name, tc := range map[string]struct {
		policy   bide.Policy
		deadline time.Duration
		failure  error
		want     error
	}{
		"errors":    {failure: errFlaky, want: bide.ErrTooManyErrors},
		"permanent": {failure: bide.Permanent(errFlaky), want: bide.ErrPermanent},
		"attempts":  {failure: errFlaky, policy: bide.Policy{MaxAttempts: 3}, want: bide.ErrStillRunning},
		"patience":  {failure: errFlaky, policy: bide.Policy{MaxErrors: -1}, want: bide.ErrStillRunning},
		"deadline":  {failure: bide.RetryAfter(errFlaky, time.Second), deadline: time.Hour, want: context.DeadlineExceeded},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx := t.Context()
				if tc.deadline > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, tc.deadline)
					defer cancel()
				}
				first := true
				got, err := bide.Poll(ctx, bide.Func(func(context.Context) (string, bool, error) {
					if first {
						first = false
						return "half way", false, nil
					}
					return "garbage", true, tc.failure
				}), tc.policy)
				if got != "half way" || !errors.Is(err, tc.want) || !errors.Is(err, errFlaky) {
					t.Errorf("got %q, %v", got, err)
				}
			})
		})
	}
}

func TestCancelingEndsTheWaitAtOnceWithItsCause(t *testing.T) {
	for name, latency := range map[string]time.Duration{"asleep": 0, "in an attempt": 5 * time.Second} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancelCause(t.Context())
				time.AfterFunc(500*time.Millisecond, func() { cancel(errFlaky) })
				start, src := time.Now(), &counter{latency: latency}
				_, err := bide.Poll(ctx, src.source(""), everySecond)
				if !errors.Is(err, errFlaky) || time.Since(start) > 501*time.Millisecond || src.attempts.Load() != 1 {
					t.Errorf("ended with %v after %v and %d attempts", err, time.Since(start), src.attempts.Load())
				}
			})
		})
	}
}

func TestWatchYieldsOnlyChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		values := [][]int{{1}, {1}, {1, 2}, {1, 2}, {1}, {1}}
		src := bide.Func(func(context.Context) ([]int, bool, error) {
			value := values[0]
			values = values[1:]
			return value, len(values) == 0, nil
		})
		var lengths []int
		for r, err := range bide.Watch(t.Context(), src, bide.Policy{}) {
			if err != nil {
				t.Fatal(err)
			}
			lengths = append(lengths, len(r.Value))
		}
		if want := []int{1, 2, 1, 1}; !slices.Equal(lengths, want) { // the last is a change because it is done
			t.Errorf("got lengths %v, want %v", lengths, want)
		}
	})
}

func TestLeavingAWatchStopsItsAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		src := &counter{}
		for r := range bide.Watch(t.Context(), src.source(""), everySecond) {
			if r.Value == 2 {
				break
			}
		}
		time.Sleep(time.Hour)
		if n := src.attempts.Load(); n != 2 {
			t.Errorf("%d attempts, want 2", n)
		}
	})
}

func TestSinceSkipsTheVersionAlreadySeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		versions := []string{"a", "a", "b"}
		var src bide.Source[string] = func(_ context.Context, q bide.Query) (bide.Reading[string], error) {
			if q.Version != "a" {
				t.Errorf("asked with version %q", q.Version)
			}
			version := versions[0]
			versions = versions[1:]
			return bide.Reading[string]{Value: version, Version: version}, nil
		}
		for r := range bide.Watch(t.Context(), src.Since("a"), bide.Policy{}) {
			if r.Value != "b" {
				t.Errorf("yielded %q first", r.Value)
			}
			break
		}
	})
}

func TestMarkingNoErrorMakesNone(t *testing.T) {
	if err := errors.Join(bide.Permanent(nil), bide.RetryAfter(nil, time.Second)); err != nil {
		t.Error(err)
	}
}

func TestAWatcherIsNotHeldUntilItsSourceHasAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var holds []time.Duration
		src := func(_ context.Context, q bide.Query) (bide.Reading[int], error) {
			if holds = append(holds, q.Hold); len(holds) == 1 {
				return bide.Reading[int]{}, errFlaky
			}
			return bide.Reading[int]{Done: len(holds) == 3}, nil
		}
		for _, err := range bide.Watch(t.Context(), src, bide.Policy{}) {
			if err != nil {
				t.Error(err)
			}
		}
		if want := []time.Duration{0, 0, 25 * time.Second}; !slices.Equal(holds, want) {
			t.Errorf("asked for holds of %v; want %v", holds, want)
		}
	})
}
