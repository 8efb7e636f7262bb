package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

func (b *backend) AddWords(ctx context.Context, tx *sql.Tx, collection string, chunk int64, words string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO terms (rowid, words, collection) VALUES ($1, $2, $3)`,
		chunk, words, collectionToken(collection))
	return err
}

func (b *backend) Frequency(ctx context.Context, collection, term string, limit int) (n int, err error) {
	err = b.reader.QueryRowContext(ctx, `SELECT count(*) FROM (SELECT 1 FROM terms($1) LIMIT $2)`,
		match(collection, term), limit).Scan(&n)
	return n, err
}

func (b *backend) Rank(ctx context.Context, collection string, terms []string, effort, limit int) ([]store.Hit, error) {
	return store.QueryHits(ctx, b.reader, `SELECT * FROM
		(SELECT rowid AS chunk, -bm25(terms, 1, 0) AS score FROM terms($1) LIMIT $2)
		ORDER BY score DESC, chunk LIMIT $3`, match(collection, terms...), effort, limit)
}

func (b *backend) Phrase(ctx context.Context, collection, words string, limit int) ([]store.Hit, error) {
	return store.QueryHits(ctx, b.reader, `SELECT rowid, 0 FROM terms($1) LIMIT $2`, match(collection, words), limit)
}

// match returns an FTS5 query for any of the phrases. Quoting keeps a word such as NOT a word.
func match(collection string, phrases ...string) string {
	quoted := make([]string, len(phrases))
	for i, p := range phrases {
		quoted[i] = `"` + strings.ReplaceAll(p, `"`, `""`) + `"`
	}
	query := strings.Join(quoted, " OR ")
	if collection == "" {
		return query
	}
	return fmt.Sprintf(`(%s) AND "%s"`, query, collectionToken(collection))
}

// collectionToken is one token that no word can equal, since § is not a letter. That saves matching
// by column, which makes FTS5 decode the positions of every hit.
func collectionToken(collection string) string {
	h := fnv.New128a()
	h.Write([]byte(collection))
	return fmt.Sprintf("§%x§", h.Sum(nil))
}
