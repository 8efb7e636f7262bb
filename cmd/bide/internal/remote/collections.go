package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// Collections returns all collections, newest first.
func (c *Client) Collections(ctx context.Context) (all []document.Collection, err error) {
	err = c.Call(ctx, http.MethodGet, "/collections/", nil, &all)
	return all, err
}

// CollectionID finds a collection by its name or id. The empty name has the empty id, and an unknown
// one is an *[InvalidError].
func (c *Client) CollectionID(ctx context.Context, name string) (string, error) {
	if name = strings.TrimSpace(name); name == "" {
		return "", nil
	}
	all, err := c.Collections(ctx)
	if err != nil {
		return "", err
	}
	var names []string
	for _, collection := range slices.Backward(all) { // the oldest of a name wins, so that it always means the same
		if collection.Name == name || collection.ID == name {
			return collection.ID, nil
		}
		names = append(names, collection.Name)
	}
	return "", &InvalidError{message: fmt.Sprintf("no collection is named %q; there are: %s", name, strings.Join(names, ", "))}
}

// OrDefault returns the name of a collection, or for none that of the default one.
func OrDefault(name string) string {
	return cmp.Or(strings.TrimSpace(name), document.DefaultCollection)
}

// EnsureCollection is [Client.CollectionID], but creates the collection if need be.
func (c *Client) EnsureCollection(ctx context.Context, name string) (string, error) {
	id, err := c.CollectionID(ctx, name)
	if _, unknown := errors.AsType[*InvalidError](err); !unknown {
		return id, err
	}
	var created document.Collection
	if err = c.Call(ctx, http.MethodPost, "/collections/", map[string]string{"name": name}, &created); err == nil {
		return created.ID, nil
	}
	if id, lookupErr := c.CollectionID(ctx, name); lookupErr == nil { // another client was first
		return id, nil
	}
	return "", err
}
