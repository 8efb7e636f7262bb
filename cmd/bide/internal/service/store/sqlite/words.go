package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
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

func (b *backend) Frequencies(
	ctx context.Context, scope store.Scope, terms []string, limit int,
) (chunks int, frequencies []int, err error) {
	m := maskOf(scope)
	count := func(from string, args ...any) (n int, err error) {
		where, args := m.where(append([]any{limit}, args...)...)
		err = b.reader.QueryRowContext(ctx, `SELECT count(*) FROM (SELECT 1 FROM `+from+where+` LIMIT $1)`, args...).Scan(&n)
		return n, err
	}
	frequencies = make([]int, len(terms))
	for i, term := range terms {
		if frequencies[i], err = count(`terms($2)`, match(scope.Collection, term)); err != nil {
			return 0, nil, err
		}
	}
	if scope.Collection == "" {
		chunks, err = count(`chunks`)
	} else {
		chunks, err = count(`terms($2)`, match("", collectionToken(scope.Collection)))
	}
	return chunks, frequencies, err
}

func (b *backend) Rank(ctx context.Context, scope store.Scope, terms []string, effort, limit int) ([]store.Hit, error) {
	where, args := maskOf(scope).where(match(scope.Collection, terms...), effort, limit)
	return store.QueryHits(ctx, b.reader, `SELECT * FROM
		(SELECT rowid AS chunk, -bm25(terms, 1, 0) AS score FROM terms($1)`+where+` ORDER BY rowid DESC LIMIT $2)
		ORDER BY score DESC, chunk LIMIT $3`, args...)
}

func (b *backend) Phrases(ctx context.Context, scope store.Scope, phrases []string, limit int) ([]int64, error) {
	where, args := maskOf(scope).where(match(scope.Collection, phrases...), limit)
	return store.QueryColumn[int64](ctx, b.reader, `SELECT rowid FROM terms($1)`+where+` LIMIT $2`, args...)
}

func (b *backend) TermsIn(ctx context.Context, chunk int64, terms []string) ([]int, error) {
	queries := make([]string, len(terms))
	for i, term := range terms {
		queries[i] = match("", term)
	}
	list, err := json.Marshal(queries)
	if err != nil {
		return nil, err
	}
	return store.QueryColumn[int](ctx, b.reader, `SELECT key FROM json_each($1) AS query
		WHERE EXISTS (SELECT 1 FROM terms WHERE terms MATCH query.value AND terms.rowid = $2)`, string(list), chunk)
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
