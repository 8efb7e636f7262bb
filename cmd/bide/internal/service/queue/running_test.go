package queue

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
)

func TestAJobIsRenewedOnlyWhileItsContextLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running runningJobs
		stuck, timeOut := context.WithCancel(t.Context())
		running.add(stuck, 1, "stuck")
		_, done := running.add(t.Context(), 2, "ended")
		running.add(t.Context(), 3, "working")

		timeOut()
		done()
		synctest.Wait()
		if ids := running.ids(); !slices.Equal(ids, []int64{3}) {
			t.Errorf("jobs %v would be renewed, want only 3", ids)
		}
	})
}
