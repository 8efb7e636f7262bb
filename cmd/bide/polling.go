package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bide/bide"
)

var presets = map[string]func() bide.Policy{
	"none":   func() bide.Policy { return bide.Policy{} },
	"steady": bide.Steady, "relaxed": bide.Relaxed, "eager": bide.Eager, "ramp": bide.Ramp, "crowd": bide.Crowd,
}

var presetNames = []string{"steady", "relaxed", "eager", "ramp", "crowd"}

var fieldsAsFlags = strings.NewReplacer(
	"Pace.Interval", "--interval", "Pace.MaxInterval", "--max-interval", "Pace.Slow", "--slow",
	"Jitter", "--jitter", "Hold", "--hold", "RequestTimeout", "--request-timeout",
)

// pollFlags are the flags that wait and watch share.
type pollFlags struct {
	*requestFlags
	set     *pflag.FlagSet
	preset  string
	given   bide.Policy // as typed, where 0 means none
	recover bool
	timeout time.Duration
	quiet   bool
	json    bool
}

func addPollFlags(cmd *cobra.Command) *pollFlags {
	f := &pollFlags{requestFlags: addRequestFlags(cmd.Flags()), set: cmd.Flags()}
	set, p := f.set, &f.given
	set.StringVar(&f.preset, "preset", "", "start from this policy: "+strings.Join(presetNames, ", "))
	set.DurationVar(&p.Pace.Interval, "interval", 0, "gap between attempts (default: as told, else 2s to wait, 10s to watch)")
	set.DurationVar(&p.Pace.MaxInterval, "max-interval", 0, "longest gap after back-off; 0: no back-off")
	set.DurationVar(&p.Pace.Slow, "slow", 0, "back off when an answer takes this long; 0: never")
	set.BoolVar(&f.recover, "recover", true, "shorten the gap again after a good answer")
	set.Float64Var(&p.Jitter, "jitter", 0, "share by which each gap varies, from 0 to 1 (default 0.1)")
	set.DurationVar(&p.Hold, "hold", 0, "how long the server may wait for a change; 0: never ask (default 25s)")
	set.DurationVar(&p.RequestTimeout, "request-timeout", 0, "limit on one request, on top of the hold (default 10s)")
	set.IntVar(&p.MaxErrors, "max-errors", 0, "give up after this many errors in a row; 0: never (default 5 to wait)")
	set.IntVar(&p.MaxAttempts, "max-attempts", 0, "give up after this many attempts; 0: never")
	set.DurationVar(&f.timeout, "timeout", 0, "give up after this long; 0: never (default: 5m with no change to wait)")
	set.BoolVar(&f.json, "json", false, "print each answer as one line of JSON")
	set.BoolVarP(&f.quiet, "quiet", "q", false, "print no progress")
	_ = cmd.RegisterFlagCompletionFunc("preset", cobra.FixedCompletions(presetNames, cobra.ShellCompDirectiveNoFileComp))
	return f
}

// policy is the preset with the flags that were given laid over it.
func (f *pollFlags) policy() (bide.Policy, error) {
	preset, ok := presets[cmp.Or(f.preset, "none")]
	if !ok {
		return bide.Policy{}, usagef("no preset is named %q; choose from %s", f.preset, strings.Join(presetNames, ", "))
	}
	p, given := preset(), f.given
	if f.set.Changed("interval") && given.Pace.Interval == 0 {
		return p, usagef("--interval must be more than 0")
	}
	if err := given.Validate(); err != nil {
		return p, usageError{errors.New(fieldsAsFlags.Replace(err.Error()))}
	}
	err := cmp.Or(
		override(f.set, "interval", &p.Pace.Interval, given.Pace.Interval),
		override(f.set, "max-interval", &p.Pace.MaxInterval, given.Pace.MaxInterval),
		override(f.set, "slow", &p.Pace.Slow, given.Pace.Slow),
		override(f.set, "jitter", &p.Jitter, given.Jitter),
		override(f.set, "hold", &p.Hold, given.Hold),
		override(f.set, "request-timeout", &p.RequestTimeout, given.RequestTimeout),
		override(f.set, "max-errors", &p.MaxErrors, given.MaxErrors),
		override(f.set, "max-attempts", &p.MaxAttempts, given.MaxAttempts),
		override(f.set, "timeout", new(time.Duration), f.timeout),
	)
	if f.set.Changed("timeout") {
		p.Patience = -1
	}
	p.Pace.NoRecover = !f.recover
	return p, err
}

// override sets a policy's field from a flag that was given. A flag says "none" with 0, and a
// policy with a negative value.
func override[N int | float64 | time.Duration](set *pflag.FlagSet, flag string, field *N, value N) error {
	if !(value >= 0) { //nolint:staticcheck // also true of NaN
		return usagef("--%s must not be negative", flag)
	}
	if set.Changed(flag) {
		*field = cmp.Or(value, -1)
	}
	return nil
}

func checkURL(rawURL string) error {
	if u, err := url.Parse(rawURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return usagef("%q is not a URL that starts with http:// or https://", maskURL(rawURL))
	}
	return nil
}

var (
	userInURL = regexp.MustCompile(`//[^/]*@`)
	jobName   = regexp.MustCompile(`(?i)^((job|task|run|build|batch|operation|request)[-_]?(id|name)?|id|uuid|name)=`)
)

// maskURL hides a URL's user and the values in its query, since a token can go by any name. Those that
// name a job stay: they may be all that tells two URLs apart.
func maskURL(rawURL string) string {
	address, query, hasQuery := strings.Cut(rawURL, "?")
	if address = userInURL.ReplaceAllString(address, "//***@"); !hasQuery {
		return address
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		if !jobName.MatchString(parameter) {
			parameters[i] = parameter[:strings.Index(parameter, "=")+1] + "***"
		}
	}
	return address + "?" + strings.Join(parameters, "&")
}

func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %v", timeout))
}

// progress is where to say how the wait is going.
func (f *pollFlags) progress(stderr io.Writer) io.Writer {
	if f.quiet {
		return io.Discard
	}
	return stderr
}

// A history follows the attempts of one loop.
type history struct {
	answered bool // an attempt has been good, or has been told to come back later
	failure  error
	gap      time.Duration
}

// record returns what is worth telling of an attempt: that it failed, or that the pace has changed.
func (h *history) record(a bide.Attempt) (note string) {
	switch {
	case a.Wait == 0: // the ending speaks for itself
	case a.Err != nil:
		note = fmt.Sprintf("attempt %d failed, next in %v: %s", a.N, a.Wait.Round(10*time.Millisecond), oneLine(a.Err.Error()))
	case h.gap != 0 && a.Gap != h.gap && a.Progress == 0:
		note = fmt.Sprintf("attempt %d took %v; the interval is now %v", a.N, a.Latency.Round(time.Millisecond), a.Gap)
	}
	h.answered, h.failure, h.gap = h.answered || a.Err == nil || a.After > 0, a.Err, a.Gap
	return note
}

// ending corrects a loop's "still running" if nothing was ever seen to run.
func (h *history) ending(err error) error {
	switch {
	case h.answered || !errors.Is(err, bide.ErrStillRunning):
		return err
	case h.failure == nil:
		return fmt.Errorf("%w: time ran out, and there was never an answer", bide.ErrTooManyErrors)
	default:
		return fmt.Errorf("%w: time ran out, and every attempt failed: %w", bide.ErrTooManyErrors, h.failure)
	}
}

// print writes an answer's body as the flags ask.
func (f *pollFlags) print(w io.Writer, body []byte) error {
	if f.json && body != nil {
		return printJSONLine(w, body)
	}
	return printBody(w, body)
}
