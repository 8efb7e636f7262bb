package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

func newWaitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait URL",
		Short: "Wait for a job on any server, and print its last answer",
		Long: "Wait for a job on any server, and print its last answer.\n\n" +
			"The job is done at a 2xx other than 202 or, with --until, when that is true.\n" +
			"It has failed at a 422, or when --fail-if is true.\n\n" + exitCodeHelp,
		Example: `  bide wait http://localhost:9000/jobs/7 -H "Authorization: Bearer $TOKEN" \
    --until '.state == "done"' --fail-if '.state == "failed"' --timeout 10m`,
		Args: cobra.ExactArgs(1),
	}
	flags := addPollFlags(cmd)
	until, failIf := &condition{flag: "--until"}, &condition{flag: "--fail-if"}
	cmd.Flags().Var(until, "until", "done when this jq expression is true of the answer")
	cmd.Flags().Var(failIf, "fail-if", "failed when this jq expression is true of the answer")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		endpoint, err := flags.endpoint(args[0])
		policy, policyErr := flags.policy()
		if err := cmp.Or(err, policyErr); err != nil {
			return err
		}
		progress := flags.progress(cmd)
		policy.Observe = reportTrouble(progress)
		ctx, cancel := withTimeout(cmd.Context(), flags.timeout)
		defer cancel()

		job := &judge{until: until, failIf: failIf, progress: progress}
		_, err = bide.Poll(ctx, job.source(endpoint), policy)
		if p, ok := errors.AsType[*bidehttp.Problem](err); ok && errors.Is(err, bide.ErrJobFailed) {
			job.body = p.Body
		}
		printErr := printBody(cmd.OutOrStdout(), job.body)
		return cmp.Or(err, printErr)
	}
	return cmd
}

// A judge applies --until and --fail-if to each new answer.
type judge struct {
	until, failIf *condition
	progress      io.Writer
	body          []byte // of the last answer
}

func (j *judge) source(e bidehttp.Endpoint) bide.Source[[]byte] {
	look := bidehttp.Result[[]byte](e)
	if j.until.given() {
		look = bidehttp.Get[[]byte](e, nil)
	}
	return func(ctx context.Context, q bide.Query) (bide.Reading[[]byte], error) {
		r, err := look(ctx, q)
		if err != nil || r.Unchanged {
			return r, err
		}
		changed := string(r.Value) != string(j.body)
		j.body = r.Value

		failed, err := j.failIf.holds(ctx, r.Value, j.progress)
		switch {
		case failed:
			return r, fmt.Errorf("%w: %s is true", bide.ErrJobFailed, j.failIf)
		case j.until.given():
			r.Done, err = j.until.holds(ctx, r.Value, j.progress)
		case r.Done:
			err = nil // a result need not be JSON
		}
		if changed && !r.Done && err == nil {
			fmt.Fprintf(j.progress, "still running: %.200s\n", oneLine(string(r.Value)))
		}
		return r, err
	}
}
