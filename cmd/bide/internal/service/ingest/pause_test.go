package ingest

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/queue"
)

func TestTheLongestPauseIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p pause
		start := time.Now()
		p.extend(2 * time.Second)
		p.extend(time.Second)
		time.AfterFunc(time.Second, func() { p.extend(3 * time.Second) })
		check(t, p.wait(t.Context()))
		if waited := time.Since(start); waited != 4*time.Second {
			t.Errorf("waited %v", waited)
		}
	})
}

func TestLongPauseEndsAJobBeforeItsTimeDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p pause
		p.extend(time.Hour)
		ctx, cancel := context.WithTimeout(t.Context(), queue.JobTimeout)
		defer cancel()
		if err := p.wait(ctx); !errors.Is(err, errStillPaused) {
			t.Errorf("got %v", err)
		}
	})
}

func TestThePauseDoublesInAnOutageUpToALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p pause
		for n := range 100 {
			start := time.Now()
			p.failed(0, time.Second)
			check(t, p.wait(t.Context()))
			if want := min(100*time.Millisecond<<min(n, 20), 10*time.Second); time.Since(start) != want {
				t.Fatalf("after %d failures the pause is %v, want %v", n+1, time.Since(start), want)
			}
		}
	})
}
