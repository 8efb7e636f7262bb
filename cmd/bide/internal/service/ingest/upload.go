package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/uuid"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// abandoned is how long after its last write an upload that never became a document is removed.
const abandoned = time.Hour

// An Upload is a file that has been received and is not a document yet.
type Upload struct {
	filename, spooled, sha256 string
	size                      int64
}

// Spool writes a file to disk, to be given to [Engine.Commit] once its collection is known.
func (e *Engine) Spool(filename string, r io.Reader) (*Upload, error) {
	file, err := e.files.Spool()
	if err != nil {
		return nil, err
	}
	up := &Upload{filename: filename, spooled: file.Name()}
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
		os.Remove(up.spooled)
	}
}

// Commit makes the upload a document of the collection ("" for the default), and returns once that
// would survive a power cut. At a known path it is the next version. If its bytes are there already,
// or with no path anywhere in the collection, it returns their document instead, and runs that again
// if it had failed.
func (e *Engine) Commit(ctx context.Context, up *Upload, collection, path string) (document.Document, error) {
	a := arrival{size: up.size, File: store.File{Collection: cmp.Or(collection, document.DefaultCollection),
		SHA256: up.sha256, Path: path, Filename: up.filename}}
	for {
		_, err := e.store.Twin(ctx, a.File)
		if document.Refused(err, document.NotFound) {
			a.id, err = e.storeFile(ctx, up)
		}
		if err != nil {
			return document.Document{}, err
		}
		rec, err := e.store.Place(ctx, a.Collection, func(tx *store.Tx) (*store.Tx, error) { return e.place(tx, &a) })
		switch {
		case errors.Is(err, errNoFile):
			continue
		case a.id == "" && err == nil:
			err = e.replaceLostFile(ctx, rec.ID, up)
		case a.id != "" && (err != nil || rec.ID != a.id):
			e.dropUnused(ctx, a.id, err)
		}
		rec.Duplicate = a.duplicate
		return e.show(ctx, rec, err)
	}
}

// An arrival is an upload on its way into a collection.
type arrival struct {
	store.File
	size      int64
	id        string // of its file, once that is stored
	duplicate bool
}

// errNoFile says that an upload's twin has just been deleted, so its file must be stored after all.
var errNoFile = errors.New("the file is not stored")

// place returns the document that an upload becomes, or has been all along.
func (e *Engine) place(tx *store.Tx, a *arrival) (*store.Tx, error) {
	listed, err := tx.LockPath(a.Collection, a.Path)
	if err != nil {
		return nil, err
	}
	twin, err := tx.Twin(a.File)
	if document.Refused(err, document.NotFound) {
		return e.insert(tx, a, listed)
	} else if err != nil {
		return nil, err
	}
	doc, err := tx.Lock(twin.ID)
	if err != nil {
		return nil, err
	}
	a.duplicate = doc.ReplacedAt == nil
	switch {
	case a.Path == "":
	case doc.Path == "":
		err = e.move([]*store.Tx{doc}, a.Path, a.Filename)
	default:
		err = e.restore(doc, listed)
	}
	if err != nil || doc.Status != document.Failed || doc.ReplacedAt != nil {
		return doc, err
	}
	if doc.Path == a.Path {
		doc.Filename = a.Filename // a better name may be the cure
	}
	return doc, e.queueUp(doc, document.EventRetried)
}

func (e *Engine) insert(tx *store.Tx, a *arrival, listed []*store.Tx) (*store.Tx, error) {
	if a.id == "" {
		return nil, errNoFile
	}
	doc, err := tx.Insert(a.id, a.Collection, a.SHA256, a.size)
	if err != nil {
		return nil, err
	}
	doc.Filename, doc.Path = a.Filename, a.Path
	if a.Path != "" {
		last, err := tx.LastVersion(a.Collection, a.Path)
		if err != nil {
			return nil, err
		}
		doc.Version = last + 1
	}
	return doc, e.queueLatest(doc, listed, document.EventAdded)
}

// storeFile comes before the document, so that no document is ever without its file.
func (e *Engine) storeFile(ctx context.Context, up *Upload) (id string, err error) {
	id = uuid.NewString()
	if err := e.store.AddOrphan(ctx, id, time.Now().Add(abandoned)); err != nil {
		return "", err
	}
	if err := e.files.Put(ctx, id, up.spooled); err != nil {
		return "", err
	}
	return id, nil
}

// dropUnused removes a stored file whose upload was refused with the given error, or had a twin.
func (e *Engine) dropUnused(ctx context.Context, id string, refusal error) {
	// After a lost connection the commit may have happened. The list of orphaned files knows, later.
	if _, err := e.store.Get(ctx, id); document.Refused(err, document.NotFound) &&
		!document.Refused(refusal, document.Unavailable) {
		report(ctx, e.log, "remove an unused file", e.maintenance.removeFiles(ctx, id))
	}
}

// replaceLostFile stores an upload as the file of its twin, if that has lost its own.
func (e *Engine) replaceLostFile(ctx context.Context, id string, up *Upload) error {
	file, err := e.files.Open(ctx, id)
	if err == nil {
		return file.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := e.files.Put(ctx, id, up.spooled); err != nil {
		return err
	}
	e.dropUnused(ctx, id, nil) // it may have been missing because the document was being deleted
	return nil
}
