package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"unique"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// A vectorCache holds one model's vectors at a byte a number, to be searched one by one. That moves
// a cosine by about 0.001, misses no neighbour, and is several times faster than a scan in SQLite.
type vectorCache struct {
	mu      sync.RWMutex
	model   string
	number  int64 // of the last row read
	entries []entry
	slots   map[int64]int // by chunk
}

type entry struct {
	chunk      int64
	collection unique.Handle[string]
	quantized
}

func (b *backend) VectorSize() string                      { return "length(embedding) / 4" }
func (b *backend) IndexVectors(context.Context, int) error { return nil }

func (b *backend) AddVector(ctx context.Context, tx *sql.Tx, collection string, chunk int64, v store.Vector) error {
	blob, err := binary.Append(nil, binary.LittleEndian, v.Values)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `REPLACE INTO vectors (chunk_id, collection_id, model, embedding)
		VALUES ($1, $2, $3, $4)`, chunk, collection, v.Model, blob)
	return err
}

func (b *backend) Nearest(ctx context.Context, scope store.Scope, query store.Vector, limit int) ([]store.Hit, error) {
	if err := b.vectors.catchUp(ctx, b.reader, query.Model); err != nil {
		return nil, err
	}
	return b.vectors.nearest(scope, quantize(query.Values), limit), nil
}

func (b *backend) Forget(chunks []int64) {
	if len(chunks) == 0 {
		return
	}
	c := &b.vectors
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, chunk := range chunks {
		if slot, ok := c.slots[chunk]; ok {
			last := len(c.entries) - 1
			c.entries[slot] = c.entries[last]
			c.slots[c.entries[slot].chunk] = slot
			c.entries = slices.Delete(c.entries, last, last+1)
			delete(c.slots, chunk)
		}
	}
}

// catchUp reads the rows that were added since the last call.
func (c *vectorCache) catchUp(ctx context.Context, db *sql.DB, model string) error {
	var newest int64
	if err := db.QueryRowContext(ctx, `SELECT coalesce(max(number), 0) FROM vectors`).Scan(&newest); err != nil {
		return err
	}
	c.mu.RLock()
	current := c.model == model && c.number >= newest
	c.mu.RUnlock()
	if current {
		return nil
	}

	// The lock is taken before the read begins, so that Forget cannot overtake a row that is read.
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.model != model {
		c.model, c.number, c.entries, c.slots = model, 0, nil, map[int64]int{}
	}
	rows, err := db.QueryContext(ctx, `SELECT number, chunk_id, collection_id, embedding FROM vectors
		WHERE number > $1 AND model = $2 ORDER BY number`, c.number, model)
	if err != nil {
		return err
	}
	defer rows.Close()
	var values []float32
	for rows.Next() {
		var (
			chunk      int64
			collection string
			blob       sql.RawBytes
		)
		if err := rows.Scan(&c.number, &chunk, &collection, &blob); err != nil {
			return err
		}
		values = values[:0]
		for bits := range slices.Chunk(blob, 4) {
			values = append(values, math.Float32frombits(binary.LittleEndian.Uint32(bits)))
		}
		c.put(entry{chunk, unique.Make(collection), quantize(values)})
	}
	if err := rows.Err(); err != nil {
		return err
	}
	c.number = max(c.number, newest)
	return nil
}

func (c *vectorCache) put(e entry) {
	if slot, ok := c.slots[e.chunk]; ok {
		c.entries[slot] = e
		return
	}
	c.slots[e.chunk] = len(c.entries)
	c.entries = append(c.entries, e)
}

func (c *vectorCache) nearest(scope store.Scope, query quantized, limit int) []store.Hit {
	bestFirst := func(a, b store.Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Chunk, b.Chunk))
	}
	wanted, m := unique.Make(scope.Collection), maskOf(scope)
	best := make([]store.Hit, 0, limit+1)

	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, e := range c.entries {
		if scope.Collection != "" && e.collection != wanted || !m.allows(e.chunk) || len(e.values) != len(query.values) {
			continue
		}
		hit := store.Hit{Chunk: e.chunk, Score: e.dot(query)}
		if len(best) < limit || bestFirst(hit, best[limit-1]) < 0 {
			at, _ := slices.BinarySearchFunc(best, hit, bestFirst)
			best = slices.Insert(best, at, hit)[:min(len(best)+1, limit)]
		}
	}
	return best
}

// A quantized vector is values times scale.
type quantized struct {
	values []int8
	scale  float64
}

func quantize(v []float32) quantized {
	largest := math.SmallestNonzeroFloat32
	for _, x := range v {
		largest = max(largest, math.Abs(float64(x)))
	}
	q := quantized{values: make([]int8, len(v)), scale: largest / math.MaxInt8}
	inverse := 1 / q.scale
	for i, x := range v {
		q.values[i] = int8(math.RoundToEven(float64(x) * inverse))
	}
	return q
}

func (q quantized) dot(other quantized) float64 {
	a, b := q.values, other.values
	var sum int32
	for ; len(a) >= 8 && len(b) >= 8; a, b = a[8:], b[8:] {
		sum += int32(a[0])*int32(b[0]) + int32(a[1])*int32(b[1]) + int32(a[2])*int32(b[2]) +
			int32(a[3])*int32(b[3]) + int32(a[4])*int32(b[4]) + int32(a[5])*int32(b[5]) +
			int32(a[6])*int32(b[6]) + int32(a[7])*int32(b[7])
	}
	for i := range a {
		sum += int32(a[i]) * int32(b[i])
	}
	return float64(sum) * q.scale * other.scale
}
