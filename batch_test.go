package bide_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
)

// A farm is a batch source whose jobs end at set times. A job's value is 1 once it has ended.
type farm struct {
	start   time.Time
	endsAt  map[string]time.Duration
	latency time.Duration
	failure error

	mu    sync.Mutex
	asked [][]string
}

func newFarm(endsAt map[string]time.Duration) *farm { return &farm{start: time.Now(), endsAt: endsAt} }

func (f *farm) source(keys []string) bide.Source[map[string]bide.Reading[int]] {
	return func(ctx context.Context, q bide.Query) (r bide.Reading[map[string]bide.Reading[int]], err error) {
		f.mu.Lock()
		f.asked = append(f.asked, keys)
		f.mu.Unlock()
		hold := q.Hold
		for _, key := range keys {
			hold = min(hold, f.endsAt[key]-time.Since(f.start))
		}
		select {
		case <-time.After(max(hold, 0) + f.latency):
		case <-ctx.Done():
			return r, ctx.Err()
		}
		r.Value, r.Held = map[string]bide.Reading[int]{}, q.Hold >= 0
		for _, key := range keys {
			if end, ok := f.endsAt[key]; ok && time.Since(f.start) >= end {
				r.Value[key] = bide.Reading[int]{Value: 1, Done: true}
			} else if ok {
				r.Value[key] = bide.Reading[int]{}
			}
		}
		return r, f.failure
	}
}

func (f *farm) sourceOfOne(key string) bide.Source[int] {
	return func(ctx context.Context, q bide.Query) (bide.Reading[int], error) {
		all, err := f.source([]string{key})(ctx, q)
		r := all.Value[key]
		r.Held = all.Held
		return r, err
	}
}

func TestABatchDropsEndedKeysAndAsksAnewForAddedOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(map[string]time.Duration{"slow": 20 * time.Second, "quick": 3 * time.Second})
		g := bide.NewBatch(f.source, 10, bide.Policy{})
		slow := poll(t.Context(), g, "slow")
		time.Sleep(time.Second)

		(<-poll(t.Context(), g, "quick")).want(t, 1, nil)
		if at := time.Since(f.start); at != 3*time.Second {
			t.Errorf("heard of the quick job at %v", at)
		}
		(<-slow).want(t, 1, nil)
		if got, want := fmt.Sprint(f.asked), "[[slow] [slow quick] [slow]]"; got != want {
			t.Errorf("asked %s, want %s", got, want)
		}
	})
}

func TestAMissingKeyFailsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := bide.NewBatch(newFarm(map[string]time.Duration{"real": time.Minute}).source, 10, bide.Policy{})
		known, unknown := poll(t.Context(), g, "real"), poll(t.Context(), g, "unknown")
		(<-unknown).want(t, 0, bide.ErrPermanent)
		(<-known).want(t, 1, nil)
	})
}

func TestLimitsApplyToEachKeyOfABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(map[string]time.Duration{"stuck": time.Hour, "late": 200 * time.Second})
		g := bide.NewBatch(f.source, 10, bide.Steady())
		stuck := poll(t.Context(), g, "stuck")
		time.Sleep(101 * time.Second)
		late := poll(t.Context(), g, "late")
		(<-stuck).want(t, 0, bide.ErrStillRunning)
		(<-late).want(t, 1, nil)

		f.failure = errFlaky
		(<-poll(t.Context(), g, "stuck")).want(t, 0, bide.ErrTooManyErrors)
	})
}

func TestPastItsSizeABatchTakesTheRestInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(map[string]time.Duration{})
		for i := range 10 {
			f.endsAt[fmt.Sprint(i)] = time.Duration(200-20*i) * time.Second // the newest ends first
		}
		g := bide.NewBatch(f.source, 3, bide.Policy{})
		var waits []<-chan outcome[int]
		for i := range 10 {
			waits = append(waits, poll(t.Context(), g, fmt.Sprint(i)))
			synctest.Wait()
		}
		(<-waits[9]).want(t, 1, nil)
		if at := time.Since(f.start); at > 30*time.Second {
			t.Errorf("the newest job waited for the oldest, until %v", at)
		}
		for _, wait := range waits[:9] {
			(<-wait).want(t, 1, nil)
		}
		if slices.ContainsFunc(f.asked, func(keys []string) bool { return len(keys) > 3 }) {
			t.Errorf("asked for too many at once: %v", f.asked)
		}
	})
}

func TestATrickleOfNewKeysDoesNotStarveABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(map[string]time.Duration{})
		f.latency = 300 * time.Millisecond
		for i := range 200 {
			f.endsAt[fmt.Sprint(i)] = 0
		}
		g := bide.NewBatch(f.source, 1000, bide.Policy{})
		defer g.Close()
		first := poll(t.Context(), g, "0")
		for i := 1; i < 200 && len(first) == 0; i++ {
			time.Sleep(50 * time.Millisecond)
			poll(t.Context(), g, fmt.Sprint(i))
		}
		if took := time.Since(f.start); took > time.Second {
			t.Errorf("the first key ended after %v", took)
		}
	})
}

func TestAWatcherOfABatchGetsThePresentStateFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(map[string]time.Duration{"a": 10 * time.Second})
		var at []time.Duration
		for range bide.NewBatch(f.source, 10, bide.Policy{}).Watch(t.Context(), "a") {
			at = append(at, time.Since(f.start))
		}
		if want := []time.Duration{0, 10 * time.Second}; !slices.Equal(at, want) {
			t.Errorf("readings came at %v, want %v", at, want)
		}
	})
}

func TestAWatcherThatJoinsAHeldPollGetsThePresentStateAtOnce(t *testing.T) {
	for _, kind := range []string{"batch", "group"} {
		t.Run(kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFarm(map[string]time.Duration{"a": 10 * time.Second})
				g := bide.NewBatch(f.source, 1, bide.Policy{})
				if kind == "group" {
					g = bide.NewGroup(f.sourceOfOne, bide.Policy{})
				}
				polled := poll(t.Context(), g, "a")
				time.Sleep(3 * time.Second)

				var at []time.Duration
				for range g.Watch(t.Context(), "a") {
					at = append(at, time.Since(f.start))
				}
				(<-polled).want(t, 1, nil)
				if want := []time.Duration{3 * time.Second, 10 * time.Second}; !slices.Equal(at, want) || len(f.asked) != 3 {
					t.Errorf("readings came at %v after %d attempts, want %v after 3", at, len(f.asked), want)
				}
			})
		})
	}
}

func TestAKeyThatComesBackIsAskedForAfresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFarm(map[string]time.Duration{"slow": time.Hour, "ended": 0})
		g := bide.NewBatch(func(keys []string) bide.Source[map[string]bide.Reading[int]] {
			return func(ctx context.Context, q bide.Query) (bide.Reading[map[string]bide.Reading[int]], error) {
				r, err := f.source(keys)(ctx, q)
				r.Version = fmt.Sprint(r.Value)
				r.Unchanged = r.Version == q.Version
				return r, err
			}
		}, 10, bide.Policy{})
		defer g.Close()
		poll(t.Context(), g, "slow")
		synctest.Wait()
		for range 3 {
			(<-poll(t.Context(), g, "ended")).want(t, 1, nil)
		}
	})
}
