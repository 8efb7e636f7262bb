package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/bide/bide"
)

const (
	boardBars     = 16 // fit a small terminal; other waits get a bar when one is free
	boardBarWidth = 20
	boardBarSteps = 1000
	boardNameTail = 24 // the end of a URL tells it from its neighbours
)

type waitEnding struct {
	code int
	word string
}

// waitEndings names each exit code of one wait among many, the gravest first.
var waitEndings = []waitEnding{
	{exitFailed, "failed"}, {exitUsage, "unclear"}, {exitGaveUp, "gave up"},
	{exitTimedOut, "timed out"}, {exitInterrupted, "interrupted"}, {exitDone, "done"},
}

// A board shows waits as they go, with bars on a terminal and lines elsewhere, and how each ends.
type board struct {
	ctx   context.Context // ends at a signal, and not at --timeout: the last answers are still wanted then
	flags *pollFlags
	total int
	bars  *mpb.Progress // nil off a terminal, and with -q

	mu             sync.Mutex
	stdout, stderr io.Writer
	shown          int
	ended          map[int]int // by exit code
	last           sighting    // of the last wait to end
	lastErr        error
	writeErr       error
}

func newBoard(ctx context.Context, cmd *cobra.Command, flags *pollFlags, total int) *board {
	b := &board{ctx: cmd.Context(), flags: flags, total: total, stdout: cmd.OutOrStdout(), ended: map[int]int{}}
	b.stderr = &impatientWriter{ctx: ctx, w: cmd.ErrOrStderr()}
	if isTerminal(cmd.ErrOrStderr()) && !flags.quiet {
		b.bars = mpb.New(mpb.WithOutput(cmd.ErrOrStderr()))
		b.stderr = b.bars
	}
	return b
}

// finish prints the answer of a lone wait, and returns the ending of the whole.
func (b *board) finish() error {
	if b.bars != nil {
		b.bars.Wait()
	}
	if b.total == 1 {
		b.writeErr = unlessBlocked(b.ctx, func() error { return b.flags.print(b.stdout, b.last.body) })
		return cmp.Or(b.lastErr, bide.Permanent(b.writeErr))
	}
	var counts []string
	code := exitDone
	for _, e := range waitEndings {
		if n := b.ended[e.code]; n > 0 {
			counts, code = append(counts, fmt.Sprint(n, " ", e.word)), cmp.Or(code, e.code)
		}
	}
	if code == exitDone {
		return bide.Permanent(b.writeErr)
	}
	return exitError{code, fmt.Sprintf("of %d waits, %s", b.total, strings.Join(counts, ", "))}
}

// A boardLine is one wait on a board.
type boardLine struct {
	*board
	name   string
	prefix string // of its messages
	said   string
	bar    *mpb.Bar
	label  atomic.Pointer[barLabel]
}

type barLabel struct {
	state string
	share float64
	end   time.Time
}

func (l barLabel) String() string {
	text := l.state
	if l.share > 0 {
		text += fmt.Sprintf(", %d%%", int(100*l.share+1e-9)) // rounded down, so that 100% is true
	}
	if left := time.Until(l.end).Round(time.Second); left > 0 {
		text += fmt.Sprintf(", %v left", left)
	}
	return text
}

func (b *board) add(url string) *boardLine {
	l := &boardLine{board: b, name: oneLine(maskURL(url))}
	if b.total > 1 {
		l.prefix = l.name + ": "
	}
	return l
}

// warn prints a line that -q does not silence.
func (l *boardLine) warn(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(l.stderr, l.prefix+text)
}

func (l *boardLine) note(text string) {
	if text != "" && !l.flags.quiet {
		l.warn(oneLine(text))
	}
}

// show tells the state of a wait that goes on. The share done and the time left are zero if unknown.
func (l *boardLine) show(state string, share float64, left time.Duration) {
	label := barLabel{state: oneLine(state), share: share}
	said := label.String()
	label.end = time.Now().Add(left)
	if l.bars != nil {
		l.draw(label)
	} else if said != l.said {
		l.note(label.String())
	}
	l.said = said
}

func (l *boardLine) draw(label barLabel) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.label.Store(&label)
	if l.bar == nil && l.shown < boardBars {
		l.shown++
		style := mpb.BarStyle().Build()
		fill := mpb.BarFillerFunc(func(w io.Writer, s decor.Statistics) error {
			if l.label.Load().share == 0 { // an empty bar would promise progress that may never be told
				return nil
			}
			return style.Fill(w, s)
		})
		prefix := []rune(l.prefix)
		l.bar, _ = l.bars.Add(boardBarSteps, fill, mpb.BarWidth(boardBarWidth), // it fails only after finish
			mpb.PrependDecorators(decor.Name(string(prefix[max(len(prefix)-boardNameTail, 0):]))),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
				return strings.TrimPrefix(l.label.Load().String(), stillRunning)
			})))
	}
	if l.bar != nil {
		l.bar.SetCurrent(min(int64(label.share*boardBarSteps), boardBarSteps-1)) // a full bar takes no more updates
	}
}

func (l *boardLine) end(seen sighting, err error) {
	if err == nil && l.total == 1 {
		l.note("done: " + seen.reason)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bar != nil {
		l.bar.Abort(true)
		l.shown--
	}
	code := exitCode(l.ctx, err)
	l.ended[code]++
	l.last, l.lastErr = seen, err
	if l.total > 1 && l.writeErr == nil {
		l.writeErr = unlessBlocked(l.ctx, func() error { return l.printEnding(code, seen, err) })
	}
}

func (l *boardLine) printEnding(code int, seen sighting, err error) error {
	out := l.stdout
	if l.bars != nil && isTerminal(out) {
		out = l.bars // which prints above the bars
	}
	word := waitEndings[slices.IndexFunc(waitEndings, func(e waitEnding) bool { return e.code == code })].word
	if err != nil {
		seen.reason = err.Error()
	}
	if !l.flags.json {
		_, err := fmt.Fprintf(out, "%-9s  %s: %s\n", word, l.name, oneLine(seen.reason))
		return err
	}
	var body any
	if json.Valid(seen.body) {
		body = json.RawMessage(seen.body)
	} else if len(seen.body) > 0 {
		body = string(seen.body)
	}
	return printJSON(out, struct {
		URL     string `json:"url"`
		Outcome string `json:"outcome"`
		Code    int    `json:"code"`
		Reason  string `json:"reason"`
		Answer  any    `json:"answer"`
	}{l.name, word, code, seen.reason, body})
}
