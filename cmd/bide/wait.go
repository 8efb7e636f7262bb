package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"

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

		job := &judge{until: until, failIf: failIf, progress: progress, warnings: cmd.ErrOrStderr()}
		_, err = bide.Poll(ctx, job.source(endpoint), policy)
		p, refused := errors.AsType[*bidehttp.Problem](err)
		_, unreachable := errors.AsType[*url.Error](err)
		switch {
		case refused && errors.Is(err, bide.ErrJobFailed):
			job.body = p.Body
		case unreachable && !job.answered && errors.Is(err, bide.ErrStillRunning):
			err = fmt.Errorf("%w, and never an answer: %w", bide.ErrTooManyErrors, job.failure)
		}
		printErr := flags.print(cmd.OutOrStdout(), job.body)
		return cmp.Or(err, bide.Permanent(printErr))
	}
	return cmd
}

// A judge applies --until and --fail-if to each new answer.
type judge struct {
	until, failIf      *condition
	progress, warnings io.Writer

	answered bool   // the server has been reached
	body     []byte // of the last good answer
	failure  error  // of the last look
}

func (j *judge) source(e bidehttp.Endpoint) bide.Source[[]byte] {
	look := bidehttp.Result[[]byte](e)
	return func(ctx context.Context, q bide.Query) (bide.Reading[[]byte], error) {
		r, err := look(ctx, q)
		_, unreachable := errors.AsType[*url.Error](err)
		j.answered, j.failure = j.answered || !unreachable, err
		if err != nil || r.Unchanged {
			return r, err
		}
		changed := string(r.Value) != string(j.body)
		j.body = r.Value
		if r.Done, err = j.decide(ctx, r); changed && !r.Done && err == nil {
			fmt.Fprintf(j.progress, "still running: %.200s\n", oneLine(string(r.Value)))
		}
		return r, err
	}
}

// decide judges an answer, which is Done if it is a 2xx other than 202.
func (j *judge) decide(ctx context.Context, r bide.Reading[[]byte]) (done bool, err error) {
	answer, isJSON := parseJSON(r.Value)
	switch {
	case isJSON && j.failIf.holds(ctx, answer, j.warnings):
		return false, fmt.Errorf("%w: %s is true", bide.ErrJobFailed, j.failIf)
	case !j.until.given():
		return r.Done, nil
	case !isJSON && r.Done && len(r.Value) > 0:
		return false, fmt.Errorf("--until needs JSON, but the answer is %.60q", r.Value)
	default:
		return isJSON && j.until.holds(ctx, answer, j.warnings), nil
	}
}
