package search

import (
	"strings"
	"unicode/utf8"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// The defaults and limits of a [Query].
const (
	DefaultTopK  = 10
	DefaultAlpha = 0.5
	MaxTopK      = 100
	MaxLength    = 10_000 // characters
	MaxDocuments = 1000
)

// A Query asks for passages.
type Query struct {
	Text    string // may hold "a phrase" that must occur, and a -word that must not
	Context string // more to search for, in which quotes and minus signs mean nothing
	Filter
	TopK  int     // how many
	Alpha float64 // the weight of meaning: 0 is keywords only, 1 is vectors only
}

// A Filter narrows a query to the documents that meet all its parts. A zero part is always met.
type Filter struct {
	CollectionID string   `json:"collection_id,omitempty"`
	DocumentIDs  []string `json:"document_ids,omitempty"`
	Path         string   `json:"path,omitempty"` // a file's, or a folder's for all under it
}

func (f Filter) narrowing() (n store.Narrowing, err error) {
	n.Collection, n.Documents = f.CollectionID, f.DocumentIDs
	if f.Path != "" {
		n.Path, err = document.ParsePath(f.Path)
	}
	return n, err
}

func (q Query) check() error {
	switch length := utf8.RuneCountInString(q.Text); {
	case strings.TrimSpace(q.Text) == "":
		return document.Refuse(document.Invalid, "The query is empty; give some words to search for.")
	case length > MaxLength:
		return document.Refuse(document.Invalid,
			"The query has %d characters and the limit is %d; shorten it.", length, MaxLength)
	case q.DocumentIDs != nil && len(q.DocumentIDs) == 0: // whoever may see no document must not be shown them all
		return document.Refuse(document.Invalid, "document_ids is empty; give an id, or leave it out to search all.")
	case len(q.DocumentIDs) > MaxDocuments:
		return document.Refuse(document.Invalid,
			"document_ids has %d ids and the limit is %d; use a path or a collection.", len(q.DocumentIDs), MaxDocuments)
	case q.TopK < 1 || q.TopK > MaxTopK:
		return document.Refuse(document.Invalid, "top_k must be from 1 to %d, not %d.", MaxTopK, q.TopK)
	case !(q.Alpha >= 0 && q.Alpha <= 1):
		return document.Refuse(document.Invalid,
			"alpha must be from 0 (keywords only) to 1 (vectors only), not %v.", q.Alpha)
	}
	return nil
}
