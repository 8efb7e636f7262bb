package store

import (
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// Format is the version of the stored data that this release writes. Raise it for any change to the
// schema, River's included, so that older releases keep their hands off.
const Format = 1

//go:embed schema.sql
var sharedSchema string

// CheckFormat refuses a database that a newer release has written. It only reads.
func CheckFormat(ctx context.Context, db *sql.DB) error {
	var format int
	err := db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM `+goose.DefaultTablename).Scan(&format)
	if err != nil {
		return err
	}
	if format > Format {
		return fmt.Errorf("the database has format %d, from a newer release of bide, and this release knows "+
			"only format %d; nothing was changed: upgrade bide, or restore an earlier backup", format, Format)
	}
	return nil
}

// Migrate brings a backend's database up to [Format]. The caller keeps other processes out meanwhile.
func Migrate(ctx context.Context, b Backend, dialect goose.Dialect, ownSchema string) error {
	create := func(ctx context.Context, tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, sharedSchema+ownSchema); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO store (id) VALUES ($1)`, newStoreID()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO collections VALUES ($1, $1, '', $2, $3)`,
			document.DefaultCollection, document.DefaultColor, time.Now().UnixMicro())
		return err
	}
	ours, err := goose.NewProvider(dialect, b.Writer(), nil, goose.WithDisableGlobalRegistry(true),
		goose.WithGoMigrations(goose.NewGoMigration(1, &goose.GoFunc{RunTx: create}, nil)))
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

func newStoreID() string { return uuid.NewString()[:8] }
