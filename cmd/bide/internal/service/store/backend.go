package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

// A Backend is what differs from one database to another. Its schema is up to date: see [Migrate].
type Backend interface {
	Index
	Disk

	Reader() *sql.DB
	Writer() *sql.DB
	Driver() riverdriver.Driver[*sql.Tx]

	// ForUpdate is the clause, if one is needed, that makes a SELECT lock its rows.
	ForUpdate() string
	// Ago is an SQL expression for the database's time less d, in the form that River stores.
	Ago(d time.Duration) string
	// VectorSize is an SQL expression for how many numbers the column embedding holds.
	VectorSize() string
	// Explain turns an outage or a full disk into a refusal, and returns other errors as they are.
	Explain(err error) error

	// Broadcast tells the other replicas of c if tx commits.
	Broadcast(ctx context.Context, tx *sql.Tx, c Change) error
	// Listen passes on what others broadcast, until ctx ends. After any gap it reports Change.All.
	Listen(ctx context.Context, changed func(Change))

	Close() error
}

// A Disk is the care of a database's files. A database server sees to all of it by itself.
type Disk interface {
	// Sync returns once all commits so far would survive a power cut.
	Sync() error
	// KeepReserve fails unless there is room set aside for deleting.
	KeepReserve() error
	// UseReserve calls write, and again with that room if it is refused for a full disk.
	UseReserve(write func() error) error
	// Scrub removes what is left of deleted rows, and shrinks the files.
	Scrub(ctx context.Context) error
	// Verify looks for damage, and Damage returns any that has been met so far.
	Verify(ctx context.Context) error
	Damage() error
}

// An Index finds chunks by their words or their vectors. Deleting a chunk's row deletes its entries.
// Words are plain tokens with spaces between them; the index adds English stemming. Hits come best first.
type Index interface {
	AddWords(ctx context.Context, tx *sql.Tx, collection string, chunk int64, words string) error
	// Frequencies counts the chunks in scope, and for each term those that have it, all up to limit.
	Frequencies(ctx context.Context, scope Scope, terms []string, limit int) (chunks int, frequencies []int, err error)
	// Rank scores by BM25 the chunks that have any of the terms. Of more than effort, it scores the newest.
	Rank(ctx context.Context, scope Scope, terms []string, effort, limit int) ([]Hit, error)
	// Phrases finds chunks that have the words of any of the phrases in a row. They come in no particular order.
	Phrases(ctx context.Context, scope Scope, phrases []string, limit int) ([]int64, error)
	// TermsIn returns the indexes of the terms that a chunk has.
	TermsIn(ctx context.Context, chunk int64, terms []string) ([]int, error)

	// IndexVectors is called outside any transaction before vectors of that size are added.
	IndexVectors(ctx context.Context, size int) error
	// AddVector replaces any vector that the chunk has.
	AddVector(ctx context.Context, tx *sql.Tx, collection string, chunk int64, v Vector) error
	// Nearest scores by cosine the chunks with vectors of the query's model and size.
	Nearest(ctx context.Context, scope Scope, query Vector, limit int) ([]Hit, error)
	// Forget is told of chunks whose deletion has been committed. Their ids are never used again.
	Forget(chunks []int64)
}

// A Vector has unit length, and may be compared only with others from the same model.
type Vector struct {
	Model  string
	Values []float32
}

// A Hit is a chunk that matched. A higher score is better.
type Hit struct {
	Chunk int64
	Score float64
}

// QueryHits runs a query whose rows are a chunk's id and its score.
func QueryHits(ctx context.Context, db Querier, query string, args ...any) ([]Hit, error) {
	c := conn{ctx: ctx, db: db, explain: func(err error) error { return err }}
	return collect(c.rows(query, args...), func(h *Hit) []any { return []any{&h.Chunk, &h.Score} })
}
