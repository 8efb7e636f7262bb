package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A choice is the documents that a command is about.
type choice struct {
	names       []string // paths of files or folders, and ids; none for all documents
	collection  string   // its name; "" for all
	allVersions bool
	onlyFailed  bool
	onlyNoPath  bool
}

// documents returns them by path, and latest first. A name that nothing has is wrong usage.
func (c choice) documents(ctx context.Context, client *remote.Client) (docs []document.Document, err error) {
	filter := remote.Filter{AllVersions: c.allVersions}
	if filter.CollectionID, err = client.CollectionID(ctx, c.collection); err != nil {
		return nil, err
	}
	if len(c.names) == 0 {
		filter.OnlyFailed, filter.OnlyNoPath = c.onlyFailed, c.onlyNoPath
		if docs, err = client.Documents(ctx, filter); err != nil {
			return nil, err
		}
	}
	for _, name := range c.names {
		found, err := c.named(ctx, client, name, filter)
		if err != nil {
			return nil, err
		}
		docs = append(docs, found...)
	}
	docs = slices.DeleteFunc(docs, func(d document.Document) bool {
		return c.onlyFailed && d.Status != document.Failed || c.onlyNoPath && d.Path != ""
	})
	slices.SortFunc(docs, func(a, b document.Document) int {
		return cmp.Or(cmp.Compare(nameOf(a), nameOf(b)), cmp.Compare(a.CollectionID, b.CollectionID),
			cmp.Compare(b.Version, a.Version), cmp.Compare(a.ID, b.ID))
	})
	return slices.CompactFunc(docs, func(a, b document.Document) bool { return a.ID == b.ID }), nil
}

// named returns the documents at a path, or else the one with an id, whatever its collection.
func (c choice) named(
	ctx context.Context, client *remote.Client, name string, filter remote.Filter,
) (docs []document.Document, err error) {
	if filter.Path, err = document.ParsePath(name); err != nil {
		return nil, usageError{err}
	}
	if docs, err = client.Documents(ctx, filter); err != nil || len(docs) > 0 {
		return docs, err
	}
	if uuid.Validate(name) == nil {
		if doc, err := client.Document(ctx, name); !remote.Refused(err, document.NotFound) {
			return []document.Document{doc}, err
		}
	}
	if c.collection == "" {
		return nil, usagef("no document has the path or id %q; bide list shows them", name)
	}
	return nil, usagef("no document of the collection %q has the path or id %q; bide list shows them, "+
		"and --collection names another collection", c.collection, name)
}

func nameOf(doc document.Document) string { return cmp.Or(doc.Path, doc.Filename) }
