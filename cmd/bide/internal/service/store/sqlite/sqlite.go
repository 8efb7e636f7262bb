// Package sqlite is the store's backend for one process: a database file in a locked folder.
package sqlite

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// Filename is the database's name in its folder.
const Filename = "bide.db"

const (
	busyTimeout = "busy_timeout(10000)"
	readOptions = "mode=ro&_pragma=" + busyTimeout
	// Commits do not wait for the disk; see [backend.Sync].
	writeOptions = "_txlock=immediate&_pragma=" + busyTimeout + "&_pragma=journal_mode(WAL)" +
		"&_pragma=journal_size_limit(67108864)&_pragma=synchronous(NORMAL)&_pragma=checkpoint_fullfsync(1)" +
		"&_pragma=secure_delete(1)"
	foreignKeys = "&_pragma=foreign_keys(1)"
)

//go:embed format*.sql
var schema embed.FS

type backend struct {
	path    string
	lock    *flock.Flock
	reader  *sql.DB
	writer  *sql.DB // one connection, so that writers queue here and never meet SQLITE_BUSY
	vectors vectorCache
	damage  atomic.Pointer[document.Refusal]
	reserve
}

// Open opens or creates the database in dir, and keeps other processes out of dir until it is closed.
func Open(ctx context.Context, dir string) (_ store.Backend, err error) {
	b := &backend{path: filepath.Join(dir, Filename), lock: flock.New(filepath.Join(dir, "lock"))}
	b.reserve.path = filepath.Join(dir, "reserve")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data folder: %w", b.Explain(err))
	}
	if locked, err := b.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the data folder: %w", b.Explain(err))
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another bide server: stop that one, "+
			"choose another --data folder, or share a PostgreSQL database with --database-url", dir)
	}
	b.reader, b.writer = pool(b.path, readOptions, 2*runtime.GOMAXPROCS(0)+2), pool(b.path, writeOptions+foreignKeys, 1)
	defer func() {
		if err != nil {
			b.Close()
			err = fmt.Errorf("opening %s: %w", b.path, b.Explain(err))
		}
	}()
	if err := b.makePrivate(); err != nil {
		return nil, err
	}
	if err := b.UseReserve(func() error { return b.Explain(b.migrate(ctx)) }); err != nil {
		return nil, err
	}
	return b, b.compact(ctx)
}

// makePrivate keeps other users out of the database, whatever the folder allows. SQLite gives the
// files that it creates beside the database the same permissions.
func (b *backend) makePrivate() error {
	file, err := os.OpenFile(b.path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	file.Close()
	for _, suffix := range []string{"", "-wal", "-shm"} {
		_ = os.Chmod(b.path+suffix, 0o600) // they may not exist, and some file systems have no permissions
	}
	return nil
}

// IsNew reports whether Open would start an empty database in dir.
func IsNew(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, Filename))
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0
}

func (b *backend) migrate(ctx context.Context) (err error) {
	format := 0
	if !IsNew(filepath.Dir(b.path)) {
		if format, err = checkFormat(ctx, b.reader); err != nil {
			return err
		}
	}
	if format < store.Format { // tables are made anew, which needs foreign keys off
		usual := b.writer
		b.writer = pool(b.path, writeOptions, 1)
		defer func() { err, b.writer = errors.Join(err, b.writer.Close()), usual }()
	}
	return store.Migrate(ctx, b, goose.DialectSQLite3, schema)
}

func pool(path, options string, size int) *sql.DB {
	abs, _ := filepath.Abs(path) // fails only without a working folder, and then so does opening
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/"), RawQuery: options}
	plain, _ := sqlite.NewConnector(name.String()) // fails only for bad options
	db := sql.OpenDB(connector{plain})
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

func checkFormat(ctx context.Context, db *sql.DB) (format int, err error) {
	var versioned bool
	err = db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema WHERE name = $1`, goose.DefaultTablename).
		Scan(&versioned)
	if err != nil || !versioned {
		return 0, err
	}
	return store.CheckFormat(ctx, db)
}

func (b *backend) Reader() *sql.DB                     { return b.reader }
func (b *backend) Writer() *sql.DB                     { return b.writer }
func (b *backend) Driver() riverdriver.Driver[*sql.Tx] { return riversqlite.New(b.writer) }
func (b *backend) ForUpdate() string                   { return "" }

func (b *backend) Ago(d time.Duration) string {
	return fmt.Sprintf("datetime('now', 'subsec', '%+f seconds')", -d.Seconds())
}

// Sync flushes the write-ahead log, as synchronous=FULL would at each commit. Done here, it is paid
// only where a client is promised something, and other writers go on meanwhile. SQLite keeps no
// lock on this file, so closing it takes none away.
func (b *backend) Sync() error {
	log, err := os.OpenFile(b.path+"-wal", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}

// There are no other replicas to talk to.
func (b *backend) Broadcast(context.Context, *sql.Tx, store.Change) error { return nil }
func (b *backend) Listen(context.Context, func(store.Change))             {}

func (b *backend) Close() error {
	// The writer goes last, so that it folds the log into the database.
	return errors.Join(b.reader.Close(), b.writer.Close(), b.lock.Unlock())
}
