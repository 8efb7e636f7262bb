package bide

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// stuck returns a source that waits for its context to end, and then takes a moment to unwind.
func stuck[T any](inFlight *atomic.Int32) Source[T] {
	return func(ctx context.Context, _ Query) (Reading[T], error) {
		inFlight.Add(1)
		defer inFlight.Add(-1)
		<-ctx.Done()
		time.Sleep(time.Millisecond)
		return Reading[T]{}, ctx.Err()
	}
}

func groups(inFlight *atomic.Int32) map[string]*Group[string, int] {
	return map[string]*Group[string, int]{
		"group": NewGroup(func(string) Source[int] { return stuck[int](inFlight) }, Policy{}),
		"batch": NewBatch(func([]string) Source[map[string]Reading[int]] { return stuck[map[string]Reading[int]](inFlight) }, 10, Policy{}),
	}
}

func TestNothingOutlivesTheLastCallOfAGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inFlight atomic.Int32
		for name, g := range groups(&inFlight) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			_, _ = g.Poll(ctx, "a")
			cancel()
			if inFlight.Load() != 0 {
				t.Errorf("%s: an attempt is still in flight", name)
			}
			if synctest.Wait(); len(g.topics) != 0 {
				t.Errorf("%s: the key is remembered", name)
			}
		}
	})
}

func TestABatchThatStartsAgainDoesNotOverlapItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inFlight atomic.Int32
		g := groups(&inFlight)["batch"]
		wait := func(key string) { _, _ = g.Poll(t.Context(), key) }
		go wait("a")
		synctest.Wait()
		g.Stop("a")
		synctest.Wait()
		go wait("b")
		if synctest.Wait(); inFlight.Load() != 1 {
			t.Errorf("%d attempts are in flight", inFlight.Load())
		}
		g.Close()
		time.Sleep(time.Second)
	})
}

func TestAnAttemptThatTheCallerCutShortIsNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		p := Policy{MaxErrors: 1, Observe: func(a Attempt) { t.Errorf("observed %+v", a) }}
		if _, err := Poll(ctx, stuck[int](new(atomic.Int32)), p); !errors.Is(err, ErrStillRunning) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnAttemptReleasesItsContextAndTimer(t *testing.T) {
	var (
		kept  context.Context
		query Query
	)
	_, _ = Poll(t.Context(), func(ctx context.Context, q Query) (Reading[int], error) {
		kept, query = ctx, q
		return Reading[int]{Done: true}, nil
	}, Policy{})
	if kept.Err() == nil || query.timer.Stop() {
		t.Error("the attempt's context or timer lives on")
	}
}
