package search

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/chunk"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
	"github.com/bide/bide/internal/testkit"
)

var chooseBounds = flag.Bool("bounds", false, "choose the bounds of a weak match afresh, which takes minutes")

// A trial is a question, asked of a store that has its article or lacks it.
type trial struct {
	words   wordMatch
	meaning meaningMatch
	loaded  bool
}

func TestTheBoundsAreTheBestOnTheTuningQuestions(t *testing.T) {
	if !*chooseBounds {
		t.Skip("needs -bounds")
	}
	for _, name := range []string{
		embed.DefaultModel, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "intfloat/e5-small-v2",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trials := tuningTrials(t, realModel(t, name))
			if best := bestBounds(t, trials, greatestCloseness(trials)); best != trials[0].meaning.bounds {
				t.Errorf("with vectors, the best bounds are %+v", best)
			}
			if name != embed.DefaultModel {
				return
			}
			for i := range trials {
				trials[i].meaning = meaningMatch{}
			}
			if best := bestBounds(t, trials, 1); best != wordsAlone {
				t.Errorf("without vectors, the best bounds are %+v", best)
			}
		})
	}
}

func TestAModelsBoundsAreFoundByItsName(t *testing.T) {
	for identity, want := range map[string]bounds{
		"e5-small-v2@0123/mean":                   modelBounds["e5-small-v2"],
		"intfloat/e5-small-v2@http://gpu:8080/v1": modelBounds["e5-small-v2"],
		"nomic-embed-text@http://gpu/e5-small-v2": withMeaning,
	} {
		if got := boundsFor(identity); got != want {
			t.Errorf("%s has %+v, want %+v", identity, got, want)
		}
	}
}

const steps = 40 // from 0 to 1

// greatestCloseness is the most that nine in ten covered questions reach. XQuAD's reuse the words of their
// paragraphs, which a paraphrase or another language does not, so meaning must be able to stand alone.
func greatestCloseness(trials []trial) float64 {
	var covered []float64
	for _, trial := range trials {
		if trial.loaded {
			covered = append(covered, trial.meaning.closeness())
		}
	}
	slices.Sort(covered)
	return math.Floor(covered[len(covered)/10]*steps) / steps
}

// bestBounds adds the greatest coverage with which at most 2% of the covered questions are weak.
func bestBounds(t *testing.T, trials []trial, closeness float64) bounds {
	for step := steps; step > 0; step-- {
		b := bounds{closeness, float64(step) / steps}
		weak := map[bool]float64{} // in percent, by whether the article is loaded
		for _, trial := range trials {
			if b.weak(trial.words, trial.meaning) {
				weak[trial.loaded] += 100 / float64(len(trials)/2)
			}
		}
		if weak[true] <= 2 {
			t.Logf("%+v: %.1f%% of uncovered questions are weak, and %.1f%% of covered ones", b, weak[false], weak[true])
			return b
		}
	}
	return bounds{}
}

// tuningTrials loads XQuAD's even articles and then its odd ones. It asks the questions of the first two articles in
// every four, since bench/retrieval reports on those of the other two.
func tuningTrials(t *testing.T, model embed.Embedder) (trials []trial) {
	var xquad struct {
		Data []struct {
			Paragraphs []struct {
				Context string
				QAs     []struct{ Question string }
			}
		}
	}
	if err := json.Unmarshal(must(os.ReadFile(testkit.PublicData(t, "retrieval", "xquad.en.json"))), &xquad); err != nil {
		t.Fatal(err)
	}
	for half := range 2 {
		l := newLibrary(t, storetest.SQLite(t), model)
		questions := map[string]bool{} // true if its article is loaded
		for number, article := range xquad.Data {
			var texts []string
			for _, p := range article.Paragraphs {
				for _, c := range chunk.Split([]document.Block{{Text: p.Context}}, model.Tokens, model.MaxTokens()) {
					texts = append(texts, c.Content)
				}
				for _, qa := range p.QAs {
					if number%4 < 2 {
						questions[qa.Question] = number%2 == half
					}
				}
			}
			if number%2 == half {
				l.add(fmt.Sprint(number), texts...)
			}
		}
		for question, loaded := range questions {
			p := must(l.plan(t.Context(), store.Scope{}, Query{Text: question}))
			trials = append(trials, trial{must(l.byWords(t.Context(), p)), must(l.byMeaning(t.Context(), model, p)), loaded})
		}
	}
	return trials
}

func realModel(t *testing.T, name string) embed.Embedder {
	if testing.Short() {
		t.Skip("needs", name, "which -short leaves out")
	}
	model, err := embed.Load(t.Context(), embed.Options{Model: name})
	if err != nil {
		t.Skipf("needs %s, which cannot be had: %v", name, err)
	}
	return model
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
