package embed

import (
	"context"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"
)

// embedInParts embeds texts that were refused as a whole: a batch as two smaller ones, and a single text as the
// mean of its halves. Servers word "too long" in too many ways to tell it from other refusals, so a short text
// that is still refused settles the matter.
func (e *endpoint) embedInParts(ctx context.Context, texts []string, refusal error) ([][]float32, error) {
	parts := texts
	if len(texts) == 1 {
		if !canHalve(texts[0]) {
			return nil, refusal
		}
		first, second := halve(texts[0])
		parts = []string{first, second}
	}
	var vectors [][]float32
	for _, half := range [][]string{parts[:len(parts)/2], parts[len(parts)/2:]} {
		more, err := e.embedPatiently(ctx, half)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, more...)
	}
	if len(texts) > 1 {
		return vectors, nil
	}
	sum := slices.Clone(vectors[0])
	for i, value := range vectors[1] {
		sum[i] += value
	}
	if !normalize(sum) {
		return vectors[:1], nil // the halves cancel out
	}
	return [][]float32{sum}, nil
}

// embedPatiently waits out a rate limit. Were the caller to start again instead, it would resend the parts that
// were accepted, and might meet the limit at the same place for ever.
func (e *endpoint) embedPatiently(ctx context.Context, texts []string) ([][]float32, error) {
	const tries = 3
	vectors, err := e.requestBatch(ctx, texts)
	for range tries - 1 {
		wait, ok := RetryAfter(err)
		if !ok || wait > requestTimeout {
			break
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		vectors, err = e.requestBatch(ctx, texts)
	}
	if refusesInput(err) {
		return e.embedInParts(ctx, texts, err)
	}
	return vectors, err
}

// canHalve reports whether text is long enough that some model might refuse it for its length.
func canHalve(text string) bool { return utf8.RuneCountInString(text) > 64 }

// halve cuts text near its middle, after a space if one is near.
func halve(text string) (first, second string) {
	runes := []rune(text)
	middle := len(runes) / 2
	cut := middle + 1 + slices.IndexFunc(runes[middle:middle+middle/2], unicode.IsSpace)
	return string(runes[:cut]), string(runes[cut:])
}
