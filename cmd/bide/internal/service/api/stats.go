package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/stats"
)

func (s *Server) getStats(w http.ResponseWriter, r *http.Request) error {
	report, err := s.meter.Report(r.Context())
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, report)
}

func (s *Server) work(ctx context.Context) (stats.Work, error) {
	f, err := s.engine.Figures(ctx)
	return stats.Work{
		Documents: stats.Documents{
			Queued: f.Queued, Processing: f.Processing, Processed: f.Processed, Failed: f.Failed, Stuck: f.Stuck,
		},
		Failed:  stats.Sample{Some: f.SomeFaulty, Count: f.Faulty},
		Stuck:   stats.Sample{Some: f.SomeStuck, Count: f.Stuck},
		Peak:    f.PeakUnfinished,
		Model:   f.Model,
		Timings: f.Timings,
	}, err
}

// observeLimited counts the polls among the requests that the rate limit refuses.
func (s *Server) observeLimited(e bidehttp.Event) {
	if slices.ContainsFunc(s.polls(), func(r route) bool { return bare(r.pattern) == bare(e.Request.Pattern) }) {
		s.meter.Observe(e)
	}
}
