package stats_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/stats"
)

func newMeter(w stats.Work, load bidehttp.Load, statuses ...int) *stats.Meter {
	m := stats.NewMeter(
		func(context.Context) (stats.Work, error) { return w, nil },
		func() bidehttp.Load { return load })
	for _, status := range statuses {
		m.Observe(bidehttp.Event{Status: status})
	}
	return m
}

func report(t *testing.T, m *stats.Meter) stats.Report {
	t.Helper()
	r, err := m.Report(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func taking(seconds ...int) stats.Work {
	var w stats.Work
	for _, s := range seconds {
		w.Timings = append(w.Timings, document.Timing{Pages: 1, Total: time.Duration(s) * time.Second})
	}
	return w
}

func TestProcessingFigures(t *testing.T) {
	p := report(t, newMeter(stats.Work{Timings: []document.Timing{
		{Pages: 0, Total: time.Second},
		{Pages: 4, Total: 3 * time.Second, ETAError: new(0.5)},
		{Pages: 5, Total: 10 * time.Second, ETAError: new(0.1)},
		{Pages: 50, Total: 120 * time.Second, ETAError: new(0.2)},
		{Pages: 51, Total: 166 * time.Second},
	}}, bidehttp.Load{})).Processing

	got := []float64{*p.Mean, *p.P95, *p.TimeoutRate, *p.ETAError}
	for _, class := range p.BySize {
		got = append(got, *class.Mean)
	}
	if want := []float64{60, 166, 0.2, 0.2, 3, 65, 166, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestErrorRateForgetsOldPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMeter(stats.Work{}, bidehttp.Load{}, 200, 304, 404, 422, 429, 500, 503, 202)
		time.Sleep(14 * time.Minute)
		if polls := report(t, m).Polls; polls.Count != 8 || *polls.ErrorRate != 3.0/8 {
			t.Errorf("%d polls at a rate of %v, want 8 at 0.375", polls.Count, *polls.ErrorRate)
		}
		time.Sleep(time.Minute)
		if polls := report(t, m).Polls; polls.ErrorRate != nil {
			t.Errorf("after 15 minutes the rate is %v, want none", *polls.ErrorRate)
		}
		m.Observe(bidehttp.Event{Status: http.StatusOK})
		if polls := report(t, m).Polls; polls.Count != 1 || *polls.ErrorRate != 0 {
			t.Errorf("%d polls at a rate of %v, want 1 at 0", polls.Count, *polls.ErrorRate)
		}
	})
}

func TestAdviceCitesItsFigure(t *testing.T) {
	idle, full := bidehttp.Load{}, bidehttp.Load{Capacity: 100, Hint: 7500 * time.Millisecond}
	for want, m := range map[string]*stats.Meter{
		"No document":           newMeter(stats.Work{}, idle),
		"1.0 s on average":      newMeter(taking(1), idle),
		"ready within 30 s":     newMeter(taking(10, 30), idle),
		"50% of documents":      newMeter(taking(10, 181), idle),
		"Allow it 91 attempts":  newMeter(taking(10, 181), idle),
		"25% of polls":          newMeter(taking(1), idle, 200, 200, 200, 429),
		"told to wait 7.5 s":    newMeter(taking(1), full),
		"80 documents are queu": newMeter(stats.Work{Documents: stats.Documents{Queued: 80}}, idle),

		`Failed: 3 documents ("team/a.md" and 2 more)`: newMeter(stats.Work{
			Failed: stats.Sample{Count: 3, Some: []document.Document{{Path: "team/a.md", Filename: "a.md"}}}}, idle),
		`Stuck: 1 document ("b.pdf"). The first is waiting on the file store`: newMeter(stats.Work{
			Documents: stats.Documents{Queued: 80}, // which more workers would not help
			Stuck:     stats.Sample{Count: 1, Some: []document.Document{{Filename: "b.pdf", WaitingOn: "the file store"}}}}, idle),
	} {
		if advice := report(t, m).Advice; len(advice) != 1 || !strings.Contains(advice[0], want) {
			t.Errorf("advice = %q, want one with %q", advice, want)
		}
	}
}

func scrape(m *stats.Meter) string {
	w := httptest.NewRecorder()
	m.Metrics().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return w.Body.String()
}

func TestMetrics(t *testing.T) {
	w := taking(2, 4)
	w.Documents.Queued, w.Documents.Stuck, w.Peak = 3, 2, 9
	text := scrape(newMeter(w, bidehttp.Load{Held: 5, Hint: 2 * time.Second}, 304, 304, 304, 503))
	for _, want := range []string{
		`bide_documents{state="queued"} 3`, `bide_processing_mean_seconds{size="under 5 pages"} 3`,
		`bide_processing_p95_seconds{size="all"} 4`, "bide_processing_timeout_ratio 0",
		"bide_processing_peak_concurrent 9", "bide_poll_error_ratio 0.25", "bide_polls_held 5",
		"bide_documents_stuck 2", "bide_poll_hint_seconds 2",
		`bide_polls_total{code="304"} 3`, `bide_polls_total{code="503"} 1`,
	} {
		if !strings.Contains(text, "\n"+want+"\n") {
			t.Errorf("no line %q", want)
		}
	}
}

func TestMetricsOutliveTheStore(t *testing.T) {
	text := scrape(stats.NewMeter(
		func(context.Context) (stats.Work, error) { return stats.Work{}, errors.New("down") },
		func() bidehttp.Load { return bidehttp.Load{Held: 5} }))
	if !strings.Contains(text, "\nbide_polls_held 5\n") || strings.Contains(text, "bide_documents{") {
		t.Errorf("got:\n%s", text)
	}
}
