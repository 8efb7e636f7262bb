package bidehttp_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

// A scenario is one entry of testdata/timing.json, which testdata/README.md explains.
type scenario struct {
	Name, Mode, Preset, Ending, Message string
	Policy                              struct {
		Pace struct {
			Interval, MaxInterval millis
			NoRecover             bool
		}
		Jitter float64
	}
	Deadline, EndsAt millis
	Progress         bool
	Values           []int
	Steps            []step
}

type step struct {
	Times, Status    int
	URL, Body, Fault string
	Request, Headers map[string]string
	Latency          millis
	Wait             span
}

type millis int64

func (m millis) duration() time.Duration { return time.Duration(m) * time.Millisecond }

type span [2]millis

func (s *span) UnmarshalJSON(b []byte) error {
	if b[0] != '[' {
		b = slices.Concat([]byte("["), b, []byte(","), b, []byte("]"))
	}
	return json.Unmarshal(b, (*[2]millis)(s))
}

func TestTimingScenarios(t *testing.T) {
	file, err := os.Open("../testdata/timing.json")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var scenarios []scenario
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&scenarios); err != nil {
		t.Fatal(err)
	}
	for _, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) { synctest.Test(t, s.run) })
	}
}

func (s scenario) policy() (p bide.Policy) {
	presets := map[string]bide.Policy{
		"steady": bide.Steady(), "relaxed": bide.Relaxed(), "eager": bide.Eager(),
		"ramp": bide.Ramp(), "crowd": bide.Crowd(),
	}
	p = presets[s.Preset]
	if s.Policy.Pace.Interval != 0 {
		p.Pace.Interval = s.Policy.Pace.Interval.duration()
	}
	if s.Policy.Pace.MaxInterval != 0 {
		p.Pace.MaxInterval = s.Policy.Pace.MaxInterval.duration()
	}
	if s.Policy.Jitter != 0 {
		p.Jitter = s.Policy.Jitter
	}
	p.Pace.NoRecover = s.Policy.Pace.NoRecover
	return p
}

func (s scenario) run(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	if s.Deadline > 0 {
		ctx, stop = context.WithTimeout(ctx, s.Deadline.duration())
		defer stop()
	}
	server := &script{t: t, stop: stop}
	for _, st := range s.Steps {
		server.steps = append(server.steps, slices.Repeat([]step{st}, max(st.Times, 1))...)
	}
	e := bidehttp.Endpoint{
		URL: "http://jobs.test/job", Header: http.Header{"Authorization": {"secret"}},
		Client: &http.Client{Transport: server},
	}

	type value struct{ N int }
	var (
		start  = time.Now()
		values []int
		err    error
	)
	if s.Mode == "poll" {
		var v value
		src := bidehttp.Result[value](e)
		if s.Progress {
			src = src.WithProgress(func(v value) float64 { return float64(v.N) / 100 })
		}
		v, err = bide.Poll(ctx, src, s.policy())
		values = []int{v.N}
	} else {
		for r, failure := range bide.Watch(ctx, bidehttp.Get[value](e, nil), s.policy()) {
			if err = failure; err == nil {
				values = append(values, r.Value.N)
			}
		}
	}

	for name, ending := range map[string]error{
		"done": nil, "failed": bide.ErrJobFailed, "still-running": bide.ErrStillRunning,
		"too-many-errors": bide.ErrTooManyErrors, "permanent": bide.ErrPermanent, "stopped": context.Canceled,
	} {
		if errors.Is(err, ending) != (name == s.Ending) {
			t.Fatalf("ended with %v, want %s alone", err, s.Ending)
		}
	}
	if server.requests != len(server.steps) {
		t.Errorf("made %d requests, want %d", server.requests, len(server.steps))
	}
	if s.Message != "" && !strings.Contains(err.Error(), s.Message) {
		t.Errorf("error %q lacks %q", err, s.Message)
	}
	if s.Values != nil && !slices.Equal(values, s.Values) {
		t.Errorf("values = %v, want %v", values, s.Values)
	}
	if took := time.Since(start); s.EndsAt > 0 && took != s.EndsAt.duration() {
		t.Errorf("ended after %v, want %v", took, s.EndsAt.duration())
	}
}

// A script is a transport that plays a scenario's steps and checks the client against them.
type script struct {
	t        *testing.T
	stop     func()
	steps    []step
	requests int
	answered time.Time
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	if s.requests > 0 {
		got, want := time.Since(s.answered), s.steps[s.requests-1].Wait
		if got < want[0].duration() || got > want[1].duration() {
			s.t.Errorf("waited %v after request %d, want %v ms", got, s.requests, want)
		}
	}
	if s.requests == len(s.steps) {
		s.stop()
		return nil, context.Canceled
	}
	step := s.steps[s.requests]
	s.requests++
	defer func() { s.answered = time.Now() }()

	if step.URL != "" && r.URL.String() != step.URL {
		s.t.Errorf("request %d is for %s, want %s", s.requests, r.URL, step.URL)
	}
	for name, want := range step.Request {
		if got := r.Header.Get(name); got != want {
			s.t.Errorf("request %d has %s %q, want %q", s.requests, name, got, want)
		}
	}
	if step.Fault == "hang" {
		start := time.Now()
		<-r.Context().Done()
		if got := time.Since(start); got != step.Latency.duration() {
			s.t.Errorf("gave request %d up after %v, want %v", s.requests, got, step.Latency.duration())
		}
		return nil, r.Context().Err()
	}
	time.Sleep(step.Latency.duration())
	if step.Fault != "" {
		return nil, errors.New("connection reset")
	}
	res := &http.Response{
		Request: r, StatusCode: step.Status, Header: http.Header{},
		Body: io.NopCloser(strings.NewReader(strings.ReplaceAll(step.Body, "$N", strconv.Itoa(s.requests)))),
	}
	for name, value := range step.Headers {
		res.Header.Set(name, value)
	}
	return res, nil
}
