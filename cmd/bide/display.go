package main

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/bide/bide"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

const (
	maxBars  = 16 // to fit a small terminal; the other files wait for a place
	barSteps = 1000

	lineDelay = 5 * time.Second
)

// A display shows the files of a command: bars on a terminal and lines elsewhere, then how each ended.
type display struct {
	total  int
	asJSON bool
	bars   *mpb.Progress // nil off a terminal
	all    *mpb.Bar

	mu                       sync.Mutex
	results, progress, count io.Writer
	shown                    int
	counts                   map[outcome]int
	undelivered              int // failed files that the service has not seen, or not judged
	troubledAt               time.Time
	writeErr                 error
}

// newDisplay takes the outcomes that are counted even if no file has them.
func newDisplay(cmd *cobra.Command, files int, asJSON bool, usual ...outcome) *display {
	stderr := cmd.ErrOrStderr()
	d := &display{
		total: files, asJSON: asJSON, counts: map[outcome]int{},
		results: cmd.OutOrStdout(), progress: stderr, count: countWriter(cmd, asJSON),
	}
	for _, o := range usual {
		d.counts[o] = 0
	}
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

// A row is one file of a display.
type row struct {
	*display
	task
	bar   *mpb.Bar // guarded by the display's mutex, as are line, due and ended
	line  string
	due   *time.Timer // until line is printed
	ended bool
	state atomic.Value // the string beside the bar
}

func (d *display) row(t task) *row { return &row{display: d, task: t} }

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
	case (doc.Stage == document.Queued || doc.QueuePosition > 0) && r.total > maxBars: // leave the room to those that move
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
