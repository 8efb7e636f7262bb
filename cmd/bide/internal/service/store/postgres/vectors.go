package postgres

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// maxIndexedSize is the most numbers that HNSW takes in a halfvec. Longer ones are scanned.
const maxIndexedSize = 4000

// maxCompared is how many listed chunks are compared one by one sooner than the index could find them.
const maxCompared = 10_000

func (b *backend) VectorSize() string { return "vector_dims(embedding)" }

func (b *backend) IndexVectors(ctx context.Context, size int) error {
	if size > maxIndexedSize {
		return nil
	}
	// Even with IF NOT EXISTS, CREATE INDEX would wait for writers, and two at once would collide.
	_, err := b.writer.ExecContext(ctx, fmt.Sprintf(`DO $$ BEGIN
		PERFORM pg_advisory_xact_lock(%[2]d);
		IF to_regclass('vectors_of_%[1]d') IS NULL THEN
			CREATE INDEX IF NOT EXISTS vectors_of_%[1]d ON vectors
			USING hnsw ((embedding::halfvec(%[1]d)) halfvec_ip_ops) WHERE vector_dims(embedding) = %[1]d;
		END IF;
	END $$`, size, schemaLock))
	return err
}

func (b *backend) AddVector(ctx context.Context, tx *sql.Tx, collection string, chunk int64, v store.Vector) error {
	values, err := json.Marshal(v.Values) // pgvector writes a vector as JSON does
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO vectors VALUES ($1, $2, $3, $4)
		ON CONFLICT (chunk_id) DO UPDATE SET model = $3, embedding = $4`, chunk, collection, v.Model, string(values))
	return err
}

func (b *backend) Nearest(ctx context.Context, scope store.Scope, query store.Vector, limit int) ([]store.Hit, error) {
	values, err := json.Marshal(query.Values)
	if err != nil {
		return nil, err
	}
	tx, err := b.reader.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // it only read

	// The filter is applied to what the index finds, so have it go on until enough have passed.
	_, err = tx.ExecContext(ctx, `SET LOCAL hnsw.iterative_scan = strict_order; SET LOCAL hnsw.ef_search = 200`)
	if err != nil {
		return nil, err
	}
	size := len(query.Values)
	distance := fmt.Sprintf(`embedding::halfvec(%d) <#> $4`, size)
	nearest := func(order string) ([]store.Hit, error) {
		return store.QueryHits(ctx, tx, fmt.Sprintf(`SELECT chunk_id, -(%s) AS score FROM vectors
			WHERE %s AND vector_dims(embedding) = %d AND model = $5 ORDER BY %s LIMIT $6`,
			distance, inScope, size, order), scoped(scope, string(values), query.Model, limit)...)
	}
	if scope.Only != nil && len(scope.Only) <= maxCompared {
		return nearest("score DESC")
	}
	if hits, err := nearest(distance); err != nil || len(hits) == limit {
		return hits, err
	}
	// The index gives up after 20,000 rows. Few passed the filter, then, so compare with them all.
	return nearest("score DESC")
}

func (b *backend) Forget([]int64) {}
