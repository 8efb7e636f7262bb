package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// Format is the version of the stored data that this release writes. Raise it for any change to the
// schema, River's included, so that older releases keep their hands off.
const Format = 2

//go:embed format*.sql
var sharedSchema embed.FS

// CheckFormat returns a database's format, and refuses one that a newer release has written. It only reads.
func CheckFormat(ctx context.Context, db *sql.DB) (format int, err error) {
	err = db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM `+goose.DefaultTablename).Scan(&format)
	if err == nil && format > Format {
		err = fmt.Errorf("the database has format %d, from a newer release of bide, and this release knows "+
			"only format %d; nothing was changed: upgrade bide, or restore an earlier backup", format, Format)
	}
	return format, err
}

// Migrate brings a backend's database up to [Format], with the files format1.sql and so on of this
// package and of ownSchema. The caller keeps other processes out meanwhile.
func Migrate(ctx context.Context, b Backend, dialect goose.Dialect, ownSchema fs.FS) error {
	create := func(ctx context.Context, tx *sql.Tx) error {
		if err := runScripts(ctx, tx, "format1.sql", sharedSchema, ownSchema); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO store (id) VALUES ($1)`, newStoreID()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO collections VALUES ($1, $1, '', $2, $3)`,
			document.DefaultCollection, document.DefaultColor, time.Now().UnixMicro())
		return err
	}
	addPaths := func(ctx context.Context, tx *sql.Tx) error {
		return runScripts(ctx, tx, "format2.sql", ownSchema, sharedSchema)
	}
	ours, err := goose.NewProvider(dialect, b.Writer(), nil, goose.WithDisableGlobalRegistry(true),
		goose.WithGoMigrations(
			goose.NewGoMigration(1, &goose.GoFunc{RunTx: create}, nil),
			goose.NewGoMigration(2, &goose.GoFunc{RunTx: addPaths}, nil)))
	if err != nil {
		return err
	}
	if _, err := ours.Up(ctx); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	rivers, err := rivermigrate.New(b.Driver(), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := rivers.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrating the job queue: %w", err)
	}
	return nil
}

func runScripts(ctx context.Context, tx *sql.Tx, name string, folders ...fs.FS) error {
	for _, folder := range folders {
		script, err := fs.ReadFile(folder, name)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return err
		}
	}
	return nil
}

func newStoreID() string { return uuid.NewString()[:8] }
