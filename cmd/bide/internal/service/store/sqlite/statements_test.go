package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
)

// oneConnection returns a database whose table t has the numbers 1 to 3.
func oneConnection(t *testing.T) *sql.DB {
	db := pool(filepath.Join(t.TempDir(), Filename), writeOptions, 1)
	t.Cleanup(func() { db.Close() })
	exec(t, db, `CREATE TABLE t (n INTEGER UNIQUE); INSERT INTO t VALUES (1), (2), (3)`)
	return db
}

func exec(t *testing.T, db *sql.DB, query string, args ...any) {
	t.Helper()
	if _, err := db.ExecContext(t.Context(), query, args...); err != nil {
		t.Fatal(err)
	}
}

func wantRow(t *testing.T, row *sql.Row, want int) {
	t.Helper()
	var got int
	if err := row.Scan(&got); err != nil || got != want {
		t.Fatalf("got %d, %v; want %d", got, err, want)
	}
}

const from = `SELECT n FROM t WHERE n >= $1 ORDER BY n`

func TestStatementRunsAgainWhileItsRowsAreOpen(t *testing.T) {
	ctx := t.Context()
	tx, err := oneConnection(t).BeginTx(ctx, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer tx.Rollback() //nolint:errcheck // it only read

	wantRow(t, tx.QueryRowContext(ctx, from, 2), 2) // which leaves a row unread
	rows, err := tx.QueryContext(ctx, from, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	seen := 0
	for ; rows.Next(); seen++ {
		wantRow(t, tx.QueryRowContext(ctx, from, 3), 3)
	}
	if seen != 3 || rows.Err() != nil {
		t.Errorf("read %d rows, %v", seen, rows.Err())
	}
}

func TestStatementOutlivesAnErrorAndAChangeOfSchema(t *testing.T) {
	ctx, db := t.Context(), oneConnection(t)
	const insert = `INSERT INTO t VALUES ($1) RETURNING n`
	wantRow(t, db.QueryRowContext(ctx, insert, 4), 4)
	if _, err := db.ExecContext(ctx, insert, 4); err == nil {
		t.Error("Exec broke a constraint")
	}
	if db.QueryRowContext(ctx, insert, 4).Scan(new(int)) == nil {
		t.Error("Query broke a constraint")
	}
	wantRow(t, db.QueryRowContext(ctx, insert, 5), 5)
	exec(t, db, `DROP TABLE t; CREATE TABLE t (n INTEGER)`)
	wantRow(t, db.QueryRowContext(ctx, insert, 5), 5)
}

func TestStatementOutlivesACancellation(t *testing.T) {
	db := oneConnection(t)
	const count = `WITH RECURSIVE c(n) AS (SELECT $1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c`
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, err := db.QueryContext(ctx, count, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		cancel()
	}
	if !errors.Is(rows.Err(), context.Canceled) {
		t.Errorf("got %v", rows.Err())
	}
	wantRow(t, db.QueryRowContext(t.Context(), count, 7), 7)
}

func TestMoreStatementsThanAreKept(t *testing.T) {
	db := oneConnection(t)
	for i := range 2 * maxStatements {
		wantRow(t, db.QueryRowContext(t.Context(), fmt.Sprint(`SELECT $1 + `, i), 1), i+1)
	}
}
