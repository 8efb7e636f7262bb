package main

import (
	"context"
	"fmt"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

// eventually waits until url answers with the given body.
func eventually(within time.Duration, url, body string) error {
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	source := bidehttp.Get(bidehttp.Endpoint{URL: url}, func(got []byte) bool { return string(got) == body })
	policy := bide.Policy{Pace: bide.Pace{Interval: 50 * time.Millisecond}, Hold: -1, MaxErrors: -1}
	if last, err := bide.Poll(ctx, source, policy); err != nil {
		return fmt.Errorf("%s answers %q, not %q: %w", url, last, body, err)
	}
	return nil
}
