package stats

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// scrapeTimeout is under Prometheus's own 10 s, so that a lost database costs only its own figures.
const scrapeTimeout = 5 * time.Second

var (
	documentsDesc = describe("documents", "Documents by state; queued is the depth of the queue.", "state")
	stuckDesc     = describe("documents_stuck", "Queued or processing documents that something holds up.")
	meanDesc      = describe("processing_mean_seconds", "Mean time from upload to searchable, lately.", "size")
	p95Desc       = describe("processing_p95_seconds", "95th percentile of that time, lately.", "size")
	timeoutDesc   = describe("processing_timeout_ratio", "Share of the latest documents that took over 120 s.")
	peakDesc      = describe("processing_peak_concurrent", "Most documents that were ever queued or processing at once.")
	etaDesc       = describe("eta_error_ratio", "Median error of the estimate halfway, over the time taken.")
	errorsDesc    = describe("poll_error_ratio", "Share of the last 15 minutes' polls answered 429 or 5xx.")
	heldDesc      = describe("polls_held", "Polls that are waiting for a change.")
	hintDesc      = describe("poll_hint_seconds", "When a plain poll is told to come back.")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("bide_"+name, help, labels, nil)
}

// Metrics serves the figures, and those of the Go runtime and the process, to Prometheus.
func (m *Meter) Metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		m.replies, m.latency, reportCollector{m},
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// reportCollector turns a [Report] into gauges.
type reportCollector struct{ meter *Meter }

// Describe sends nothing, which tells the registry that the set of gauges varies.
func (reportCollector) Describe(chan<- *prometheus.Desc) {}

func (c reportCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value *float64, labels ...string) {
		if value != nil {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, *value, labels...)
		}
	}
	polls := c.meter.polls()
	gauge(errorsDesc, polls.ErrorRate)
	gauge(heldDesc, new(float64(polls.Held)))
	gauge(hintDesc, &polls.Hint)

	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	r, err := c.meter.Report(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(documentsDesc, err)
		return
	}
	gauge(documentsDesc, new(float64(r.Documents.Queued)), "queued")
	gauge(documentsDesc, new(float64(r.Documents.Processing)), "processing")
	gauge(documentsDesc, new(float64(r.Documents.Processed)), "processed")
	gauge(documentsDesc, new(float64(r.Documents.Failed)), "failed")
	gauge(stuckDesc, new(float64(r.Documents.Stuck)))
	for _, class := range append(r.Processing.BySize, SizeClass{"all", r.Processing.Times}) {
		gauge(meanDesc, class.Mean, class.Size)
		gauge(p95Desc, class.P95, class.Size)
	}
	gauge(timeoutDesc, r.Processing.TimeoutRate)
	gauge(peakDesc, new(float64(r.Processing.PeakConcurrent)))
	gauge(etaDesc, r.Processing.ETAError)
}
