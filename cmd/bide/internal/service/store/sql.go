package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// A Querier is a pool or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A conn runs the statements of one call, making their text storable and their errors clear.
type conn struct {
	ctx     context.Context
	db      Querier
	explain func(error) error
}

func (s *Store) read(ctx context.Context) conn {
	return conn{ctx, s.backend.Reader(), s.backend.Explain}
}

// write is for a statement that needs no transaction and changes nothing that readers cache.
func (s *Store) write(ctx context.Context) conn {
	return conn{ctx, s.backend.Writer(), s.backend.Explain}
}

func (c conn) exec(query string, args ...any) error {
	_, err := c.count(query, args...)
	return err
}

// count runs a statement and returns how many rows it changed.
func (c conn) count(query string, args ...any) (int64, error) {
	res, err := c.db.ExecContext(c.ctx, query, storable(args)...)
	if err != nil {
		return 0, c.explain(err)
	}
	return res.RowsAffected()
}

// A result holds the rows of a query, or the error that will come out when they are read.
type result struct {
	rows    *sql.Rows
	err     error
	explain func(error) error
}

func (c conn) rows(query string, args ...any) result {
	rows, err := c.db.QueryContext(c.ctx, query, storable(args)...) //nolint:rowserrcheck // collect does
	return result{rows, err, c.explain}
}

// scan reads the only row, or returns sql.ErrNoRows.
func (r result) scan(dest ...any) error {
	found, err := collect(r, func(*struct{}) []any { return dest })
	if err == nil && len(found) == 0 {
		return sql.ErrNoRows
	}
	return err
}

// collect reads every row into a T, whose fields are listed in column order. It never returns nil
// without an error.
func collect[T any](r result, fields func(*T) []any) ([]T, error) {
	if r.err != nil {
		return nil, r.explain(r.err)
	}
	defer r.rows.Close()
	all := []T{}
	for r.rows.Next() {
		var v T
		if err := r.rows.Scan(fields(&v)...); err != nil {
			return nil, r.explain(err)
		}
		all = append(all, v)
	}
	if err := r.rows.Err(); err != nil {
		return nil, r.explain(err)
	}
	return all, nil
}

func column[T any](r result) ([]T, error) {
	return collect(r, func(v *T) []any { return []any{v} })
}

// QueryColumn runs a query whose rows have one column.
func QueryColumn[T any](ctx context.Context, db Querier, query string, args ...any) ([]T, error) {
	c := conn{ctx: ctx, db: db, explain: func(err error) error { return err }}
	return column[T](c.rows(query, args...))
}

// storable puts arguments in the form that the schema has. PostgreSQL refuses text with NUL or
// broken UTF-8, which a file's name or an id from a URL may well contain.
func storable(args []any) []any {
	for i, arg := range args {
		switch v := arg.(type) {
		case string:
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(v, "\uFFFD"), "\x00", "\uFFFD")
		case time.Time:
			args[i] = v.UnixMicro()
		case *time.Time:
			args[i] = int64(0)
			if v != nil {
				args[i] = v.UnixMicro()
			}
		case time.Duration:
			args[i] = v.Microseconds()
		}
	}
	return args
}

// InList returns ids as the inside of an SQL list that is valid even when there are none.
func InList(ids []int64) string {
	list := []byte("NULL")
	for _, id := range ids {
		list = fmt.Appendf(list, ",%d", id)
	}
	return string(list)
}

// A scanner reads a column into a field that has another type.
type scanner[T any] func(T) error

func (f scanner[T]) Scan(src any) error {
	var v sql.Null[T]
	if err := v.Scan(src); err != nil {
		return err
	}
	return f(v.V)
}

func asTime(t *time.Time) sql.Scanner {
	return scanner[int64](func(us int64) error { *t = time.UnixMicro(us).UTC(); return nil })
}

// asOptionalTime leaves t nil for 0.
func asOptionalTime(t **time.Time) sql.Scanner {
	return scanner[int64](func(us int64) error {
		if us != 0 {
			*t = new(time.UnixMicro(us).UTC())
		}
		return nil
	})
}

func asDuration(d *time.Duration) sql.Scanner {
	return scanner[int64](func(us int64) error { *d = time.Duration(us) * time.Microsecond; return nil })
}

func asJSON(v any) sql.Scanner {
	return scanner[[]byte](func(text []byte) error { return json.Unmarshal(text, v) })
}

// toJSON is for the store's own plain types, which always encode.
func toJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Now is the time as it will read back from the store.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
