package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/google/uuid"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const selectCollections = `SELECT id, name, description, color, created_at, created_at,
	(SELECT count(*) FROM documents WHERE collection_id = collections.id AND status = 'processed' AND ` + listed + `)
	FROM collections `

func collectionFields(c *document.Collection) []any {
	return []any{&c.ID, &c.Name, &c.Description, &c.Color, asTime(&c.CreatedAt), asTime(&c.UpdatedAt),
		&c.DocumentCount}
}

// Collections returns all collections, newest first.
func (s *Store) Collections(ctx context.Context) ([]document.Collection, error) {
	return collect(s.read(ctx).rows(selectCollections+`ORDER BY collections.created_at DESC, id`), collectionFields)
}

// Collection returns a collection by its id.
func (s *Store) Collection(ctx context.Context, id string) (document.Collection, error) {
	var c document.Collection
	err := s.read(ctx).rows(selectCollections+`WHERE id = $1`, id).scan(collectionFields(&c)...)
	return c, noSuchCollection(err)
}

// CheckCollection returns a refusal unless the collection exists.
func (s *Store) CheckCollection(ctx context.Context, id string) error {
	return s.read(ctx).checkCollection(id, "")
}

func (t *transaction) lockCollection(id string) error {
	return t.checkCollection(id, t.store.backend.ForUpdate())
}

func (c conn) checkCollection(id, lock string) error {
	return noSuchCollection(c.rows(`SELECT id FROM collections WHERE id = $1`+lock, id).scan(new(string)))
}

func noSuchCollection(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return document.Refuse(document.NotFound,
			"There is no collection with that id; list the collections to find its id, or create it.")
	}
	return err
}

// CreateCollection stores a collection with c's name, description and colour.
func (s *Store) CreateCollection(ctx context.Context, c document.Collection) (document.Collection, error) {
	now := Now()
	c = document.Collection{ID: uuid.NewString(), Name: c.Name, Description: c.Description,
		Color: c.Color, CreatedAt: now, UpdatedAt: now}
	return c, s.transact(ctx, func(tx *Tx) error {
		tx.durable, tx.change.Collections = true, true
		n, err := tx.count(`INSERT INTO collections VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			c.ID, c.Name, c.Description, c.Color, now)
		if err == nil && n == 0 {
			return document.Refuse(document.Conflict,
				"There is a collection named %q already; use that one, or choose another name.", c.Name)
		}
		return err
	})
}
