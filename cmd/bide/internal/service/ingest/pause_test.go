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
