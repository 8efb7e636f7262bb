package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/riverqueue/river/riverdriver"
)

// Driver returns the driver for the one River client that works this store's jobs. That client
// learns of new jobs with the store's other changes. Left to itself it would poll SQLite every
// 50 ms, and on PostgreSQL miss a job that follows another closely until its next poll.
func (s *Store) Driver() riverdriver.Driver[*sql.Tx] {
	return ringingDriver{s.backend.Driver(), s.doorbell}
}

type ringingDriver struct {
	riverdriver.Driver[*sql.Tx]
	doorbell *doorbell
}

func (d ringingDriver) SupportsListener() bool     { return true }
func (d ringingDriver) SupportsListenNotify() bool { return false }

func (d ringingDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.doorbell
}

// A doorbell is a [riverdriver.Listener] that hears only of new jobs.
type doorbell struct{ queues chan string }

func newDoorbell() *doorbell { return &doorbell{queues: make(chan string, 64)} }

func (d *doorbell) ring(queues []string) {
	for _, queue := range queues {
		select {
		case d.queues <- queue:
		default: // there are no workers here, or they have been rung enough
		}
	}
}

func (d *doorbell) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case queue := <-d.queues:
		return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue":%q}`, queue)}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (*doorbell) Connect(context.Context) error          { return nil }
func (*doorbell) Close(context.Context) error            { return nil }
func (*doorbell) Ping(context.Context) error             { return nil }
func (*doorbell) Listen(context.Context, string) error   { return nil }
func (*doorbell) Unlisten(context.Context, string) error { return nil }
func (*doorbell) Schema() string                         { return "" }
func (*doorbell) SetAfterConnectExec(string)             {}
