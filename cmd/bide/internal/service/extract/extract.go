// Package extract reads the text of documents.
//
// Every file is read in a child process of the same binary (see [RunChild]), so a file that crashes a
// parser, loops or eats memory costs one child and nothing else. Children are kept for the next file.
package extract

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// An Extractor reads documents. The zero value is ready, and it is safe for concurrent use.
type Extractor struct {
	// CacheDir keeps the compiled PDF engine, which takes seconds to build. The default is under
	// [os.UserCacheDir].
	CacheDir string

	// OCRLanguages names the languages of scans as tesseract does, such as "eng+deu". The default
	// is English.
	OCRLanguages string

	Limits Limits

	// Program is what children run: one that calls [RunChild]. The default is this very binary.
	Program string

	// Children that read PDFs are kept apart, because only they pay for loading the engine.
	pdfReaders, otherReaders pool
}

// A Request names a file to read.
type Request struct {
	Path     string // where the bytes are
	Filename string // the name that the user gave it; only a hint at the format

	// FirstPage is 0 or an earlier [Result]'s NextPage.
	FirstPage int

	// Budget, if not 0, makes a PDF stop at the first page boundary after that long.
	Budget time.Duration

	// Progress, if not nil, is told how many of the file's pages have been read.
	Progress func(done, total int) `json:"-"`
}

// A Result is the text of a file, or of a run of its pages.
type Result struct {
	Type     string // the format, going by content, as its usual extension
	Pages    int    // in the whole file; 0 where the format has none
	NextPage int    // where to go on; 0 when the file is finished
	Blocks   []document.Block
	Skipped  []int    // pages that are pictures, with OCR missing or at a loss; for [Verdict]
	Gaps     Gaps     // likewise
	Warnings []string // of gaps that are on no page
}

// Extract reads a file. An error that is a *[document.Failure] ends the document; any other, such as
// a child that died, is worth another try. A file with no text is no error here: see [Verdict].
func (e *Extractor) Extract(ctx context.Context, req Request) (Result, error) {
	readers := &e.otherReaders
	if TypeOf(req.Filename) == "pdf" {
		readers = &e.pdfReaders
	}
	return readers.do(ctx, e.Program, e.order(req))
}

// Warm starts a child and loads the PDF engine into it, so that the first PDF waits for neither.
func (e *Extractor) Warm(ctx context.Context) error {
	o := e.order(Request{})
	o.WarmOnly = true
	_, err := e.pdfReaders.do(ctx, e.Program, o)
	return err
}

// Close ends the idle children. They also end when this process does.
func (e *Extractor) Close() {
	e.pdfReaders.close()
	e.otherReaders.close()
}

func (e *Extractor) order(req Request) order {
	o := order{Request: req, CacheDir: e.CacheDir, OCRLanguages: e.OCRLanguages, Limits: e.Limits.orDefault()}
	if o.CacheDir == "" {
		if dir, err := os.UserCacheDir(); err == nil {
			o.CacheDir = filepath.Join(dir, "bide", "pdfium")
		}
	}
	return o
}
