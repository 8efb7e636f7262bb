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

func poll(ctx context.Context, g *bide.Group[string, int], key string) <-chan outcome[int] {
	return spawn(func() (int, error) { return g.Poll(ctx, key) })
}

func TestCallersOfOneKeyShareALoopThatOutlastsTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		src := &counter{doneAt: 5}
		g := bide.NewGroup(src.source, everySecond)
		brief, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		first := poll(brief, g, "a")
		synctest.Wait()
		second, third := poll(t.Context(), g, "a"), poll(t.Context(), g, "a")

		(<-first).want(t, 3, bide.ErrStillRunning)
		(<-second).want(t, 5, nil)
		(<-third).want(t, 5, nil)
		if n := src.attempts.Load(); n != 5 {
			t.Errorf("%d attempts, want 5", n)
		}
	})
}

func TestAStoppedKeyCanStartAgainAtOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		latency time.Duration
		last    int
	}{"asleep": {0, 1}, "in an attempt": {time.Second, 0}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				src := &counter{latency: tc.latency, doneAt: 3}
				g := bide.NewGroup(src.source, everySecond)
				stopped := poll(t.Context(), g, "a")
				time.Sleep(500 * time.Millisecond)
				g.Stop("a")
				again := poll(t.Context(), g, "a")

				(<-stopped).want(t, tc.last, bide.ErrStopped)
				(<-again).want(t, 3, nil)
				if src.overlap.Load() {
					t.Error("two attempts overlapped")
				}
			})
		})
	}
}

func TestStopFromInsideAnUpdateDeliversNothingMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := bide.NewGroup((&counter{}).source, everySecond)
		var got []int
		var ending error
		for r, err := range g.Watch(t.Context(), "a") {
			if ending = err; err != nil {
				break
			}
			if got = append(got, r.Value); r.Value == 2 {
				time.Sleep(3 * time.Second) // more readings come meanwhile
				g.Stop("a")
			}
		}
		if !slices.Equal(got, []int{1, 2}) || !errors.Is(ending, bide.ErrStopped) {
			t.Errorf("got %v, %v", got, ending)
		}
	})
}

func TestStopEndsOneKeyAndCloseEndsAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := bide.NewGroup(func(key string) bide.Source[int] { return (&counter{}).source(key) }, everySecond)
		a, b := poll(t.Context(), g, "a"), poll(t.Context(), g, "b")
		time.Sleep(500 * time.Millisecond)
		g.Stop("a")
		time.Sleep(2 * time.Second)
		g.Close()
		(<-a).want(t, 1, bide.ErrStopped)
		(<-b).want(t, 3, bide.ErrStopped)
		(<-poll(t.Context(), g, "c")).want(t, 0, bide.ErrStopped)
	})
}

func TestASlowWatcherSkipsButGetsTheFinalValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := bide.NewGroup((&counter{doneAt: 6}).source, everySecond)
		var got []int
		for r := range g.Watch(t.Context(), "a") {
			got = append(got, r.Value)
			time.Sleep(3500 * time.Millisecond)
		}
		if want := []int{1, 4, 6}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestAGroupPassesOnItsLoopsEnding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := bide.NewGroup((&counter{}).source, bide.Steady())
		(<-poll(t.Context(), g, "a")).want(t, 60, bide.ErrStillRunning)
	})
}

func TestACallersDeadlineReplacesPatienceAndKeepsTheLastFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(map[string]time.Duration{"a": time.Hour})
		f.failure = errFlaky
		policy := bide.Policy{MaxErrors: -1}
		for _, g := range []*bide.Group[string, int]{
			bide.NewBatch(f.source, 10, policy),
			bide.NewGroup(func(string) bide.Source[int] {
				return bide.Func(func(context.Context) (int, bool, error) { return 0, false, errFlaky })
			}, policy),
		} {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
			if _, err := g.Poll(ctx, "a"); !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, errFlaky) {
				t.Errorf("got %v", err)
			}
			cancel()
		}
	})
}
