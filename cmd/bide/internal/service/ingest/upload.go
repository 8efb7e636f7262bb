package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/uuid"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// abandoned is how long after its last write an upload that never became a document is removed.
const abandoned = time.Hour

// An Upload is a file that has been received and is not a document yet.
type Upload struct {
	filename, path, sha256 string
	size                   int64
}

// Spool writes a file to disk, to be given to [Engine.Commit] once its collection is known.
func (e *Engine) Spool(filename string, r io.Reader) (*Upload, error) {
	file, err := e.files.Spool()
	if err != nil {
		return nil, err
	}
	up := &Upload{filename: filename, path: file.Name()}
	hash := sha256.New()
	up.size, err = io.Copy(io.MultiWriter(file, hash), io.LimitReader(r, e.config.MaxUpload+1))
	if err := errors.Join(err, file.Close()); err != nil {
		up.Discard()
		return nil, store.ExplainDisk(fmt.Errorf("receiving the file: %w", err))
	}
	if up.size > e.config.MaxUpload {
		up.Discard()
		return nil, document.Refuse(document.Oversize, "The file is larger than this server's limit of %s; "+
			"split it, or have the limit raised.", humanize.IBytes(uint64(e.config.MaxUpload)))
	}
	up.sha256 = hex.EncodeToString(hash.Sum(nil))
	return up, nil
}

// Discard removes what is left of the upload. Call it after Commit too. It does nothing on nil.
func (up *Upload) Discard() {
	if up != nil {
		os.Remove(up.path)
	}
}

// Commit makes the upload a document of the collection ("" for the default), and returns once that
// would survive a power cut. If the collection has the same bytes, it returns their document
// instead, and runs it again if it had failed.
func (e *Engine) Commit(ctx context.Context, up *Upload, collection string) (document.Document, error) {
	collection = cmp.Or(collection, document.DefaultCollection)
	rec, err := e.store.Find(ctx, collection, up.sha256)
	if document.Refused(err, document.NotFound) {
		if rec, err = e.add(ctx, up, collection); !document.Refused(err, document.Conflict) {
			return e.show(ctx, rec, err)
		}
		rec, err = e.store.Find(ctx, collection, up.sha256) // a twin got in first
	}
	if err == nil && rec.Status == document.Failed {
		rec, err = e.store.Update(ctx, rec.ID, func(tx *store.Tx) error {
			if tx.Status != document.Failed {
				return nil
			}
			tx.Filename = up.filename // a better name may be the cure
			return e.queueUp(tx, document.EventRetried)
		})
	}
	rec.Duplicate = true
	return e.show(ctx, rec, err)
}

// add stores the file first and the document second, so that no document is ever without its file.
func (e *Engine) add(ctx context.Context, up *Upload, collection string) (store.Record, error) {
	id := uuid.NewString()
	if err := e.store.AddOrphan(ctx, id, time.Now().Add(abandoned)); err != nil {
		return store.Record{}, err
	}
	if err := e.files.Put(ctx, id, up.path); err != nil {
		return store.Record{}, err
	}
	rec, err := e.store.Add(ctx, id, collection, up.sha256, up.size, func(tx *store.Tx) error {
		tx.Filename = up.filename
		return e.queueUp(tx, document.EventAdded)
	})
	if err != nil {
		// After a lost connection the commit may have happened. The list of orphaned files knows, later.
		if _, missing := e.store.Get(ctx, id); document.Refused(missing, document.NotFound) &&
			!document.Refused(err, document.Unavailable) {
			report(ctx, e.log, "remove a refused file", e.maintenance.removeFile(ctx, id))
		}
	}
	return rec, err
}

// queueUp starts a run through the pipeline, for a new document or a failed one.
func (e *Engine) queueUp(tx *store.Tx, kind document.EventKind) error {
	now := store.Now()
	tx.Document = document.Document{
		ID: tx.ID, CollectionID: tx.CollectionID, Filename: tx.Filename, Size: tx.Size, SHA256: tx.SHA256, CreatedAt: tx.CreatedAt,
		Type: extract.TypeOf(tx.Filename), Status: document.Uploaded, Stage: document.Queued,
		Attempt: tx.Attempt + 1, UpdatedAt: now,
	}
	tx.Work = store.Work{Run: tx.Work.Run + 1, QueuedAt: now}
	tx.Waiting = true
	e.estimator.estimate(&tx.Record)
	if err := e.queue.Add(tx, extractJob{run: runOf(&tx.Record)}); err != nil {
		return err
	}
	others, err := tx.JoinQueue(kind)
	if err == nil && others >= e.config.MaxQueue {
		return &document.Refusal{Reason: document.QueueFull, RetryAfter: e.positions.nextVacancy(), Message: fmt.Sprintf(
			"The queue is full, with %d documents unfinished; send the file again shortly.", others)}
	}
	return err
}
