package postgres

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	channel        = "bide_changes"
	maxPayload     = 7999 // bytes, as PostgreSQL allows
	reconnectDelay = 500 * time.Millisecond
	pingInterval   = 5 * time.Second // a connection can die without a word
)

func (b *backend) Broadcast(ctx context.Context, tx *sql.Tx, c store.Change) error {
	payload, err := json.Marshal(c)
	if len(payload) > maxPayload {
		payload, err = json.Marshal(store.Change{All: true, Queues: c.Queues})
	}
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `SELECT pg_notify($1, $2)`, channel, string(payload))
	return err
}

func (b *backend) Listen(ctx context.Context, changed func(store.Change)) {
	for {
		heard, err := b.listen(ctx, changed)
		if ctx.Err() != nil {
			return
		}
		if heard {
			b.log.Warn("lost the database's notifications; reconnecting", "error", err)
		} else if b.reader.PingContext(ctx) == nil {
			// The database takes no new connection, yet serves the old ones, so there may be changes.
			changed(store.Change{All: true})
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectDelay):
		}
	}
}

// listen passes on notifications while one connection lasts, and reports whether it ever listened.
func (b *backend) listen(ctx context.Context, changed func(store.Change)) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, b.config)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN `+channel); err != nil {
		return false, err
	}
	changed(store.Change{All: true})
	for {
		n, err := next(ctx, conn)
		if err != nil {
			return true, err
		}
		var c store.Change
		if err := json.Unmarshal([]byte(n.Payload), &c); err != nil {
			c = store.Change{All: true}
		}
		changed(c)
	}
}

// next waits for a notification for as long as the connection answers pings.
func next(ctx context.Context, conn *pgx.Conn) (*pgconn.Notification, error) {
	for {
		waiting, cancel := context.WithTimeout(ctx, pingInterval)
		n, err := conn.WaitForNotification(waiting)
		cancel()
		if !pgconn.Timeout(err) || ctx.Err() != nil {
			return n, err
		}
		pinging, cancel := context.WithTimeout(ctx, pingInterval)
		err = conn.Ping(pinging)
		cancel()
		if err != nil {
			return nil, err
		}
	}
}
