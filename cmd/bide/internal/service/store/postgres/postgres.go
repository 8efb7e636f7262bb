// Package postgres is the store's backend for any number of processes: PostgreSQL with pgvector.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	// Reads have their own pool, so that writers waiting for a lock cannot keep a poll waiting.
	readers, writers = 8, 6

	schemaLock = 0x62696465 // an advisory lock's key: "bide"
)

//go:embed format*.sql
var schema embed.FS

type backend struct {
	config         *pgx.ConnConfig
	reader, writer *sql.DB
	log            *slog.Logger
	corpus         atomic.Pointer[corpus]
}

// Open connects to the database at url and brings its schema up to date.
func Open(ctx context.Context, url string, log *slog.Logger) (store.Backend, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("the database URL must be like postgres://user:password@host/name: %w", err)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	b := &backend{config: config, log: log, reader: pool(config, readers), writer: pool(config, writers)}
	if err := b.migrate(ctx); err != nil {
		b.Close()
		return nil, fmt.Errorf("opening the database %s on %s: %w", config.Database, config.Host, err)
	}
	return b, nil
}

func pool(config *pgx.ConnConfig, size int) *sql.DB {
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// A replica that vanishes within a transaction would otherwise keep its locks for hours.
		// The right plan for a search depends on its terms, and none is worth compiling.
		// A commit must be on the disk before it is acknowledged, whatever the server's default.
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '20s';
			SET plan_cache_mode = force_custom_plan; SET jit = off;
			SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
		return err
	}))
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

// migrate lets replicas that start together take turns.
func (b *backend) migrate(ctx context.Context) error {
	if err := b.checkSessions(ctx); err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, b.config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx) // which releases the lock
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, schemaLock); err != nil {
		return err
	}
	var versioned, hasVector bool
	err = conn.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL, EXISTS (SELECT FROM pg_available_extensions
		WHERE name = 'vector' AND string_to_array(coalesce(installed_version, default_version), '.')::int[] >= '{0,8}')`,
		goose.DefaultTablename).Scan(&versioned, &hasVector)
	if err != nil {
		return err
	}
	if !hasVector {
		return errors.New("bide needs the pgvector extension, 0.8 or later: install or update it on the database server")
	}
	if versioned {
		if _, err := store.CheckFormat(ctx, b.reader); err != nil {
			return err
		}
	}
	return store.Migrate(ctx, b, goose.DialectPostgres, schema)
}

func (b *backend) Reader() *sql.DB                     { return b.reader }
func (b *backend) Writer() *sql.DB                     { return b.writer }
func (b *backend) Driver() riverdriver.Driver[*sql.Tx] { return riverdatabasesql.New(b.writer) }
func (b *backend) ForUpdate() string                   { return " FOR UPDATE" }
func (b *backend) Close() error                        { return errors.Join(b.reader.Close(), b.writer.Close()) }

// The server looks after its own disk.
func (b *backend) Sync() error                         { return nil }
func (b *backend) KeepReserve() error                  { return nil }
func (b *backend) UseReserve(write func() error) error { return write() }
func (b *backend) Scrub(context.Context) error         { return nil }
func (b *backend) Verify(context.Context) error        { return nil }
func (b *backend) Damage() error                       { return nil }

func (b *backend) Ago(d time.Duration) string {
	return fmt.Sprintf("now() - interval '%f seconds'", d.Seconds())
}

func (b *backend) Explain(err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == "53100" {
		return store.DiskFull(err)
	}
	if isOutage(err) {
		return store.Unavailable("database", err)
	}
	return err
}

func isOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Lost connections, a standby, conflicts between transactions, no resources, a shutdown.
		for _, class := range []string{"08", "25006", "25P03", "40", "53", "57"} {
			if strings.HasPrefix(e.Code, class) {
				return true
			}
		}
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
