package ingest

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestGateKeepsTheLongestPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g gate
		start := time.Now()
		g.closeFor(2 * time.Second)
		g.closeFor(time.Second)
		time.AfterFunc(time.Second, func() { g.closeFor(3 * time.Second) })
		check(t, g.wait(t.Context()))
		if waited := time.Since(start); waited != 4*time.Second {
			t.Errorf("waited %v", waited)
		}
	})
}

func TestLongPauseEndsAJobBeforeItsTimeDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g gate
		g.closeFor(time.Hour)
		ctx, cancel := context.WithTimeout(t.Context(), jobTimeout)
		defer cancel()
		if err := g.wait(ctx); !errors.Is(err, errStillPaused) {
			t.Errorf("got %v", err)
		}
	})
}
