package extract

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// A pdfEngine is PDFium, compiled from WebAssembly. It sees no files, and each document gets an
// instance of its own, so one document cannot affect another.
type pdfEngine struct {
	instances pdfium.Pool
	next      pdfium.Pdfium // made while the child was idle
}

func (e *pdfEngine) load(o order) error {
	if e.instances != nil {
		return nil
	}
	const wasmPage, wasmPages = 64 << 10, 1 << 16
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(uint32(min(o.Limits.Memory/wasmPage, wasmPages)))

	// With nowhere to keep a cache the engine still works, but every child compiles it.
	// The lock has one child compile while the others wait for its result.
	lock := flock.New(filepath.Join(o.CacheDir, "lock"))
	if os.MkdirAll(o.CacheDir, 0o700) == nil && lock.Lock() == nil {
		defer lock.Close()
		if cache, err := wazero.NewCompilationCacheWithDir(o.CacheDir); err == nil {
			config = config.WithCompilationCache(cache)
		}
	}
	instances, err := webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4)),
		MaxTotal:      1,
		RuntimeConfig: config,
		FSConfig:      wazero.NewFSConfig(), // the default is the host's whole file system
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	if err != nil {
		return fmt.Errorf("loading the PDF engine (if its cache in %s is damaged, delete it): %w",
			o.CacheDir, err)
	}
	e.instances = instances
	return nil
}

// prepare makes the next instance ahead of need, if the engine is loaded.
func (e *pdfEngine) prepare() {
	if e.instances != nil && e.next == nil {
		e.next, _ = e.instance() // an error will come up again when the instance is needed
	}
}

// instance returns a fresh instance, which the caller closes.
func (e *pdfEngine) instance() (pdfium.Pdfium, error) {
	if next := e.next; next != nil {
		e.next = nil
		return next, nil
	}
	runtime.GC() // so that it takes the place of the last one
	return e.instances.GetInstanceWithContext(context.Background())
}
