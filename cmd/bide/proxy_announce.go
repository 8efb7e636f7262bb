package main

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/bide/bide/bidehttp"
)

// statusClientLeft is nginx's code for a request whose client did not wait for the reply.
const statusClientLeft = 499

var errNoAnnouncement = &bidehttp.Problem{
	Status: http.StatusMethodNotAllowed, Code: "method_not_allowed",
	Detail: "This address takes announcements. POST to the path that has changed, or GET /metrics.",
}

// newAnnouncer returns the handler of --announce-addr. It must be called before proxy is used.
func newAnnouncer(proxy *bidehttp.Proxy) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	figures := promauto.With(prometheus.WrapRegistererWithPrefix("bide_proxy_", registry))
	measure(proxy, figures)
	announcements := figures.NewCounter(prometheus.CounterOpts{Name: "announcements_total", Help: "Changes announced."})
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { // a mux would clean the path
		switch {
		case r.Method == http.MethodPost:
			proxy.Changed(r.URL.Path)
			announcements.Inc()
			w.WriteHeader(http.StatusNoContent)
		case r.Method == http.MethodGet && r.URL.Path == "/metrics":
			metrics.ServeHTTP(w, r)
		default:
			w.Header().Set("Allow", http.MethodPost)
			errNoAnnouncement.ServeHTTP(w, r)
		}
	})
}

func measure(proxy *bidehttp.Proxy, figures promauto.Factory) {
	polls := figures.NewCounterVec(
		prometheus.CounterOpts{Name: "polls_total", Help: "Polls answered, by status."}, []string{"code"})
	seconds := func(name, help string) prometheus.Histogram {
		return figures.NewHistogram(prometheus.HistogramOpts{
			Name: name, Help: help, Buckets: []float64{0, 0.1, 0.5, 1, 2, 5, 10, 30, 60},
		})
	}
	holds, hints := seconds("hold_seconds", "How long polls were held."), seconds("hint_seconds", "When polls were told to come back.")
	proxy.Pacer.Observe = func(e bidehttp.Event) {
		if e.Request.Context().Err() != nil {
			e.Status = statusClientLeft
		}
		polls.WithLabelValues(strconv.Itoa(e.Status)).Inc()
		hints.Observe(e.Hint.Seconds())
		if e.Held > 0 {
			holds.Observe(e.Held.Seconds())
		}
	}

	reads := func(kind string, count func() int64) {
		figures.NewCounterFunc(prometheus.CounterOpts{
			Name: "backend_reads_total", Help: "Reads of the backend for polls.", ConstLabels: prometheus.Labels{"kind": kind},
		}, func() float64 { return float64(count()) })
	}
	reads("public", func() int64 { return proxy.Stats().PublicReads })
	reads("private", func() int64 { return proxy.Stats().PrivateReads })
	figures.NewGaugeFunc(prometheus.GaugeOpts{Name: "polls_held", Help: "Polls that are waiting for a change."},
		func() float64 { return float64(proxy.Pacer.Load().Held) })
	figures.NewGaugeFunc(prometheus.GaugeOpts{Name: "polls_queued", Help: "Polls that are waiting to read the backend."},
		func() float64 { return float64(proxy.Stats().Queued) })
}
