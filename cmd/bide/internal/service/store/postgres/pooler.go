package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// probeTimeout is how long a notification between two connections may take. It takes milliseconds.
const probeTimeout = 5 * time.Second

var errPooler = errors.New("notifications do not arrive, as behind PgBouncer in transaction or statement mode; " +
	"connect to PostgreSQL directly, or set the pooler to session mode")

// checkSessions refuses a pooler that moves clients between sessions. Behind one, locks would never
// be released and changes never heard of, with no error to say so.
func (b *backend) checkSessions(ctx context.Context) error {
	listener, err := pgconn.ConnectConfig(ctx, &b.config.Config)
	if err != nil {
		return err
	}
	defer listener.Close(ctx)
	sender, err := pgconn.ConnectConfig(ctx, &b.config.Config)
	if err != nil {
		return err
	}
	defer sender.Close(ctx)

	probe := "bide_probe_" + rand.Text()
	if err := listener.Exec(ctx, `LISTEN `+probe).Close(); err != nil {
		return err
	}
	if err := sender.Exec(ctx, `NOTIFY `+probe).Close(); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err = listener.WaitForNotification(waiting)
	if pgconn.Timeout(err) && ctx.Err() == nil {
		return errPooler
	}
	return err
}
