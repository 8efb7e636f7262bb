package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const (
	maxBars  = 16 // to fit a small terminal; the other files wait for a place
	barSteps = 1000

	lineDelay = 5 * time.Second
)

// A display shows the files of an upload: bars on a terminal and lines elsewhere, then how each ended.
type display struct {
	total  int
	asJSON bool
	bars   *mpb.Progress // nil off a terminal
	all    *mpb.Bar

	mu                                 sync.Mutex
	results, progress                  io.Writer
	shown                              int
	done, accepted, duplicates, failed int
	troubledAt                         time.Time
	writeErr                           error
}

func newDisplay(stdout, stderr io.Writer, files int, asJSON bool) *display {
	d := &display{total: files, asJSON: asJSON, results: stdout, progress: stderr}
	if isTerminal(stderr) {
		d.bars = mpb.New(mpb.WithOutput(stderr), mpb.WithWidth(30))
		d.all = d.bars.New(int64(files), mpb.NopStyle(), mpb.BarPriority(math.MaxInt32), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.CountersNoUnit("%d of %d files ended")))
	}
	return d
}

// refresh is how often progress is worth asking for.
func (d *display) refresh() time.Duration {
	if d.bars != nil {
		return time.Second
	}
	return 2 * time.Second
}

// above returns w, or if it shares the terminal with the bars, a writer that prints above them.
func (d *display) above(w io.Writer) io.Writer {
	if d.bars != nil && isTerminal(w) {
		return d.bars
	}
	return w
}

func (d *display) trouble(a bide.Attempt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if a.Err != nil && a.Wait > 0 && time.Since(d.troubledAt) > 5*time.Second {
		d.troubledAt = time.Now()
		fmt.Fprintf(d.above(d.progress), "trying again in %v: %s\n",
			a.Wait.Round(100*time.Millisecond), oneLine(a.Err.Error()))
	}
}

// finish prints the closing count, and returns ending or, failing that, whether any file failed.
func (d *display) finish(ending error) error {
	if d.bars != nil {
		d.all.Abort(true)
		d.bars.Wait()
	}
	count := fmt.Sprintf("%d done, %d duplicate, %d failed", d.done, d.duplicates, d.failed)
	if d.accepted > 0 {
		count = fmt.Sprintf("%d accepted, %s", d.accepted, count)
	}
	if left := d.total - d.done - d.accepted - d.duplicates - d.failed; left > 0 {
		count += fmt.Sprintf(", %d unfinished; run this again to go on", left)
	}
	if d.asJSON {
		fmt.Fprintln(d.progress, count)
	} else {
		fmt.Fprintln(d.results, count)
	}
	switch {
	case ending != nil:
		return ending
	case d.failed > 0:
		return fmt.Errorf("%d of %s failed", d.failed, plural(d.total, "file"))
	default:
		return d.writeErr
	}
}

// A row is one file of a display.
type row struct {
	*display
	path  string
	bar   *mpb.Bar // guarded by the display's mutex, as are line, due and ended
	line  string
	due   *time.Timer // until line is printed
	ended bool
	state atomic.Value // the string beside the bar
}

func (d *display) row(path string) *row { return &row{display: d, path: path} }

// sending passes a file's content through, showing how much has gone.
func (r *row) sending(content io.Reader, size int64) io.Reader {
	if r.bars == nil {
		return content
	}
	var sent int64
	return io.TeeReader(content, writerFunc(func(p []byte) (int, error) {
		sent += int64(len(p))
		r.show("uploading", float64(sent)/float64(size))
		return len(p), nil
	}))
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (r *row) working(doc document.Document) {
	switch state := oneLine(string(doc.Stage)); {
	case doc.Status.Ended():
	case doc.WaitingOn != "":
		r.show(state+", waiting for "+oneLine(doc.WaitingOn), doc.Progress)
	case doc.Stage == document.Queued && r.total > maxBars: // leave the room to those that move
		r.hide()
	case doc.Stage == document.Queued && r.bars != nil:
		r.show(fmt.Sprintf("queued, place %d", doc.QueuePosition), 0)
	case doc.ExpectedAt != nil && time.Until(*doc.ExpectedAt) >= time.Second:
		r.show(fmt.Sprintf("%s, %v left", state, time.Until(*doc.ExpectedAt).Round(time.Second)), doc.Progress)
	default:
		r.show(state, doc.Progress)
	}
}

func (r *row) show(state string, share float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bars == nil {
		r.say(fmt.Sprintf("%s: %.0f%%, %s", oneLine(r.path), 100*share, state))
		return
	}
	r.state.Store(state)
	if r.bar == nil && r.shown < maxBars && !r.ended {
		r.shown++
		r.bar = r.bars.AddBar(barSteps,
			mpb.PrependDecorators(decor.Name(fmt.Sprintf("%.22s", oneLine(filepath.Base(r.path))), decor.WCSyncSpaceR)),
			mpb.AppendDecorators(
				decor.Percentage(decor.WC{W: 5}),
				decor.Any(func(decor.Statistics) string { return " " + r.state.Load().(string) }),
			))
	}
	if r.bar != nil {
		r.bar.SetCurrent(min(int64(share*barSteps), barSteps-1)) // a full bar would take no more updates
	}
}

// say prints the latest line of progress after a delay, so that a quick file prints none and a slow one
// few. The caller holds the mutex.
func (r *row) say(line string) {
	if line == r.line {
		return
	}
	if r.line = line; r.due != nil {
		return
	}
	r.due = time.AfterFunc(lineDelay, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.due = nil; !r.ended {
			fmt.Fprintln(r.progress, r.line)
		}
	})
}

func (r *row) hide() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bar != nil {
		r.bar.Abort(true)
		r.bar = nil
		r.shown--
	}
}

// leave removes the row for good, though the transport may still be reading its file.
func (r *row) leave() {
	r.mu.Lock()
	r.ended = true
	r.mu.Unlock()
	r.hide()
}

// end reports how the file ended: as doc says, unless err kept it from becoming a document.
func (r *row) end(doc document.Document, err error) {
	r.leave()
	if err != nil {
		doc.Filename, doc.Status, doc.ErrorMessage = filepath.Base(r.path), document.Failed, err.Error()
		if p, ok := errors.AsType[*bidehttp.Problem](err); ok {
			doc.ErrorCode, doc.ErrorMessage = document.Code(p.Code), remote.Explain(p)
		}
		doc.Warnings = []string{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	word, count, detail := "done", &r.done, plural(doc.ChunkCount, "passage")
	if doc.PageCount > 0 {
		detail = plural(doc.PageCount, "page") + ", " + detail
	}
	switch {
	case doc.Status == document.Failed:
		word, count, detail = "failed", &r.failed, strings.TrimPrefix(string(doc.ErrorCode)+": "+doc.ErrorMessage, ": ")
	case doc.Duplicate:
		word, count, detail = "duplicate", &r.duplicates, "already there as "+doc.Filename
	case !doc.Status.Ended():
		word, count, detail = "accepted", &r.accepted, "id "+doc.ID
	}
	*count++
	if r.all != nil {
		r.all.Increment()
	}

	if r.asJSON {
		r.writeErr = errors.Join(r.writeErr, printJSON(r.above(r.results), struct {
			Path string `json:"path"`
			document.Document
		}{r.path, doc}))
		return
	}
	lines := fmt.Appendf(nil, "%-9s  %s: %s\n", word, oneLine(r.path), oneLine(detail))
	for _, warning := range doc.Warnings {
		lines = fmt.Appendf(lines, "%-9s  warning: %s\n", "", oneLine(warning))
	}
	fmt.Fprintf(r.above(r.results), "%s", lines)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
