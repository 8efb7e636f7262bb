package bide_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bide/bide"
)

// quickly keeps the examples short. The zero Policy suits a real program.
var quickly = bide.Policy{Pace: bide.Pace{Interval: time.Millisecond}}

// progress is a job that gets a quarter further at each attempt.
func progress() bide.Source[int] {
	percent := 0
	return bide.Func(func(context.Context) (int, bool, error) {
		percent += 25
		return percent, percent == 100, nil
	})
}

func ExamplePoll() {
	fmt.Println(bide.Poll(context.Background(), progress(), quickly))
	// Output: 100 <nil>
}

func ExamplePoll_stillRunning() {
	policy := quickly
	policy.MaxAttempts = 3
	last, err := bide.Poll(context.Background(), progress(), policy)
	if errors.Is(err, bide.ErrStillRunning) {
		fmt.Printf("at %d%%: %v\n", last, err)
	}
	// Output: at 75%: still running after 3 attempts
}

func ExampleWatch() {
	for reading, err := range bide.Watch(context.Background(), progress(), quickly) {
		fmt.Println(reading.Value, reading.Done, err)
	}
	// Output:
	// 25 false <nil>
	// 50 false <nil>
	// 75 false <nil>
	// 100 true <nil>
}

func ExamplePermanent() {
	denied := bide.Func(func(context.Context) (int, bool, error) {
		return 0, false, bide.Permanent(errors.New("access denied"))
	})
	_, err := bide.Poll(context.Background(), denied, bide.Policy{})
	fmt.Println(err)
	// Output: permanent error: access denied
}

func ExampleRetryAfter() {
	refusals := 0
	busy := bide.Func(func(context.Context) (int, bool, error) {
		if refusals < 8 { // more than MaxErrors allows of other errors
			refusals++
			return 0, false, bide.RetryAfter(errors.New("busy"), 2*time.Millisecond)
		}
		return refusals, true, nil
	})
	policy := quickly
	policy.Pace.MaxInterval = time.Millisecond
	fmt.Println(bide.Poll(context.Background(), busy, policy))
	// Output: 8 <nil>
}

func ExamplePolicy_observe() {
	policy := bide.Policy{Pace: bide.Pace{Interval: time.Millisecond}, MaxErrors: 3}
	policy.Observe = func(a bide.Attempt) { fmt.Println(a.N, a.Err, a.Gap) }
	down := bide.Func(func(context.Context) (int, bool, error) { return 0, false, errors.New("down") })
	_, err := bide.Poll(context.Background(), down, policy)
	fmt.Println(err)
	// Output:
	// 1 down 2ms
	// 2 down 4ms
	// 3 down 8ms
	// too many errors: 3 in a row; the last attempt failed: down
}

func ExampleGroup() {
	uploads := bide.NewGroup(func(string) bide.Source[int] { return progress() }, quickly)
	defer uploads.Close()

	var callers sync.WaitGroup
	for range 2 {
		callers.Go(func() { fmt.Println(uploads.Poll(context.Background(), "report.pdf")) })
	}
	callers.Wait()
	// Output:
	// 100 <nil>
	// 100 <nil>
}

func ExampleNewBatch() {
	lengths := bide.NewBatch(func(words []string) bide.Source[map[string]bide.Reading[int]] {
		return bide.Func(func(context.Context) (map[string]bide.Reading[int], bool, error) {
			jobs := map[string]bide.Reading[int]{}
			for _, word := range words { // one query would fetch them all
				jobs[word] = bide.Reading[int]{Value: len(word), Done: true}
			}
			return jobs, false, nil
		})
	}, 100, bide.Policy{})
	fmt.Println(lengths.Poll(context.Background(), "patience"))
	// Output: 8 <nil>
}

func ExampleSchedule() {
	policy := bide.Crowd()
	policy.Jitter = -1
	schedule := bide.Schedule{Policy: policy, Watching: true}
	for _, latency := range []time.Duration{0, time.Second, time.Second, 0, 0} {
		attempt, _ := schedule.Next(bide.Attempt{Latency: latency})
		fmt.Print(attempt.Wait, " ")
	}
	// Output: 10s 20s 30s 15s 10s
}

func ExampleSource_WithProgress() {
	job := progress().WithProgress(func(percent int) float64 { return float64(percent) / 100 })
	fmt.Println(bide.Poll(context.Background(), job, quickly))
	// Output: 100 <nil>
}

func ExampleThrottle() {
	policy := quickly
	policy.Throttle = new(bide.Throttle)

	var waits sync.WaitGroup
	for range 2 {
		waits.Go(func() { fmt.Println(bide.Poll(context.Background(), progress(), policy)) })
	}
	waits.Wait()
	// Output:
	// 100 <nil>
	// 100 <nil>
}
