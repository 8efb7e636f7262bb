package stats

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	tolerated    = 0.05 // share of timeouts, or of refused polls
	longQueue    = 50   // documents
	pollInterval = 2.0  // seconds between the polls of a client on a fixed timer
)

const noWorker = "a worker, and none has advanced for minutes: check that a server runs with --workers above 0, " +
	"and that its disk is not full"

// advise applies the usual rules for tuning a poller. Each sentence cites the figure behind it.
func advise(r Report, w Work) []string {
	var advice []string
	say := func(format string, args ...any) { advice = append(advice, fmt.Sprintf(format, args...)) }
	p := r.Processing

	if len(w.Stuck.Some) > 0 {
		say("Stuck: %s. The first is waiting on %s. Work goes on by itself once that is mended.",
			w.Stuck.names(), cmp.Or(w.Stuck.Some[0].WaitingOn, noWorker))
	}
	if len(w.Failed.Some) > 0 {
		say("Failed: %s. Each gives its cause; mend that and retry it, or delete it.", w.Failed.names())
	}
	if above(p.TimeoutRate, tolerated) {
		say("%.0f%% of documents took over %.0f s, where a client that polls 60 times every 2 s gives up. "+
			"Allow it %.0f attempts, which covers the 95th percentile of %.0f s.",
			100**p.TimeoutRate, Timeout.Seconds(), math.Ceil(*p.P95/pollInterval), *p.P95)
	}
	if above(r.Polls.ErrorRate, tolerated) {
		say("%.0f%% of polls were answered 429 or 5xx. Lengthen the interval of clients that ignore "+
			"Retry-After, or raise --rate-limit.", 100**r.Polls.ErrorRate)
	}
	if r.Polls.Throttled {
		say("Load is high: pollers are being told to wait %.1f s. Lengthen fixed intervals to that, "+
			"or add a replica.", r.Polls.Hint)
	}
	if r.Documents.Queued > longQueue && len(w.Stuck.Some) == 0 {
		say("%d documents are queued. More workers would shorten the wait.", r.Documents.Queued)
	}
	if len(advice) > 0 {
		return advice
	}

	switch {
	case p.Mean == nil:
		say("No document has been processed yet, so there is nothing to tune by.")
	case *p.Mean < 2*pollInterval:
		say("Documents take %.1f s on average, so polling every 2 s feels slow, and the server has room. "+
			"Shorten the interval, or send \"Prefer: wait\" to hear at once.", *p.Mean)
	default:
		say("Nothing needs tuning: 95%% of documents are ready within %.0f s, and the server has room.", *p.P95)
	}
	return advice
}

func above(figure *float64, limit float64) bool { return figure != nil && *figure > limit }

// names reads as `5 documents ("a.pdf", "b.pdf" and 3 more)`.
func (s Sample) names() string {
	names := make([]string, len(s.Some))
	for i, doc := range s.Some {
		names[i] = strconv.Quote(cmp.Or(doc.Path, doc.Filename))
	}
	list := strings.Join(names, ", ")
	if more := s.Count - len(s.Some); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	if s.Count == 1 {
		return "1 document (" + list + ")"
	}
	return fmt.Sprintf("%d documents (%s)", s.Count, list)
}
