package sqlite

import (
	"context"
	"database/sql/driver"
)

// The driver compiles every statement anew, which would be 40% of the work on a small document.
// These wrappers keep compiled statements with their connection, River's as well as ours.

const maxStatements = 128

type connector struct{ driver.Connector }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &cachingConn{conn.(driverConn), map[string]driverStmt{}}, nil
}

type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

type driverStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A cachingConn passes by statements with no arguments, since those have their values in their text.
type cachingConn struct {
	driverConn
	idle map[string]driverStmt
}

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if len(args) == 0 {
		return c.driverConn.ExecContext(ctx, query, args)
	}
	stmt, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	defer c.put(query, stmt)
	return stmt.ExecContext(ctx, args)
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if len(args) == 0 {
		return c.driverConn.QueryContext(ctx, query, args)
	}
	stmt, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, args)
	if err != nil {
		stmt.Close()
		return nil, err
	}
	return lentRows{rows, func() { c.put(query, stmt) }}, nil
}

func (c *cachingConn) take(ctx context.Context, query string) (driverStmt, error) {
	if stmt, ok := c.idle[query]; ok {
		delete(c.idle, query)
		return stmt, nil
	}
	stmt, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.(driverStmt), nil
}

func (c *cachingConn) put(query string, stmt driverStmt) {
	if _, taken := c.idle[query]; taken || len(c.idle) == maxStatements {
		stmt.Close()
		return
	}
	c.idle[query] = stmt
}

func (c *cachingConn) Close() error {
	for _, stmt := range c.idle {
		stmt.Close()
	}
	return c.driverConn.Close()
}

// lentRows give their statement back when they are closed.
type lentRows struct {
	driver.Rows
	giveBack func()
}

func (r lentRows) Close() error {
	defer r.giveBack()
	return r.Rows.Close()
}
