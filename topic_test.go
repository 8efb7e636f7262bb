package bide_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
)

func constant(string) bide.Source[int] {
	return bide.Func(func(context.Context) (int, bool, error) { return 7, false, nil })
}

func TestEachCallerOfAGroupHasItsOwnLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := bide.NewGroup(constant, bide.Policy{})
		defer g.Close()
		start := time.Now()
		first := poll(t.Context(), g, "a")
		synctest.Wait()
		hour, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		patient := poll(hour, g, "a")
		time.Sleep(4 * time.Minute)
		late := poll(t.Context(), g, "a")

		for i, caller := range []<-chan outcome[int]{first, late, patient} {
			(<-caller).want(t, 7, bide.ErrStillRunning)
			if took, want := time.Since(start), []time.Duration{5, 9, 60}[i]*time.Minute; took.Truncate(time.Minute) != want {
				t.Errorf("caller %d gave up after %v, want %v", i, took, want)
			}
		}
	})
}

func TestAPollThatJoinsAWatcherGetsThePaceAndLimitsOfAPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		src := &counter{}
		g := bide.NewGroup(func(string) bide.Source[int] {
			return bide.Func(func(context.Context) (int, bool, error) { src.attempts.Add(1); return 7, false, nil })
		}, bide.Policy{Jitter: -1})
		defer g.Close()
		go func() {
			for range g.Watch(t.Context(), "a") { //nolint:revive // the values do not matter
			}
		}()
		synctest.Wait()
		hour, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Hour, cancel)
		(<-poll(hour, g, "a")).want(t, 7, bide.ErrStillRunning)
		if n := src.attempts.Load(); n < 140 {
			t.Errorf("%d attempts in five minutes", n)
		}
	})
}

type pages []int

func (p pages) Merge(next pages) pages { return slices.Concat(p, next) }

func TestAStalledWatcherIsEndedAndLosesNothingBeforeThat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := 0
		g := bide.NewGroup(func(string) bide.Source[pages] {
			return bide.Func(func(context.Context) (pages, bool, error) { n++; return pages{n}, n == 3000, nil })
		}, everySecond)
		var got pages
		var ending error
		for r, err := range g.Watch(t.Context(), "a") {
			if ending = err; err == nil {
				got = append(got, r.Value...)
				time.Sleep(time.Hour)
			}
		}
		if len(got) != 1001 || got[1000] != 1001 || !errors.Is(ending, bide.ErrPermanent) {
			t.Errorf("got %d values, and %v", len(got), ending)
		}
	})
}

func TestObserveIsToldTheKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var keys []string
		p := bide.Policy{Observe: func(a bide.Attempt) {
			mu.Lock()
			defer mu.Unlock()
			keys = append(keys, fmt.Sprint(a.Key))
		}}
		(<-poll(t.Context(), bide.NewGroup((&counter{doneAt: 1}).source, p), "a")).want(t, 1, nil)
		(<-poll(t.Context(), bide.NewBatch(newFarm(map[string]time.Duration{"b": 0}).source, 10, p), "b")).want(t, 1, nil)
		if !slices.Equal(keys, []string{"a", "[b]"}) {
			t.Errorf("got %q", keys)
		}
	})
}
