package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

// measureETA takes the estimate that a client would have seen when half of the time had passed.
func measureETA(t *testing.T) {
	s := serveWithModel(t)
	var ofWhole, ofRest []float64
	for n, size := range []int{100, 250, 50, 150, 300, 80, 200, 120, 60} {
		pages := make([]string, size)
		for i := range pages {
			pages[i] = testenv.Section(n, i)
		}
		doc := s.Document(s.Upload("log.pdf", extracttest.PDF(pages...)))

		type sighting struct{ at, expected time.Time }
		var seen []sighting
		for ; !doc.Status.Ended(); doc = s.Document(doc.ID) {
			seen = append(seen, sighting{time.Now(), *doc.ExpectedAt})
			time.Sleep(20 * time.Millisecond)
		}
		end := *s.Wait(doc.ID).ProcessedAt
		whole, halfway := end.Sub(doc.CreatedAt), seen[0]
		for _, sight := range seen {
			if sight.at.Sub(doc.CreatedAt) <= whole/2 {
				halfway = sight
			}
		}
		miss := halfway.expected.Sub(end).Abs().Seconds()
		ofWhole, ofRest = append(ofWhole, miss/whole.Seconds()), append(ofRest, miss/end.Sub(halfway.at).Seconds())
	}
	fmt.Printf("Median error of the ETA halfway, over %d PDFs: %.0f%% of the time left, %.0f%% of the whole\n",
		len(ofRest), 100*quantile(ofRest, 0.5), 100*quantile(ofWhole, 0.5))
}
