package stats

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// Work is what the store knows of the work on documents.
type Work struct {
	Documents Documents
	Peak      int // the most documents that were in progress at once
	Model     string
	Timings   []document.Timing // the latest

	Failed, Stuck Sample // those that someone should see to, which a canceled one is not
}

// A Sample is a few of Count documents.
type Sample struct {
	Some  []document.Document
	Count int
}

// A Meter counts polls, and joins the counts with the store's figures.
type Meter struct {
	work   func(context.Context) (Work, error)
	load   func() bidehttp.Load
	recent window

	replies     *prometheus.CounterVec
	notModified prometheus.Counter // most polls; spared the look-up by label
	latency     prometheus.Histogram
}

// NewMeter returns a Meter that asks work and load for the present state.
func NewMeter(work func(context.Context) (Work, error), load func() bidehttp.Load) *Meter {
	replies := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "bide_polls_total",
		Help: "Polls answered, by status code.",
	}, []string{"code"})
	return &Meter{
		work:        work,
		load:        load,
		replies:     replies,
		notModified: replies.WithLabelValues("304"),
		latency: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:    "bide_poll_duration_seconds",
			Help:    "Time to answer a poll, without the time that it was held.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 9),
		}),
	}
}

// Observe counts one poll.
func (m *Meter) Observe(e bidehttp.Event) {
	m.recent.add(time.Now(), e.Status == http.StatusTooManyRequests || e.Status >= 500)
	m.latency.Observe(e.Latency.Seconds())
	if e.Status == http.StatusNotModified {
		m.notModified.Inc()
	} else {
		m.replies.WithLabelValues(strconv.Itoa(e.Status)).Inc()
	}
}

// Report returns the present figures.
func (m *Meter) Report(ctx context.Context) (Report, error) {
	w, err := m.work(ctx)
	if err != nil {
		return Report{}, err
	}
	r := Report{Documents: w.Documents, Processing: summarize(w), Polls: m.polls(), Model: w.Model}
	r.Advice = advise(r, w)
	return r, nil
}

func (m *Meter) polls() Polls {
	load := m.load()
	polls, failed := m.recent.sum(time.Now())
	return Polls{
		Count:     polls,
		ErrorRate: ratio(float64(failed), polls),
		Held:      load.Held,
		Hint:      load.Hint.Seconds(),
		Throttled: load.Capacity > 0,
	}
}
