package queue

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/riverqueue/river/riverdriver"
)

// A listeningDriver has River learn of new jobs with the store's other changes. River does not
// promise to keep these interfaces, but its own listeners are slower: on SQLite they poll every
// 50 ms, and on PostgreSQL they miss a job that follows another closely until the next poll.
type listeningDriver struct {
	riverdriver.Driver[*sql.Tx]
	listener *listener
}

func (q *Queue) driver() riverdriver.Driver[*sql.Tx] {
	return listeningDriver{q.backend.Driver(), q.listener}
}

func (d listeningDriver) SupportsListener() bool     { return true }
func (d listeningDriver) SupportsListenNotify() bool { return false }

func (d listeningDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.listener
}

// A listener is a [riverdriver.Listener] that hears only of new jobs.
type listener struct{ queues chan string }

func newListener() *listener { return &listener{queues: make(chan string, 64)} }

func (l *listener) notify(queues []string) {
	for _, queue := range queues {
		select {
		case l.queues <- queue:
		default: // there are no workers here, or they have been told often enough
		}
	}
}

func (l *listener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case queue := <-l.queues:
		return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue":%q}`, queue)}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (*listener) Connect(context.Context) error          { return nil }
func (*listener) Close(context.Context) error            { return nil }
func (*listener) Ping(context.Context) error             { return nil }
func (*listener) Listen(context.Context, string) error   { return nil }
func (*listener) Unlisten(context.Context, string) error { return nil }
func (*listener) Schema() string                         { return "" }
func (*listener) SetAfterConnectExec(string)             {}
