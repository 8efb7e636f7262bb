package postgres

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// inCollection filters by the first argument. Plans are made for each call, so the unused half is free.
const inCollection = `($1 = '' OR collection_id = $1)`

// rankQuery is BM25 with the constants that SQLite uses. PostgreSQL's own ts_rank knows nothing of
// how rare a word is, and ranks far worse.
const rankQuery = `
	WITH postings AS (
		SELECT chunk_id, length, count(*) OVER (PARTITION BY lexeme)::float8 AS chunks,
			(SELECT cardinality(positions) FROM unnest(ts_filter(setweight(words, 'A', ARRAY[lexeme]), '{a}'))) AS times
		FROM unnest(to_tsvector('bide', $2)) AS query, LATERAL (
			SELECT * FROM terms WHERE words @@ quote_literal(lexeme)::tsquery AND ` + inCollection + ` LIMIT $3
		) AS matches
	)
	SELECT chunk_id, sum(
		ln(greatest(($5 - chunks + 0.5) / (chunks + 0.5), 1.000001))
		* times * 2.2 / (times + 1.2 * (0.25 + 0.75 * length / $6::float8))
	) AS score
	FROM postings GROUP BY chunk_id ORDER BY score DESC, chunk_id LIMIT $4`

func (b *backend) AddWords(ctx context.Context, tx *sql.Tx, collection string, chunk int64, words string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO terms VALUES ($1, $2, $3, to_tsvector('bide', $4))`,
		chunk, collection, strings.Count(words, " ")+1, words)
	return err
}

func (b *backend) Frequency(ctx context.Context, collection, term string, limit int) (n int, err error) {
	err = b.reader.QueryRowContext(ctx, `SELECT count(*) FROM
		(SELECT FROM terms WHERE words @@ plainto_tsquery('bide', $2) AND `+inCollection+` LIMIT $3) AS matches`,
		collection, term, limit).Scan(&n)
	return n, err
}

func (b *backend) Rank(ctx context.Context, collection string, terms []string, effort, limit int) ([]store.Hit, error) {
	c, err := b.measure(ctx)
	if err != nil {
		return nil, err
	}
	return store.QueryHits(ctx, b.reader, rankQuery,
		collection, strings.Join(terms, " "), effort, limit, c.chunks, c.meanLength)
}

func (b *backend) Phrase(ctx context.Context, collection, words string, limit int) ([]store.Hit, error) {
	return store.QueryHits(ctx, b.reader, `SELECT chunk_id, 0 FROM terms
		WHERE words @@ phraseto_tsquery('bide', $2) AND `+inCollection+` LIMIT $3`, collection, words, limit)
}

// A corpus is what BM25 needs to know about all chunks together.
type corpus struct {
	chunks, meanLength float64
	measuredAt         time.Time
}

// measure reuses its last answer for a while once counting is slow, by when the answer hardly moves.
func (b *backend) measure(ctx context.Context) (*corpus, error) {
	if c := b.corpus.Load(); c != nil && c.chunks > 10_000 && time.Since(c.measuredAt) < time.Minute {
		return c, nil
	}
	c := &corpus{measuredAt: time.Now()}
	err := b.reader.QueryRowContext(ctx, `SELECT count(*), coalesce(avg(length), 1)::float8 FROM terms`).
		Scan(&c.chunks, &c.meanLength)
	if err != nil {
		return nil, err
	}
	b.corpus.Store(c)
	return c, nil
}
