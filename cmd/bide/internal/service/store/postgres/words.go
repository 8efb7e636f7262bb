package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// inScope filters by the first three arguments. Plans are made for each call, so the unused parts are free.
const inScope = `($1 = '' OR collection_id = $1)
	AND ($2::bigint[] IS NULL OR chunk_id = ANY($2)) AND ($3::bigint[] IS NULL OR chunk_id <> ALL($3))`

// scoped puts the arguments of inScope before the others.
func scoped(scope store.Scope, args ...any) []any {
	return append([]any{scope.Collection, scope.Only, scope.Hidden}, args...)
}

// rankQuery is BM25 with the constants that SQLite uses. PostgreSQL's own ts_rank knows nothing of
// how rare a word is, and ranks far worse. OFFSET 0 keeps the planner from walking the
// whole table in order of age, in search of a rare word.
const rankQuery = `
	WITH postings AS (
		SELECT chunk_id, length, count(*) OVER (PARTITION BY lexeme)::float8 AS chunks,
			(SELECT cardinality(positions) FROM unnest(ts_filter(setweight(words, 'A', ARRAY[lexeme]), '{a}'))) AS times
		FROM unnest(to_tsvector('bide', $4)) AS query, LATERAL (
			SELECT * FROM (
				SELECT * FROM terms WHERE words @@ quote_literal(lexeme)::tsquery AND ` + inScope + ` OFFSET 0
			) AS every ORDER BY chunk_id DESC LIMIT $5
		) AS matches
	)
	SELECT chunk_id, sum(
		ln(greatest(($7 - chunks + 0.5) / (chunks + 0.5), 1.000001))
		* times * 2.2 / (times + 1.2 * (0.25 + 0.75 * length / $8::float8))
	) AS score
	FROM postings GROUP BY chunk_id ORDER BY score DESC, chunk_id LIMIT $6`

func (b *backend) AddWords(ctx context.Context, tx *sql.Tx, collection string, chunk int64, words string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO terms VALUES ($1, $2, $3, to_tsvector('bide', $4))`,
		chunk, collection, strings.Count(words, " ")+1, words)
	return err
}

func (b *backend) Frequencies(
	ctx context.Context, scope store.Scope, terms []string, limit int,
) (chunks int, frequencies []int, err error) {
	// Each term is a constant of its own, so that the planner knows how common it is.
	const count = `(SELECT count(*) FROM (SELECT FROM terms WHERE ` + inScope + ` %s LIMIT $4) AS matches)`
	frequencies = make([]int, len(terms))
	query, args, counts := "SELECT "+fmt.Sprintf(count, ""), scoped(scope, limit), []any{&chunks}
	for i, term := range terms {
		args, counts = append(args, term), append(counts, &frequencies[i])
		query += ", " + fmt.Sprintf(count, fmt.Sprintf(`AND words @@ plainto_tsquery('bide', $%d)`, len(args)))
	}
	err = b.reader.QueryRowContext(ctx, query, args...).Scan(counts...)
	return chunks, frequencies, err
}

func (b *backend) Rank(ctx context.Context, scope store.Scope, terms []string, effort, limit int) ([]store.Hit, error) {
	c, err := b.measure(ctx)
	if err != nil {
		return nil, err
	}
	return store.QueryHits(ctx, b.reader, rankQuery,
		scoped(scope, strings.Join(terms, " "), effort, limit, c.chunks, c.meanLength)...)
}

func (b *backend) Phrases(ctx context.Context, scope store.Scope, phrases []string, limit int) ([]int64, error) {
	args, queries := scoped(scope, limit), make([]string, len(phrases))
	for i, phrase := range phrases {
		args = append(args, phrase)
		queries[i] = fmt.Sprintf(`phraseto_tsquery('bide', $%d)`, len(args))
	}
	return store.QueryColumn[int64](ctx, b.reader, `SELECT chunk_id FROM terms
		WHERE words @@ (`+strings.Join(queries, " || ")+`) AND `+inScope+` LIMIT $4`, args...)
}

func (b *backend) TermsIn(ctx context.Context, chunk int64, terms []string) ([]int, error) {
	return store.QueryColumn[int](ctx, b.reader, `SELECT number - 1
		FROM terms, unnest($2::text[]) WITH ORDINALITY AS query (term, number)
		WHERE chunk_id = $1 AND words @@ plainto_tsquery('bide', term)`, chunk, terms)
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
