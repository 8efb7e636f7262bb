package queue

import (
	"context"
	"sync"
)

// runningJobs are those that this process is working on.
type runningJobs struct {
	jobs sync.Map // of *runningJob
}

type runningJob struct {
	id       int64
	document string
	cancel   context.CancelFunc
}

func (r *runningJobs) add(ctx context.Context, id int64, document string) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	job := &runningJob{id, document, cancel}
	r.jobs.Store(job, nil)
	// A job that outlives its context is not renewed, so a stuck one is rescued as a dead one is.
	context.AfterFunc(ctx, func() { r.jobs.Delete(job) })
	return ctx, cancel
}

func (r *runningJobs) interrupt(document string) {
	for job := range r.jobs.Range {
		if job := job.(*runningJob); job.document == document {
			job.cancel()
		}
	}
}

func (r *runningJobs) ids() (ids []int64) {
	for job := range r.jobs.Range {
		ids = append(ids, job.(*runningJob).id)
	}
	return ids
}
