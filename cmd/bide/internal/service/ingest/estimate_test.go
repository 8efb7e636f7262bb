package ingest

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

func TestEstimateComesFromHistory(t *testing.T) {
	past := document.Timing{Type: "pdf", Size: 1 << 20, Chunks: 500, Extracting: time.Second, Embedding: 50 * time.Second}
	rec := store.Record{Document: document.Document{Type: "pdf", Size: 2 << 20}}
	speedsOf([]document.Timing{past, past}).estimate(&rec)
	if rec.Remaining.Round(5*time.Second) != 100*time.Second || rec.Progress != 0 {
		t.Errorf("twice the size of one that took 50 s: %v left, progress %v", rec.Remaining, rec.Progress)
	}
}

// However wrong history is, and though workers finish in bursts, the estimate is good by halfway.
func TestEstimateSharpens(t *testing.T) {
	const call = 3 * time.Second
	for workers := 1; workers <= 4; workers++ {
		for rounds := 10; rounds <= 50; rounds++ {
			synctest.Test(t, func(t *testing.T) {
				rec := store.Record{Work: store.Work{Extracted: true, QueuedAt: store.Now(), SettledAt: store.Now()}}
				rec.ChunkCount = rounds * workers * batchSize
				for range rounds {
					time.Sleep(call)
					for range workers {
						before := rec.Progress
						timeBatch(&rec.Work, batchSize, call/time.Duration(workers))
						rec.Work.Settled += batchSize
						rec.UpdatedAt = store.Now()
						if speedsOf(nil).estimate(&rec); rec.Progress < before || rec.Progress >= 1 {
							t.Fatalf("progress went from %v to %v", before, rec.Progress)
						}
					}
				}
				if miss := *timingOf(&rec).ETAError; miss > 0.2 {
					t.Errorf("%d workers, %d rounds: halfway, the estimate was off by %.0f%%", workers, rounds, 100*miss)
				}
			})
		}
	}
}
