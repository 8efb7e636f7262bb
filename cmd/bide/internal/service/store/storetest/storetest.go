// Package storetest gives tests empty databases and buckets of every kind. Those that need a server
// are skipped without one; .ci/services starts them.
package storetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/postgres"
	"github.com/bide/bide/cmd/bide/internal/service/store/sqlite"
)

// A Database is a place for one store.
type Database struct {
	Dir string
	URL string // "" for SQLite
}

// Overlap is for TestMain. Tests of a database mostly wait, for its disk or for the queue's timers, so it
// lets more of them run at once than there are cores. The flag -parallel overrides it.
func Overlap() {
	_ = flag.Set("test.parallel", "8") // package testing has defined it by then
}

// Each runs test on an empty database of each kind, in parallel.
func Each(t *testing.T, test func(*testing.T, Database)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, SQLite(t))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, Postgres(t))
	})
}

// SQLite returns a folder with an empty store. It is a copy with an id of its own, since migrating
// a new database takes longer than most tests do.
func SQLite(t testing.TB) Database {
	t.Helper()
	empty, err := emptySQLite()
	if err != nil {
		t.Fatal(err)
	}
	db := Database{Dir: t.TempDir()}
	own := bytes.ReplaceAll(empty, []byte(placeholderID), []byte(rand.Text()[:len(placeholderID)]))
	if err := os.WriteFile(filepath.Join(db.Dir, sqlite.Filename), own, 0o600); err != nil {
		t.Fatal(err)
	}
	return db
}

const placeholderID = "id-of-the-copy"

var emptySQLite = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "bide-storetest")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	backend, err := sqlite.Open(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	_, err = backend.Writer().Exec(`UPDATE store SET id = $1`, placeholderID)
	if err := errors.Join(err, backend.Close()); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, sqlite.Filename))
})

// Postgres creates a database that is dropped when the test ends.
func Postgres(t testing.TB) Database {
	t.Helper()
	server := setting(t, "BIDE_TEST_POSTGRES_URL", "PostgreSQL")
	u, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	name := "bide_test_" + strings.ToLower(rand.Text())
	Admin(t, `CREATE DATABASE `+name)
	t.Cleanup(func() { Admin(t, `DROP DATABASE `+name+` WITH (FORCE)`) })
	u.Path = "/" + name
	return Database{Dir: t.TempDir(), URL: u.String()}
}

// Admin runs a statement on the PostgreSQL server, from outside the tests' databases.
func Admin(t testing.TB, statement string) {
	t.Helper()
	ctx := context.Background() // the test's own has ended by the time of its cleanups
	conn, err := pgx.Connect(ctx, setting(t, "BIDE_TEST_POSTGRES_URL", "PostgreSQL"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}

// CutOff ends every connection to a PostgreSQL database and refuses new ones until restore is called.
func (d Database) CutOff(t testing.TB) (restore func()) {
	t.Helper()
	config, err := pgx.ParseConfig(d.URL)
	if err != nil {
		t.Fatal(err)
	}
	Admin(t, `ALTER DATABASE `+config.Database+` ALLOW_CONNECTIONS false`)
	Admin(t, `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '`+config.Database+`'`)
	return func() { Admin(t, `ALTER DATABASE `+config.Database+` ALLOW_CONNECTIONS true`) }
}

// S3 returns the URL of an empty part of a bucket.
func S3(t testing.TB) string {
	t.Helper()
	return setting(t, "BIDE_TEST_S3_URL", "an S3 server") + "&prefix=" + rand.Text() + "/"
}

func setting(t testing.TB, name, server string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skipf(`needs %s: set %s, or run eval "$(.ci/services start)"`, server, name)
	}
	return value
}

// Backend opens the database.
func (d Database) Backend(ctx context.Context) (store.Backend, error) {
	if d.URL == "" {
		return sqlite.Open(ctx, d.Dir)
	}
	return postgres.Open(ctx, d.URL, slog.New(slog.DiscardHandler))
}

// Open returns a store on the database, which is closed when the test ends. onChange may be nil.
func (d Database) Open(t testing.TB, onChange func(store.Change)) *store.Store {
	t.Helper()
	backend, err := d.Backend(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if onChange == nil {
		onChange = func(store.Change) {}
	}
	s, err := store.New(t.Context(), backend, onChange)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}
