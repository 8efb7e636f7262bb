package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/search"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	chunksPerDocument = 100
	wordsPerChunk     = 150
	vocabulary        = 100_000
	topics            = 500
)

func random(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// textOf returns chunk number n. Its commonest words are in nearly every chunk, as "the" is, but
// are on no stop list.
func textOf(n int) string {
	zipf := rand.NewZipf(random(n), 1.05, 2, vocabulary)
	words := make([]string, wordsPerChunk)
	for i := range words {
		for rank := zipf.Uint64() + 1; rank > 0; rank /= 60 {
			words[i] += string([]byte{"bdfgklmnprtv"[rank%12], "aoiuz"[rank/12%5]})
		}
	}
	return strings.Join(words, " ")
}

// queryFor returns from 3 to 12 words from all over chunk number n.
func queryFor(n int) string {
	r, words := random(-n), strings.Fields(textOf(n))
	r.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	return strings.Join(words[:3+r.IntN(10)], " ")
}

// vectorOf returns a unit vector near that of one of the topics, since real ones cluster too.
func vectorOf(n, size int) []float32 {
	topic, own := random(n%topics), random(topics+n)
	v := make([]float32, size)
	for i := range v {
		v[i] = float32(topic.NormFloat64() + own.NormFloat64())
	}
	length := float32(math.Sqrt(float64(embed.Dot(v, v))))
	for i := range v {
		v[i] /= length
	}
	return v
}

// fill adds documents until the store has the given number of chunks.
func fill(ctx context.Context, s *store.Store, model embed.Embedder, chunks int) error {
	sample, err := model.EmbedQuery(ctx, "size")
	if err != nil {
		return err
	}
	if err := s.PrepareVectors(ctx, store.Vector{Model: model.Model(), Values: sample}); err != nil {
		return err
	}
	counts, err := s.Counts(ctx)
	if err != nil {
		return err
	}
	if have := counts.Processed * chunksPerDocument; have > chunks {
		return fmt.Errorf("the store has %d chunks already, so it cannot be timed at %d", have, chunks)
	}
	for first := counts.Processed * chunksPerDocument; first < chunks; first += chunksPerDocument {
		if err := addDocument(ctx, s, first, model.Model(), len(sample)); err != nil {
			return err
		}
	}
	return nil
}

func addDocument(ctx context.Context, s *store.Store, first int, model string, size int) error {
	id := fmt.Sprint(first)
	_, err := s.Add(ctx, id, document.DefaultCollection, id, 0, func(tx *store.Tx) error {
		for i := range chunksPerDocument {
			text := textOf(first + i)
			if err := tx.AddChunk(i, document.Chunk{Content: text}, search.Words(text)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	chunks, err := s.Unembedded(ctx, id, model)
	if err != nil {
		return err
	}
	_, err = s.Update(ctx, id, func(tx *store.Tx) error {
		tx.Status = document.Processed
		for i, chunk := range chunks {
			if err := tx.AddVector(chunk, store.Vector{Model: model, Values: vectorOf(first+i, size)}); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}
