package ingest

import (
	"context"

	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// copyTwin returns the whole text of a processed document with the same bytes and format at another
// path, if there is one. A file that was renamed or copied is thus not read again.
func (p *pipeline) copyTwin(ctx context.Context, rec *store.Record) (read part, found bool, err error) {
	if rec.Path == "" || rec.Work.Previous != nil {
		return part{}, false, nil
	}
	twins, err := p.store.SearchableCopies(ctx, rec.CollectionID, rec.SHA256)
	if err != nil {
		return part{}, false, err
	}
	for _, twin := range twins {
		if extract.TypeOf(twin.Filename) != extract.TypeOf(rec.Filename) {
			continue
		}
		if read.chunks, err = p.store.Text(ctx, twin.Reading()); err != nil {
			return part{}, false, err
		}
		if len(read.chunks) == twin.ChunkCount { // or else it has just been deleted
			read.Result = extract.Result{Type: twin.Type, Pages: twin.PageCount, Warnings: twin.Warnings}
			read.like = new(twin.Reading())
			return read, true, nil
		}
	}
	return part{}, false, nil
}

// predecessor returns the reading whose place a document's new one will take, or nil.
func (p *pipeline) predecessor(ctx context.Context, rec *store.Record) (*store.Reading, error) {
	if previous := rec.Work.Previous; previous != nil {
		return &store.Reading{Document: rec.ID, Number: previous.Reading}, nil
	}
	if !rec.Work.Hidden {
		return nil, nil
	}
	inUse, err := p.store.InUse(ctx, rec.CollectionID, rec.Path)
	if len(inUse) == 0 {
		return nil, err
	}
	return new(inUse[0].Reading()), nil
}
