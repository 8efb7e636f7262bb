package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A Narrowing says which documents a search is among. Its parts must all hold, and an empty one always does.
type Narrowing struct {
	Collection string
	Documents  []string
	Path       string // of a file or a folder, clean
}

// A Scope is the chunks that a query of an [Index] may find. The zero Scope has them all.
type Scope struct {
	Collection string  // "" for all
	Only       []int64 // ascending; nil for all, and empty for none
	Hidden     []int64 // ascending
}

// Scope returns the chunks that a search may find. An unknown collection or document is refused.
func (s *Store) Scope(ctx context.Context, n Narrowing) (scope Scope, err error) {
	if scope.Collection = n.Collection; n.Collection != "" {
		if err := s.CheckCollection(ctx, n.Collection); err != nil {
			return Scope{}, err
		}
	}
	// This comes first, so that a version which replaces another meanwhile does not hide them both.
	if scope.Hidden, err = s.hiddenChunks(ctx); err != nil {
		return Scope{}, err
	}
	if len(n.Documents) > 0 {
		if err := s.checkDocuments(ctx, n.Documents); err != nil {
			return Scope{}, err
		}
		chunks, err := s.ChunksOf(ctx, n.Documents)
		if err != nil {
			return Scope{}, err
		}
		scope = scope.Within(chunks)
	}
	if n.Path != "" {
		// Paths sort by their bytes, and '0' comes right after '/'.
		chunks, err := column[int64](s.read(ctx).rows(`SELECT c.id FROM documents d JOIN chunks c ON c.document_id = d.id
			WHERE ($1 = '' OR d.collection_id = $1) AND (d.path = $2 OR d.path >= $3 AND d.path < $4)`,
			n.Collection, n.Path, n.Path+"/", n.Path+"0"))
		if err != nil {
			return Scope{}, err
		}
		scope = scope.Within(chunks)
	}
	return scope, nil
}

func (s *Store) checkDocuments(ctx context.Context, ids []string) error {
	list, args := placeholders(ids)
	known, err := column[string](s.read(ctx).rows(`SELECT id FROM documents WHERE id IN (`+list+`)`, args...))
	if err != nil {
		return err
	}
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return document.Refuse(document.NotFound, "There is no document %.100q; it may have been deleted.", id)
		}
	}
	return nil
}

// Allows reports whether a chunk of the scope's collection is in it.
func (s Scope) Allows(chunk int64) bool {
	_, listed := slices.BinarySearch(s.Only, chunk)
	_, hidden := slices.BinarySearch(s.Hidden, chunk)
	return (listed || s.Only == nil) && !hidden
}

// Within returns the part of s that is among chunks.
func (s Scope) Within(chunks []int64) Scope {
	only := []int64{}
	for _, chunk := range chunks {
		if s.Allows(chunk) {
			only = append(only, chunk)
		}
	}
	slices.Sort(only)
	return Scope{Collection: s.Collection, Only: slices.Compact(only)}
}

// Without returns the rest of s.
func (s Scope) Without(chunks []int64) Scope {
	s.Hidden = slices.Concat(s.Hidden, chunks)
	slices.Sort(s.Hidden)
	return s
}

// ChunksOf returns the ids of the documents' chunks, ascending.
func (s *Store) ChunksOf(ctx context.Context, documents []string) ([]int64, error) {
	list, args := placeholders(documents)
	return column[int64](s.read(ctx).rows(`SELECT id FROM chunks WHERE document_id IN (`+list+`) ORDER BY id`, args...))
}

// ChunksBetween returns the ids of a document's chunks from number first to last, in order.
func (s *Store) ChunksBetween(ctx context.Context, id string, first, last int) ([]int64, error) {
	return column[int64](s.read(ctx).rows(`SELECT id FROM chunks WHERE document_id = $1 AND position BETWEEN $2 AND $3
		ORDER BY position`, id, first, last))
}

// An Owner ties a chunk to its document.
type Owner struct {
	Chunk    int64
	Document string
}

// Owners returns the first chunk of each of the documents, and those of the given chunks that are theirs.
func (s *Store) Owners(ctx context.Context, documents []string, chunks []int64) ([]Owner, error) {
	list, args := placeholders(documents)
	return collect(s.read(ctx).rows(`SELECT id, document_id FROM chunks WHERE document_id IN (`+list+`) AND position = 0
		UNION SELECT id, document_id FROM chunks WHERE id IN (`+InList(chunks)+`) AND document_id || '' IN (`+list+`)
		ORDER BY id`, args...), func(o *Owner) []any { return []any{&o.Chunk, &o.Document} })
}

// placeholders returns the inside of an SQL list that is valid even when it is empty, and its arguments.
func placeholders(values []string) (list string, args []any) {
	var b strings.Builder
	b.WriteString("NULL")
	for i, v := range values {
		fmt.Fprintf(&b, ",$%d", i+1)
		args = append(args, v)
	}
	return b.String(), args
}

// A Name is what a document's file is called.
type Name struct{ Document, Collection, Filename string }

// Names returns those of all documents but earlier versions. The feed tells of every later change to them.
func (s *Store) Names(ctx context.Context) ([]Name, error) {
	return collect(s.read(ctx).rows(`SELECT id, collection_id, filename FROM documents WHERE replaced_at = 0`),
		func(n *Name) []any { return []any{&n.Document, &n.Collection, &n.Filename} })
}
