package testenv

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// An Embedder is an OpenAI-style endpoint whose vectors mean nothing, and whose pace a test sets.
type Embedder struct {
	// Down makes it answer 500 to everything.
	Down atomic.Bool

	url string

	mu       sync.Mutex
	embedded map[string]int
}

// NewEmbedder starts an endpoint that calls before, if it is not nil, ahead of each reply. The
// context ends if the caller leaves, and the texts then do not count as embedded.
func NewEmbedder(t testing.TB, before func(ctx context.Context, texts []string)) *Embedder {
	e := &Embedder{embedded: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if e.Down.Load() {
			http.Error(w, "down", http.StatusInternalServerError)
			return
		}
		if before != nil {
			before(r.Context(), req.Input)
		}
		if r.Context().Err() == nil {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(map[string]any{"data": e.embed(req.Input)})
		}
	}))
	t.Cleanup(server.Close)
	e.url = server.URL + "/v1"
	return e
}

// Taking makes each call of an [Embedder] take d.
func Taking(d time.Duration) func(context.Context, []string) {
	return func(context.Context, []string) { time.Sleep(d) }
}

func (e *Embedder) embed(texts []string) (data []any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, text := range texts {
		e.embedded[text]++
		var vector []float64
		for _, b := range sha256.Sum256([]byte(text)) {
			vector = append(vector, float64(b)-127.5)
		}
		data = append(data, map[string]any{"index": i, "embedding": vector})
	}
	return data
}

// Flags are those that make a server use the endpoint, followed by more.
func (e *Embedder) Flags(more ...string) []string {
	return append([]string{"--embed-url", e.url, "--embed-model", "digest"}, more...)
}

// Counts returns how many different texts have been embedded, and how many more times than once.
func (e *Embedder) Counts() (texts, repeats int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, times := range e.embedded {
		repeats += times - 1
	}
	return len(e.embedded), repeats
}
