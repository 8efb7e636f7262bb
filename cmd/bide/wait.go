package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/bide/bide"
)

type waitFlags struct {
	*pollFlags
	*conditions
	up, gone, start bool
}

func newWaitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait URL",
		Short: "Wait for jobs or services on any server",
		Long: `Wait for jobs or services on any server.

  bide wait [flags] URL... [-- COMMAND]

With no flags it reads the job's state from each answer, says which field decided, and prints the
last answer. If it cannot tell, it suggests a condition for --until.
Given many URLs, it waits for all and prints a line for each. A URL can be tcp://host:port.
COMMAND runs if all succeed, and gives the exit code.

` + exitCodeHelp,
		Example: `  bide wait http://localhost:9000/jobs/7 -H "Authorization: Bearer $TOKEN"
  bide wait http://localhost:9000/jobs/7 --until '.step == 4' --fail-if .error --timeout 10m
  bide wait --start http://localhost:9000/jobs -d pages=12
  bide wait --up tcp://localhost:5432 http://localhost:9000/health -- ./migrate`,
		Args: cobra.MinimumNArgs(1),
	}
	f := &waitFlags{pollFlags: addPollFlags(cmd), conditions: addConditionFlags(cmd.Flags())}
	cmd.Flags().BoolVar(&f.up, "up", false, "wait through every error until a 2xx, or until a port is open")
	cmd.Flags().BoolVar(&f.gone, "gone", false, "wait until a 404, a 410 or a refused connection")
	cmd.Flags().BoolVar(&f.start, "start", false, "send the request once, by default as a POST, and follow the job that it starts")
	cmd.RunE = f.run
	return cmd
}

func (f *waitFlags) run(cmd *cobra.Command, args []string) error {
	urls, command := args, []string(nil)
	if dash := cmd.ArgsLenAtDash(); dash > 0 {
		urls, command = args[:dash], args[dash:]
	}
	urls, argErr := f.args.takeValues(urls)
	policy, policyErr := f.policy()
	if err := cmp.Or(argErr, f.check(urls), policyErr, f.compile(), f.load(cmd)); err != nil {
		return err
	}
	if err := f.waitForAll(cmd, urls, policy); err != nil || len(command) == 0 {
		return err
	}
	return handOver(cmd, command)
}

func (f *waitFlags) check(urls []string) error {
	hasHTTP := slices.ContainsFunc(urls, func(url string) bool { return !isTCP(url) })
	switch {
	case len(urls) == 0:
		return usagef("give a URL to wait for")
	case f.up && f.gone, f.start && (f.up || f.gone):
		return usagef("choose one of --up, --gone and --start")
	case f.set.Changed("match") && f.pattern == "": // as from a shell variable that is not set
		return usagef("--match is empty")
	case f.follow.given() && !f.start:
		return usagef("--follow needs --start")
	case f.gone && f.readAnswers():
		return usagef("--gone goes by the status alone, and takes no condition")
	case !hasHTTP && (f.start || f.readAnswers()):
		return usagef("tcp:// only opens a connection, so it takes neither --start nor a condition")
	}
	for _, url := range urls {
		check := checkURL
		if isTCP(url) {
			check = checkTCP
		}
		if err := check(url); err != nil {
			return err
		}
	}
	return nil
}

func (f *waitFlags) waitForAll(cmd *cobra.Command, urls []string, policy bide.Policy) error {
	ctx, cancel := withTimeout(cmd.Context(), f.timeout)
	defer cancel()
	if err := f.authorize(ctx); err != nil {
		return err
	}
	board := newBoard(ctx, cmd, f.pollFlags, len(urls))
	if board.bars != nil {
		policy.Hold = cmp.Or(policy.Hold, barHold)
	}
	throttles := map[string]*bide.Throttle{}
	var waits sync.WaitGroup
	for _, url := range urls {
		p := policy
		if origin := originOf(url); len(urls) > 1 {
			p.Throttle = cmp.Or(throttles[origin], &bide.Throttle{})
			throttles[origin] = p.Throttle
		}
		waits.Go(func() {
			w := &waiter{waitFlags: f, url: url, line: board.add(url)}
			w.line.end(w.wait(ctx, p))
		})
	}
	waits.Wait()
	return board.finish()
}

// barHold is short enough to keep a bar moving, since a job's progress does not end a hold.
const barHold = 2 * time.Second

// A waiter waits for one URL.
type waiter struct {
	*waitFlags
	url  string
	line *boardLine
	seen sighting

	guessed string // the job's URL, if --start has had to make it of an id
}

// A sighting is what the latest good answer showed.
type sighting struct {
	body   []byte
	field  string  // that holds the job's state, if the rule found one
	reason string  // why the wait goes on or has ended, such as `.status is "queued"`
	share  float64 // of the job that is done; 0 if unknown
}

func (w *waiter) wait(ctx context.Context, p bide.Policy) (sighting, error) {
	if w.up || w.gone || isTCP(w.url) {
		err := w.waitForService(ctx, p)
		return sighting{reason: w.seen.reason}, err
	}
	err := w.waitForJob(ctx, p)
	return w.seen, err
}

func (w *waiter) warn(text string) { w.line.warn(fmt.Sprintf("warning: %.400s", oneLine(text))) }
