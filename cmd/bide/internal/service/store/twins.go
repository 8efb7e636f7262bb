package store

import "context"

// A File is an upload, as far as is needed to find its twin: the document that stands for it already.
type File struct {
	Collection, SHA256 string
	Path, Filename     string
}

// Twin returns the document with f's bytes at f's path, or else one with no path. If f has no path,
// any listed document will do. An empty file has no content to go by, so its name must match too.
func (s *Store) Twin(ctx context.Context, f File) (Record, error) { return s.read(ctx).twin(f) }

// Twin is as [Store.Twin]. It takes no lock.
func (t *transaction) Twin(f File) (Record, error) { return t.twin(f) }

func (c conn) twin(f File) (Record, error) {
	among := `path IN ($3, '')`
	if f.Path == "" {
		among = listed
	}
	return c.record(`WHERE collection_id = $1 AND sha256 = $2 AND `+among+`
		AND (size > 0 OR filename = $4 OR path = $3 AND path <> '')
		ORDER BY path = $3 DESC, `+listed+` DESC, created_at LIMIT 1`, f.Collection, f.SHA256, f.Path, f.Filename)
}

// SearchableCopies returns a few of the collection's documents that have the given bytes and are in search.
func (s *Store) SearchableCopies(ctx context.Context, collection, sha256 string) ([]Record, error) {
	return collect(s.read(ctx).rows(selectRecords+`WHERE collection_id = $1 AND sha256 = $2
		AND status = 'processed' AND `+listed+` LIMIT 10`, collection, sha256), recordFields)
}
