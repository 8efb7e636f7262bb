package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/cenkalti/backoff/v5"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

type contender struct {
	name   string
	server server
	start  func(server string) waitFunc
}

// A waitFunc starts a job and returns once it knows that the job has ended.
type waitFunc func(ctx context.Context, job int) error

// Each runs with its defaults. k8s wait has none, and neither it nor backoff reads hints by itself.
var contenders = []contender{
	{"k8s wait, every 2 s", plain, afterStarting(k8sWait)},
	{"cenkalti/backoff", plain, afterStarting(cenkaltiBackoff)},
	{"azcore", plain, afterStarting(azcorePoller)},
	{"bide", plain, bidePoll(bidehttp.Result[status])},
	{"azcore", helpful, afterStarting(azcorePoller)},
	{"bide", helpful, bidePoll(bidehttp.Result[status])},
	{"bide, one batch", helpful, bideBatch},
}

// These wait for jobs that show their progress.
var progressContenders = []contender{
	{"k8s wait, every 2 s", steady, afterStarting(k8sWait)},
	{"bide, by progress", steady, bidePoll(byProgress)},
	{"bide, by progress", stalling, bidePoll(byProgress)},
	{"bide, by progress", jumping, bidePoll(byProgress)},
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}

func jobURL(server string, job int) string { return server + "/jobs/" + strconv.Itoa(job) }

func bidePoll(source func(bidehttp.Endpoint) bide.Source[status]) func(string) waitFunc {
	return func(server string) waitFunc {
		return func(ctx context.Context, job int) error {
			req, err := http.NewRequestWithContext(ctx, http.MethodPost, jobURL(server, job), nil)
			if err != nil {
				return err
			}
			result, err := bidehttp.Start(client, req)
			if err != nil {
				return err
			}
			_, err = bide.Poll(ctx, source(result), bide.Policy{})
			return err
		}
	}
}

func byProgress(e bidehttp.Endpoint) bide.Source[status] {
	return bidehttp.Result[status](e).WithProgress(func(s status) float64 { return float64(s.Percent) / 100 })
}

func bideBatch(server string) waitFunc {
	endpoint := bidehttp.Endpoint{URL: server + "/status", Client: client}
	batch := bidehttp.NewBatch(endpoint, func(s status) bool { return s.Done }, bide.Policy{})
	return func(ctx context.Context, job int) error {
		return afterStarting(func(ctx context.Context, _ *http.Response) error {
			_, err := batch.Poll(ctx, strconv.Itoa(job))
			return err
		})(server)(ctx, job)
	}
}

func afterStarting(follow func(ctx context.Context, accepted *http.Response) error) func(string) waitFunc {
	return func(server string) waitFunc {
		return func(ctx context.Context, job int) error {
			accepted, err := client.Post(jobURL(server, job), "", nil)
			if err != nil {
				return err
			}
			defer accepted.Body.Close()
			return follow(ctx, accepted)
		}
	}
}

func k8sWait(ctx context.Context, accepted *http.Response) error {
	return wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(context.Context) (bool, error) {
		return ended(accepted)
	})
}

func cenkaltiBackoff(ctx context.Context, accepted *http.Response) error {
	_, err := backoff.Retry(ctx, func() (bool, error) {
		done, err := ended(accepted)
		if err == nil && !done {
			err = errors.New("still running")
		}
		return done, err
	})
	return err
}

func azcorePoller(ctx context.Context, accepted *http.Response) error {
	pipeline := runtime.NewPipeline("bench", "v0.0.0", runtime.PipelineOptions{}, nil)
	poller, err := runtime.NewPoller[status](accepted, pipeline, nil)
	if err != nil {
		return err
	}
	_, err = poller.PollUntilDone(ctx, nil)
	return err
}

func ended(accepted *http.Response) (bool, error) {
	res, err := client.Get(accepted.Header.Get("Location"))
	if err != nil {
		return false, err
	}
	defer res.Body.Close()
	if res.StatusCode >= http.StatusBadRequest {
		return false, fmt.Errorf("a poll got %s", res.Status)
	}
	_, err = io.Copy(io.Discard, res.Body)
	return res.StatusCode == http.StatusOK, err
}
