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
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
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

// A Change says what may read differently now. Any change but an answer's may alter the lists.
type Change struct {
	IDs    []string // documents
	Answer string   // an answer's id
	Feed   bool
	All    bool // everything, the feed included
}

// An Engine is safe for concurrent use. Errors meant for clients are of type *document.Refusal.
type Engine struct {
	config Config
	timing timing
	log    *slog.Logger
	store  *store.Store
	files  files.Store
	queue  atomic.Pointer[river.Client[*sql.Tx]] // nil while there are no workers

	model   modelSlot
	pause   pause
	running runningJobs
	line    line
	speeds  atomic.Pointer[speeds]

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
	e.line.moved = make(chan struct{}, 1)
	e.model.init(e.timing.modelGrace)

	backend, err := e.openBackend(ctx)
	if err != nil {
		return nil, err
	}
	if e.store, err = store.New(ctx, backend, e.changed); err != nil {
		return nil, err
	}
	if e.files, err = files.Open(ctx, c.BlobURL, c.DataDir); err != nil {
		e.store.Close()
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

func (e *Engine) openBackend(ctx context.Context) (store.Backend, error) {
	switch url := e.config.DatabaseURL; {
	case url == "":
		if e.config.Workers == 0 {
			e.log.Warn("with --workers 0 on SQLite, uploads stay queued; other replicas need --database-url")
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
		e.report(ctx, "recover", errors.Join(e.rescue(ctx, -time.Hour), e.removeOrphans(ctx, 0)))
	}
	if err := e.learn(ctx); err != nil {
		return err
	}
	if err := e.startWorkers(ctx); storeIsDown(err) {
		e.report(ctx, "start the workers yet", err)
		e.background.Go(func() {
			e.report(ctx, "start the workers", e.persist(ctx, func() error { return e.startWorkers(ctx) }))
		})
	} else if err != nil {
		return fmt.Errorf("starting the workers: %w", err)
	}
	e.background.Go(func() { e.loadModel(ctx) })
	e.background.Go(func() { e.followLine(ctx) })
	e.background.Go(func() { e.every(ctx, e.timing.heartbeat, "renew jobs", e.heartbeat) })
	e.background.Go(func() { e.every(ctx, e.timing.sweep, "tidy up", e.sweep) })
	return nil
}

// Close lets running jobs finish until ctx ends, and then interrupts them. Nothing is lost either way.
func (e *Engine) Close(ctx context.Context) error {
	var err error
	if queue := e.queue.Load(); queue != nil && queue.Stop(ctx) != nil {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		err = queue.StopAndCancel(last)
	}
	e.stop()
	e.background.Wait()
	return errors.Join(err, e.files.Close(), e.store.Close())
}

// Ready reports whether the database and the file store answer.
func (e *Engine) Ready(ctx context.Context) error {
	if err := e.store.Ping(ctx); err != nil {
		return err
	}
	return e.files.Ping(ctx)
}

func (e *Engine) changed(c store.Change) {
	change := Change{Answer: c.Answer, Feed: c.Feed || c.All, All: c.All}
	if c.Document != "" {
		change.IDs = []string{c.Document}
	}
	if c.Stopped {
		e.running.interrupt(c.Document)
	}
	if c.Document != "" || c.All {
		e.line.touch()
	}
	e.config.OnChange(change)
}
