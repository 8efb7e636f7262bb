package search

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	// maxOperators bounds the work on a pasted text. Any later ones are read as plain words.
	maxOperators = 16
	// optionSample is how many passages are read to tell an option, such as -race, from an exclusion.
	optionSample = 20
)

// operatorPattern matches a quoted phrase or a word with a minus sign. It passes over what is written so for other
// reasons: the inches of 3", a negative number, --flag, -v, and anything in `code`.
var operatorPattern = regexp.MustCompile("`[^`]*`" + `|(?:^|\s)-(\pL\S+)|(?:^|\s)-` + quoted +
	`|(?:^|[^\pL\pN]|[\p{Han}\p{Hiragana}\p{Katakana}])` + quoted)

const quoted = `["“„«]([^"“”«»\n]+)["”“»]`

// An operator is a phrase that passages must have, or must not.
type operator struct {
	phrase     string
	exclude    bool
	start, end int // in the query
}

func operators(query string) (found []operator) {
	for _, at := range operatorPattern.FindAllStringSubmatchIndex(query, -1) {
		for group := 1; group <= 3; group++ {
			if from, to := at[2*group], at[2*group+1]; from >= 0 && Words(query[from:to]) != "" {
				found = append(found, operator{phrase: query[from:to], exclude: group < 3, start: at[0], end: at[1]})
			}
		}
	}
	return found[:min(len(found), maxOperators)]
}

// A plan is a query with its operators carried out.
type plan struct {
	text    string // less what it excludes
	context string
	scope   store.Scope
	warning string // set if a quoted phrase is nowhere
}

func (p plan) withContext() string { return strings.TrimSpace(p.text + "\n" + p.context) }

func (s *Searcher) plan(ctx context.Context, scope store.Scope, q Query) (plan, error) {
	p := plan{text: q.Text, context: q.Context, scope: scope}
	for _, op := range slices.Backward(operators(q.Text)) { // so that cutting one out does not move the others
		chunks, err := s.having(ctx, p.scope, op.phrase)
		if err != nil {
			return plan{}, err
		}
		switch rest := p.text[:op.start] + " " + p.text[op.end:]; {
		case !op.exclude && len(chunks) > 0:
			p.scope = p.scope.Within(chunks)
		case !op.exclude:
			p.warning = fmt.Sprintf("No passage has %.100q, so its words were searched for separately.", op.phrase)
		case Words(rest) != "":
			if option, err := s.isOption(ctx, p.scope.Within(chunks), q.Text, op.phrase); err != nil {
				return plan{}, err
			} else if !option {
				p.text, p.scope = rest, p.scope.Without(chunks)
			}
		}
	}
	return p, nil
}

// having returns the chunks in scope that have a phrase, in their text or in their file's name.
func (s *Searcher) having(ctx context.Context, scope store.Scope, phrase string) ([]int64, error) {
	if c, ok := asCode(phrase); ok {
		return s.findCode(ctx, scope, c)
	}
	all := words(phrase)
	if len(all) > maxPhrase {
		return nil, nil
	}
	chunks, err := s.store.Index().Phrases(ctx, scope, []string{strings.Join(all, " ")}, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	return s.withDocuments(ctx, scope, chunks, s.names.havingPhrase(scope.Collection, all))
}

// isOption reports whether the passages that a -word would exclude write it with the minus sign themselves. Whoever
// asks about "go test -race" wants just those.
func (s *Searcher) isOption(ctx context.Context, excluded store.Scope, query, word string) (bool, error) {
	if len(excluded.Only) == 0 {
		return false, nil
	}
	w, err := s.weigh(ctx, excluded, terms(query))
	if err != nil {
		return false, err
	}
	hits, err := w.rank(ctx, s.store.Index(), excluded, optionSample)
	if err != nil {
		return false, err
	}
	chunks, err := s.store.Chunks(ctx, chunksOf(hits))
	option := "-" + strings.TrimRight(strings.ToValidUTF8(word, ""), "?!.,;:)")
	written := regexp.MustCompile("(?m)(^|[ \t`\"'(\\[])" + regexp.QuoteMeta(option) + `($|[^\pL\pN])`)
	return slices.ContainsFunc(chunks, func(c store.Chunk) bool { return written.MatchString(c.Content) }), err
}
