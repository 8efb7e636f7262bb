// Package ingest is the document service without its routes: it takes uploads, turns them into
// searchable passages with short queue jobs, and reports on the work.
//
// A document's path: upload.go stores the file and queues it; extract.go reads it a part at a time
// and saves the chunks; embed.go gives them vectors a batch at a time; and whichever job comes last
// publishes it, in lifecycle.go. Every step commits with the jobs that follow from it, and a job
// that runs twice does its work once.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/queue"
	"github.com/bide/bide/cmd/bide/internal/service/search"
	"github.com/bide/bide/cmd/bide/internal/service/store"
	"github.com/bide/bide/cmd/bide/internal/service/store/files"
	"github.com/bide/bide/cmd/bide/internal/service/store/postgres"
	"github.com/bide/bide/cmd/bide/internal/service/store/sqlite"
)

// The defaults of a [Config].
const (
	DefaultMaxUpload = 256 << 20
	DefaultMaxQueue  = 10_000
)

// A Config says where an engine keeps things and what it works with.
type Config struct {
	DataDir     string
	DatabaseURL string // PostgreSQL; "" for SQLite in DataDir
	BlobURL     string // a folder or an s3:// URL; "" for a folder in DataDir

	// Workers is how many files are read at once, and how many batches are embedded at once.
	// With 0 the work is left to other replicas.
	Workers   int
	MaxUpload int64 // bytes in one file
	MaxQueue  int   // unfinished documents

	Extractor Extractor
	// LoadEmbedder is called in the background, and again after an error. Until it succeeds, or if
	// it is nil, documents are processed for keywords; they are embedded afterwards.
	LoadEmbedder func(context.Context) (embed.Embedder, error)

	// OnChange is told what is out of date, whichever replica changed it. It hears of a change
	// before the call that made it returns. It must not block, and may be called before Open returns.
	OnChange func(Change)
	Logger   *slog.Logger

	timing *timing // nil but in tests
}

// An Extractor reads files, as [extract.Extractor] does.
type Extractor interface {
	Extract(context.Context, extract.Request) (extract.Result, error)
}

// A Change says what may read differently now.
type Change struct {
	IDs         []string // documents, and so the lists
	Deleted     bool     // some documents are gone, and so are the answers that cite them
	Collections bool
	Answer      string // an answer's id
	Feed        bool
	All         bool // everything, the feed included
}

// An Engine is safe for concurrent use. Errors meant for clients are of type *document.Refusal.
type Engine struct {
	config Config
	timing timing
	log    *slog.Logger
	store  *store.Store
	files  files.Store
	queue  *queue.Queue

	model       *modelSlot
	searcher    *search.Searcher
	estimator   *estimator
	positions   *positions
	pipeline    *pipeline
	maintenance *maintenance

	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open opens the stores and starts the workers. They run until [Engine.Close], whatever becomes of ctx.
func Open(ctx context.Context, c Config) (*Engine, error) {
	c.MaxUpload = cmp.Or(c.MaxUpload, DefaultMaxUpload)
	c.MaxQueue = cmp.Or(c.MaxQueue, DefaultMaxQueue)
	if c.OnChange == nil {
		c.OnChange = func(Change) {}
	}
	e := &Engine{config: c, timing: *cmp.Or(c.timing, &defaultTiming), log: cmp.Or(c.Logger, slog.Default())}
	if err := e.assemble(ctx); err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	e.stop = stop
	if err := e.start(life); err != nil {
		e.Close(ctx)
		return nil, err
	}
	return e, nil
}

// assemble opens the stores and makes the engine's parts.
func (e *Engine) assemble(ctx context.Context) error {
	backend, err := e.openBackend(ctx)
	if err != nil {
		return err
	}
	e.queue, err = queue.New(backend, queue.Config{Backoff: e.timing.backoff, Poll: e.timing.poll, Logger: e.log})
	if err != nil {
		backend.Close()
		return err
	}
	stale := newSignal()
	if e.store, err = store.New(ctx, backend, func(c store.Change) { e.changed(c, stale) }); err != nil {
		return err
	}
	e.searcher = search.New(e.store, e.log)
	if e.files, err = files.Open(ctx, e.config.BlobURL, e.config.DataDir); err != nil {
		e.store.Close()
		return err
	}
	e.model = newModelSlot(e.timing.modelGrace)
	e.estimator = &estimator{store: e.store}
	e.positions = &positions{store: e.store, estimator: e.estimator, stale: stale}
	e.pipeline = &pipeline{store: e.store, files: e.files, queue: e.queue, extractor: e.config.Extractor,
		estimator: e.estimator, model: e.model, workers: e.config.Workers, timing: e.timing, log: e.log}
	e.pipeline.register()
	e.maintenance = &maintenance{store: e.store, files: e.files, queue: e.queue, pipeline: e.pipeline,
		deleted: newSignal(), timing: e.timing, log: e.log}
	return nil
}

func (e *Engine) openBackend(ctx context.Context) (store.Backend, error) {
	switch url := e.config.DatabaseURL; {
	case url == "":
		if e.config.Workers == 0 {
			e.log.Warn("with --workers 0 on SQLite, uploads stay queued; other replicas need --database-url")
		}
		if dir := e.config.DataDir; sqlite.IsNew(dir) && files.AnyIn(dir) {
			return nil, fmt.Errorf("%[1]s holds uploaded files, but its database %[2]s is empty or missing: restore "+
				"%[2]s from a backup, give the --database-url that these files belong to, or move the folder "+
				"\"files\" away to start afresh", dir, sqlite.Filename)
		}
		return sqlite.Open(ctx, e.config.DataDir)
	case strings.HasPrefix(url, "postgres://"), strings.HasPrefix(url, "postgresql://"):
		if e.config.BlobURL == "" {
			e.log.Warn("files are kept in the data folder; with several replicas, set --blob-url to a place they share")
		}
		return postgres.Open(ctx, url, e.log)
	default:
		return nil, errors.New("the database URL must start with postgres://; leave it out to use SQLite")
	}
}

func (e *Engine) start(ctx context.Context) error {
	if alone := e.config.DatabaseURL == ""; alone {
		// We hold the folder's lock, so whatever was under way belongs to a process that has ended.
		// A failure here must not keep a server with a full disk from starting.
		report(ctx, e.log, "recover", e.maintenance.recover(ctx))
	}
	if _, err := e.estimator.learn(ctx); err != nil {
		return err
	}
	if err := e.queue.Start(ctx); storeIsDown(err) {
		report(ctx, e.log, "start the workers yet", err)
		e.background.Go(func() {
			report(ctx, e.log, "start the workers", e.pipeline.persist(ctx, func() error { return e.queue.Start(ctx) }))
		})
	} else if err != nil {
		return fmt.Errorf("starting the workers: %w", err)
	}
	e.background.Go(func() { e.pipeline.loadModel(ctx, e.config.LoadEmbedder) })
	e.background.Go(func() { e.maintenance.run(ctx) })
	e.background.Go(func() { report(ctx, e.log, "verify the database", e.store.Verify(ctx)) })
	e.background.Go(func() {
		e.positions.follow(ctx, e.timing.backoff, func(moved []string) { e.config.OnChange(Change{IDs: moved}) })
	})
	return nil
}

// Close lets running jobs finish until ctx ends, and then interrupts them. Nothing is lost either way.
func (e *Engine) Close(ctx context.Context) error {
	last := context.WithoutCancel(ctx)
	report(last, e.log, "put back the running jobs, which will be rescued", e.queue.Stop(ctx))
	e.stop()
	e.background.Wait()
	if e.config.DatabaseURL == "" {
		e.maintenance.finish(last)
	}
	return errors.Join(e.files.Close(), e.store.Close())
}

// Ready reports whether the database is sound, and it and the file store answer.
func (e *Engine) Ready(ctx context.Context) error {
	if err := e.store.Ping(ctx); err != nil {
		return err
	}
	return e.files.Ping(ctx)
}

func (e *Engine) changed(c store.Change, stalePositions signal) {
	e.queue.Changed(c)
	if len(c.Documents) > 0 || c.All {
		stalePositions.raise()
	}
	e.config.OnChange(Change{IDs: c.Documents, Deleted: c.Deleted, Collections: c.Collections || c.Feed,
		Answer: c.Answer, Feed: c.Feed || c.All, All: c.All})
}
