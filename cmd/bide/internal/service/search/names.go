package search

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

const (
	feedPage = 1000
	// maxNamesakes is how many files may share a word before it no longer singles any out.
	maxNamesakes = 2000
)

// names is an index of the files' names, which follows the feed. They are not in the passages' own index, since a
// file can be renamed without being read again.
type names struct {
	mu        sync.RWMutex
	cursor    string
	documents map[string]name
	byKey     map[string]map[string]struct{} // ids of documents
}

type name struct {
	collection string
	filename   string
	keys       []string // of the words before the extension
}

// joints are where the words of QuarterlyReport2026 meet.
var joints = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\pL)(\pN)|(\pN)(\pL)`)

func newName(collection, filename string) name {
	stem := strings.TrimSuffix(filename, path.Ext(filename))
	parted := stem
	for range 2 { // a joint's second letter may be the next one's first
		parted = joints.ReplaceAllString(parted, "$1$3$5 $2$4$6")
	}
	n := name{collection: collection, filename: filename}
	for _, word := range words(stem + " " + parted) {
		n.keys = append(n.keys, keyOf(word))
	}
	return n
}

// keyOf makes the singular and the plural of most English words meet.
func keyOf(word string) string {
	if len(word) <= 3 {
		return word
	}
	if stem, ok := strings.CutSuffix(word, "ies"); ok {
		return stem + "y"
	}
	return strings.TrimSuffix(word, "s")
}

// catchUp applies what has changed since the last call.
func (n *names) catchUp(ctx context.Context, s *store.Store) error {
	for {
		n.mu.RLock()
		cursor := n.cursor
		n.mu.RUnlock()

		page, err := s.Feed(ctx, cursor, feedPage)
		afresh := cursor == ""
		if document.Refused(err, document.CursorGone) {
			page, err = s.Feed(ctx, "", feedPage)
			afresh = true
		}
		if err != nil || page.Cursor == cursor {
			return err
		}
		var all []store.Name
		if afresh {
			if all, err = s.Names(ctx); err != nil {
				return err
			}
		}
		if n.apply(cursor, page, all) && !page.More {
			return nil
		}
	}
}

// apply takes in a page of the feed, and first starts again from all if that is not nil. It reports false if
// another search has moved on from cursor meanwhile.
func (n *names) apply(cursor string, page store.FeedPage, all []store.Name) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cursor != cursor {
		return false
	}
	if n.cursor = page.Cursor; all != nil {
		n.documents, n.byKey = map[string]name{}, map[string]map[string]struct{}{}
	}
	for _, d := range all {
		n.add(d.Document, newName(d.Collection, d.Filename))
	}
	for _, e := range page.Events {
		n.remove(e.Document.ID)
		if e.Kind != document.EventDeleted && e.Document.ReplacedAt == nil {
			n.add(e.Document.ID, newName(e.Document.CollectionID, e.Document.Filename))
		}
	}
	return true
}

func (n *names) add(id string, name name) {
	n.documents[id] = name
	for _, key := range name.keys {
		if n.byKey[key] == nil {
			n.byKey[key] = map[string]struct{}{}
		}
		n.byKey[key][id] = struct{}{}
	}
}

func (n *names) remove(id string) {
	for _, key := range n.documents[id].keys {
		if delete(n.byKey[key], id); len(n.byKey[key]) == 0 {
			delete(n.byKey, key)
		}
	}
	delete(n.documents, id)
}

// havingPhrase returns the documents whose names have some words in a row.
func (n *names) havingPhrase(collection string, phrase []string) []string {
	return n.having(collection, phrase[0], func(filename string) bool {
		return len(phrase) == 1 || hasPhrase(words(filename), phrase)
	})
}

// havingCode returns the documents whose names have a code.
func (n *names) havingCode(collection string, c code) []string {
	number := slices.IndexFunc(c.parts, func(part string) bool { return strings.ContainsAny(part, digits) })
	return n.having(collection, c.parts[number], c.writtenIn)
}

// having returns the documents whose names have a word and pass a test.
func (n *names) having(collection, word string, test func(filename string) bool) (documents []string) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	for id := range n.byKey[keyOf(word)] {
		if name := n.documents[id]; name.in(collection) && test(name.filename) {
			documents = append(documents, id)
		}
	}
	return documents
}

func (n name) in(collection string) bool { return collection == "" || n.collection == collection }

// A nameMatch is a document whose name has some of a query's terms.
type nameMatch struct {
	document string
	share    float64 // of the terms' weight
	whole    bool    // it has them all
	chunks   []int64 // those of its chunks that gain by it
}

// match returns the documents whose names match a query best, best first.
func (n *names) match(scope store.Scope, w weights) []nameMatch {
	n.mu.RLock()
	defer n.mu.RUnlock()
	found := map[string][]int{}
	w.frequencies = slices.Clone(w.frequencies)
	for i, term := range w.terms {
		documents := n.byKey[keyOf(term)]
		if len(documents) > maxNamesakes {
			continue
		}
		for id := range documents {
			if n.documents[id].in(scope.Collection) {
				found[id] = append(found[id], i)
				w.frequencies[i] = min(w.frequencies[i]+1, w.chunks) // a word that names have is not unheard of
			}
		}
	}
	var matches []nameMatch
	for id, terms := range found {
		// An extension singles no file out, but it counts for one whose name has been found.
		extension := slices.Index(w.terms, fold(strings.TrimPrefix(path.Ext(n.documents[id].filename), ".")))
		if extension >= 0 && !slices.Contains(terms, extension) {
			terms = append(terms, extension)
		}
		matches = append(matches, nameMatch{document: id, share: w.share(terms), whole: len(terms) == len(w.terms)})
	}
	slices.SortFunc(matches, func(a, b nameMatch) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.document, b.document))
	})
	if scope.Only != nil { // the best may all be outside it
		return matches[:min(len(matches), maxNamesakes)]
	}
	return matches[:min(len(matches), candidates)]
}

// locate gives each match its first chunk and those of the candidates that are its own, and drops the matches that
// have none in scope.
func (s *Searcher) locate(ctx context.Context, scope store.Scope, named []nameMatch, candidates []int64) ([]nameMatch, error) {
	if len(named) == 0 {
		return nil, nil
	}
	documents, byDocument := make([]string, len(named)), map[string]*nameMatch{}
	for i, m := range named {
		documents[i], byDocument[m.document] = m.document, &named[i]
	}
	owners, err := s.store.Owners(ctx, documents, candidates)
	for _, o := range owners {
		if m := byDocument[o.Document]; scope.Allows(o.Chunk) {
			m.chunks = append(m.chunks, o.Chunk)
		}
	}
	return slices.DeleteFunc(named, func(m nameMatch) bool { return m.chunks == nil }), err
}
