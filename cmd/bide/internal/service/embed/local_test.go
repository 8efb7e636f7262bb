package embed

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// slowModel has two cores, on which a text takes a second.
func slowModel(t *testing.T) *local {
	l := mustLoad(t, tinyModel)
	l.documents, l.queries = &pool{cores: 2}, &pool{cores: 2}
	l.encode = func([]int32, func() int) ([]float32, error) {
		time.Sleep(time.Second)
		return []float32{1}, nil
	}
	return l
}

// timeEmbed returns how long n texts take.
func timeEmbed(ctx context.Context, l *local, n int) (time.Duration, error) {
	start := time.Now()
	_, err := l.Embed(ctx, make([]string, n))
	return time.Since(start), err
}

func TestOneCallUsesEveryCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if took, err := timeEmbed(t.Context(), slowModel(t), 10); took != 5*time.Second || err != nil {
			t.Errorf("took %v (%v), want 5s", took, err)
		}
	})
}

func TestSmallWorkDoesNotWaitForLarge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := slowModel(t)
		ctx, cancel := context.WithCancel(t.Context())
		large := make(chan error)
		for range 3 {
			go func() {
				_, err := timeEmbed(ctx, l, 1000)
				large <- err
			}()
		}
		time.Sleep(1500 * time.Millisecond)

		start := time.Now()
		if _, err := l.EmbedQuery(t.Context(), "tide"); time.Since(start) != time.Second || err != nil {
			t.Errorf("a query took %v (%v), want only its own second", time.Since(start), err)
		}
		if took, err := timeEmbed(t.Context(), l, 2); took > 5*time.Second || err != nil {
			t.Errorf("two texts took %v (%v), want at most two rounds of the four calls", took, err)
		}

		cancel()
		start = time.Now()
		for range 3 {
			if err := <-large; !errors.Is(err, context.Canceled) || time.Since(start) > time.Second {
				t.Errorf("a canceled call ended after %v with %v", time.Since(start), err)
			}
		}
	})
}

func TestALoneTextIsSharedOutWithTheSameResult(t *testing.T) {
	for _, model := range []string{tinyModel, DefaultModel} {
		t.Run(model, func(t *testing.T) {
			l := mustLoad(t, model)
			var first []float32
			for _, cores := range []int{1, 2, 3, 7} {
				l.queries = &pool{cores: cores}
				vector, err := l.EmbedQuery(t.Context(), strings.Repeat("high tide at noon, ", 37))
				if first == nil {
					first = vector
				}
				if err != nil || !slices.Equal(vector, first) {
					t.Errorf("on %d cores the vector differs (%v)", cores, err)
				}
			}
		})
	}
}

func TestAPassagePastTheLimitIsReadToItsEnd(t *testing.T) {
	l := mustLoad(t, editedTiny(t, map[string]edit{promptsFile: rewrite(`{"prompts": {"document": "the "}}`)}))
	rapid.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"tide", "wait", "7"}), 0, 200).Draw(r, "words"), " ")
		var read []int32
		l.encode = func(ids []int32, _ func() int) ([]float32, error) {
			if len(ids) > l.limit+specialTokens || ids[1] != l.passagePrefix[0] {
				t.Errorf("the encoder was given %v", ids)
			}
			read = append(read, ids[2:len(ids)-1]...)
			return []float32{1}, nil
		}
		if mustEmbed(t, l, text); !slices.Equal(read, l.tokenizer.Encode(text)) {
			r.Fatalf("read %v", read)
		}
	})
}

func TestAPassagePastTheLimitHasTheMeanOfItsParts(t *testing.T) {
	l := mustLoad(t, tinyModel)
	head, tail := strings.Repeat("tide ", l.MaxTokens()), strings.Repeat("wait ", l.MaxTokens())
	whole := mustEmbed(t, l, head+tail)
	toHead, toTail := Dot(whole, mustEmbed(t, l, head)), Dot(whole, mustEmbed(t, l, tail))
	if !alike(whole, mustEmbed(t, l, tail+head)) || max(toHead, toTail) > 0.9999 {
		t.Errorf("its cosine is %g to its head and %g to its tail", toHead, toTail)
	}
}

func TestDamagedWeightsGiveNoVector(t *testing.T) {
	l := mustLoad(t, tinyModel)
	l.encode = func([]int32, func() int) ([]float32, error) { return []float32{1, float32(math.NaN())}, nil }
	if _, err := l.Embed(t.Context(), []string{"tide"}); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestAnyTextHasOneUnitVector(t *testing.T) {
	l := mustLoad(t, tinyModel)
	anyBytes := rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })
	text := rapid.OneOf(rapid.String(), anyBytes)
	rapid.Check(t, func(r *rapid.T) {
		a, b := text.Draw(r, "a"), text.Draw(r, "b")
		if joined, apart := l.Tokens(a+" "+b), l.Tokens(a)+l.Tokens(b); joined != apart {
			r.Fatalf("%d tokens joined by a space, but %d apart", joined, apart)
		}
		vectors, err := l.Embed(t.Context(), []string{a, b, a})
		if err != nil {
			r.Fatal(err)
		}
		if length := Dot(vectors[0], vectors[0]); !(0.9999 < length && length < 1.0001) {
			r.Fatalf("the squared length is %g", length)
		}
		if !slices.Equal(vectors[0], vectors[2]) {
			r.Fatal("the vector depends on what was embedded before")
		}
	})
}

func TestEstimateIsNotBelowTheDefaultModel(t *testing.T) {
	for _, c := range readGolden(t, "minilm.json") {
		if got, tokens := EstimateTokens(c.Text), len(c.IDs)-2; got < tokens {
			t.Errorf("%.40q: estimated %d tokens, but it has %d", c.Text, got, tokens)
		}
	}
}

func BenchmarkEmbedQuery(b *testing.B) {
	l := mustLoad(b, DefaultModel)
	for b.Loop() {
		if _, err := l.EmbedQuery(b.Context(), "When do the ferries have to wait?"); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkTokens(b *testing.B) {
	l, text := mustLoad(b, DefaultModel), readGolden(b, "minilm.json")[4].Text
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		l.Tokens(text)
	}
}
