package sim

import (
	"bytes"
	"encoding/xml"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func mustRun(t *testing.T, scenario string, o Options) *Report {
	t.Helper()
	r, err := Run(scenario, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func jobsOf(t *testing.T, durations string) (*Report, map[string]JobsResult) {
	t.Helper()
	o := Defaults()
	o.Clients = 1000
	o.Durations, _ = ParseDurations(durations)
	report, results := mustRun(t, "jobs", o), map[string]JobsResult{}
	for _, r := range report.Jobs {
		results[r.Policy] = r
	}
	return report, results
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("want %q in:\n%.2000s", part, text)
		}
	}
}

func TestJobs(t *testing.T) {
	t.Parallel()
	report, results := jobsOf(t, DocumentDurations)
	steady := results["steady"]
	if !within(steady.RequestsPerJob, 23, 26) || !within(*steady.MeanLag, 0.95, 1.1) ||
		!within(steady.FalseTimeouts, 0.03, 0.07) {
		t.Errorf("steady: %+v, want about 24 requests, a lag of 1 s and 5%% false timeouts", steady)
	}
	for policy, requests := range map[string]float64{"hints": 11, "holds": 2.6, "batches": 1.1} {
		r := results[policy]
		if !within(r.RequestsPerJob, 1, requests) || !within(*r.MeanLag, 0.024, 0.3) || r.FalseTimeouts > 0 {
			t.Errorf("%s: %+v, want at most %g requests, a lag of 0.3 s and no timeouts", policy, r, requests)
		}
	}
	for _, write := range []func(io.Writer) error{report.WriteTable, report.WriteHTML} {
		wantIn(t, written(t, write), "--clients 1000 --durations 10s-30s:45,30s-1m30s:45,",
			"can hold requests, choose holds", "does not help, choose fixed")
	}
}

func TestProgressBeatsATimer(t *testing.T) {
	t.Parallel()
	_, results := jobsOf(t, "20s-90s")
	timer := results["fixed"]
	atMost(t, "requests over the timer's", results["progress"].RequestsPerJob/timer.RequestsPerJob, 0.55)
	atMost(t, "lag", *results["progress"].MeanLag, 0.4)
	atMost(t, "lag when progress stalls", *results["stalls"].MeanLag, 2**timer.MeanLag)
	atMost(t, "lag when progress jumps", *results["jumps"].MeanLag, 2**timer.MeanLag)
}

func TestAPolicyThatNeverFinishesHasNoLag(t *testing.T) {
	t.Parallel()
	report, results := jobsOf(t, "130s")
	wantIn(t, written(t, report.WriteTable), "steady 60.00 - - 100.0%")
	wantIn(t, written(t, report.WriteJSON), `"mean_lag_s":null,"p99_lag_s":null,"false_timeouts":1}`)
	atMost(t, "the mean lag over the p99", *results["ramp"].MeanLag / *results["ramp"].P99Lag, 1.000001)
}

func TestAWidePoolRecovers(t *testing.T) {
	t.Parallel()
	o := Defaults()
	o.Interval, o.Clients, o.Capacity, o.FaultCapacity, o.Concurrency = 10*time.Second, 3000, 600, 150, 200
	c, _, _ := o.crowd("slowdown")
	backWithin(t, c.Run(Paced(c.Interval)), 60)
}

func TestSlowdown(t *testing.T) {
	t.Parallel()
	o := Defaults()
	o.Clients = 500
	report := mustRun(t, "slowdown", o)
	doubling, paced := report.Crowds[1], report.Crowds[3]
	atMost(t, "the share that failed", paced.Failed, 0.04)
	backWithin(t, paced, 30)
	if *doubling.P99 < 9 || doubling.Recovery != nil {
		t.Errorf("doubling: p99 %g s, recovery %v; want near 10 s, and none", *doubling.P99, doubling.Recovery)
	}
	wantIn(t, written(t, report.WriteTable), "--capacity 100 --fault-capacity 25", "over 150 s",
		"the freshest is paced", "If you cannot change the server")

	o.FaultCapacity = 10 // nearly every unpaced poll times out
	wantIn(t, written(t, mustRun(t, "slowdown", o).WriteTable), "the freshest is paced", "No policy copes without a pacer")
}

// Queueing theory gives the answer for one worker with random arrivals and service.
func TestModelAgreesWithTheory(t *testing.T) {
	t.Parallel()
	server := random(pool(1, ms/2))
	r := Slowdown(1000, time.Second, server, server).Run(Fixed(time.Second))
	const spare = 2000 - 1000 // requests a second
	if want := math.Log(100) / spare; !within(*r.P99/want, 0.85, 1.15) {
		t.Errorf("p99 is %g s, want %g", *r.P99, want)
	}
	if !within(r.Staleness, 0.48, 0.52) || !within(r.SustainedLoad, 0.49, 0.51) {
		t.Errorf("staleness is %g s and load %g, want half of each", r.Staleness, r.SustainedLoad)
	}
}

func TestTheSeedDecidesTheResult(t *testing.T) {
	t.Parallel()
	for _, scenario := range Scenarios {
		o := Defaults()
		o.Clients = 50
		first, again := mustRun(t, scenario, o), mustRun(t, scenario, o)
		o.Seed++
		if !reflect.DeepEqual(first, again) || reflect.DeepEqual(first, mustRun(t, scenario, o)) {
			t.Errorf("%s: want the same report for the same seed, and another for another", scenario)
		}
	}
}

func TestExtremeOptionsGiveWellFormedReports(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*Options){
		"one client":     func(o *Options) { o.Clients = 1 },
		"short interval": func(o *Options) { o.Interval = 100 * ms },
		"long interval":  func(o *Options) { o.Interval = time.Hour },
		"no capacity":    func(o *Options) { o.Capacity, o.Concurrency = 0.1, 10_000 },
		"vast capacity":  func(o *Options) { o.Capacity = 1e8 },
		"few obey":       func(o *Options) { o.Ignoring, o.Replicas = 0.9, 1000 },
		"instant jobs":   func(o *Options) { o.Durations = Durations{{0, 0, 1}} },
		"long jobs":      func(o *Options) { o.Durations, o.ETAError = Durations{{time.Hour, time.Hour, 1}}, 2 },
	} {
		for _, scenario := range Scenarios {
			o := Defaults()
			o.Clients = 4
			change(&o)
			r := mustRun(t, scenario, o)
			for _, write := range []func(io.Writer) error{r.WriteTable, r.WriteJSON, r.WriteHTML, r.WriteSVG} {
				var out strings.Builder
				if err := write(&out); err != nil {
					t.Errorf("%s, %s: %v", name, scenario, err)
				}
				for _, bad := range []string{"NaN", "Inf", "%!", "-9223372036854775"} {
					if strings.Contains(out.String(), bad) {
						t.Errorf("%s, %s: the output has %s", name, scenario, bad)
					}
				}
			}
		}
	}
}

func TestChartsAreValidSVG(t *testing.T) {
	o := Defaults()
	o.Clients = 100
	var out bytes.Buffer
	if err := mustRun(t, "outage", o).WriteSVG(&out); err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Lines []struct{} `xml:"g>g>polyline"`
	}
	if err := xml.Unmarshal(out.Bytes(), &svg); err != nil || len(svg.Lines) != 3*4+1 {
		t.Errorf("%d lines and error %v, want 3 charts of 4, and the capacity", len(svg.Lines), err)
	}
}

func TestParseDurations(t *testing.T) {
	got, err := ParseDurations("5s, 10s - 1m:75%")
	if want := (Durations{{5 * time.Second, 5 * time.Second, 1}, {10 * time.Second, time.Minute, 75}}); err != nil ||
		!slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	for _, bad := range []string{"", "5", "-5s", "9s-3s", "5s,", "5s:0", "5s:NaN", "25h", "1s--2s"} {
		if _, err := ParseDurations(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestAgendaYieldsInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	a := newAgenda(time.Hour, 100_000, func([]timed[int]) {})
	for range 1000 {
		a.add(time.Duration(r.Int64N(int64(time.Second))), 0)
	}
	var last time.Duration
	taken := 0
	for now, more := a.peek(); more; now, more = a.peek() {
		if now < last {
			t.Fatalf("%v came after %v", now, last)
		}
		last, taken = now, taken+1
		if rounds := a.take(); rounds < 9 {
			a.add(now+time.Duration(r.ExpFloat64()*float64(100*ms)), rounds+1)
		}
	}
	if taken != 10_000 {
		t.Errorf("took %d, want 10000", taken)
	}
}
