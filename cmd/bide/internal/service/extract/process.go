package extract

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unique"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// An order is what a parent writes to a child's standard input, as JSON.
type order struct {
	Request
	CacheDir     string
	OCRLanguages string
	Limits       Limits
	Scratch      string // a folder that the child may make, and that does not outlive it
	WarmOnly     bool
}

// A report is what a child writes to its standard output: any number that carry progress or blocks,
// then one with a Result, a Failure or an Error.
type report struct {
	Done, Total int              `json:",omitempty"`
	Blocks      []document.Block `json:",omitempty"`
	Loading     bool             `json:",omitempty"` // the PDF engine, which is not the file's doing

	Result  *Result           `json:",omitempty"`
	Failure *document.Failure `json:",omitempty"`
	Error   string            `json:",omitempty"`
}

// loadingTime is how long a child may take to start, or to compile the PDF engine.
const loadingTime = 10 * time.Minute

// A process is a child as its parent sees it.
type process struct {
	cmd     *exec.Cmd
	orders  *json.Encoder
	reports *json.Decoder
	pipe    io.Closer // under reports
	stderr  headWriter
	scratch string
	exited  chan struct{}
	expiry  *time.Timer // while it is in a pool
}

func startProcess(program string) (*process, error) {
	if os.Getenv(childVariable) != "" {
		return nil, errors.New("extract: main must call RunChild first")
	}
	self, err := executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(cmp.Or(program, self)), exited: make(chan struct{})}
	p.scratch = filepath.Join(os.TempDir(), "bide-"+rand.Text())
	p.cmd.Args = []string{filepath.Base(os.Args[0]) + "-extract"}
	p.cmd.Env = append(os.Environ(), childVariable+"=1")
	p.cmd.Stderr = &p.stderr
	isolate(p.cmd)
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Unlike the command's own pipe, this one gives all that the child wrote before it exited.
	reports, stdout := io.Pipe()
	p.cmd.Stdout = stdout
	p.orders, p.reports, p.pipe = json.NewEncoder(stdin), json.NewDecoder(reports), reports

	started := make(chan error)
	go func() {
		// Linux signals a child when the thread that started it ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		if started <- err; err == nil {
			_ = p.cmd.Wait()        // ProcessState has the outcome
			killTree(p.cmd.Process) // any programs that it left
			os.RemoveAll(p.scratch)
			close(p.exited)
			stdout.Close()
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting a process to read the file: %w", err)
	}
	return p, nil
}

var errOverdue = errors.New("overdue")

// do has the child carry out one order. Unless the child sees it through, do kills the child.
func (p *process) do(ctx context.Context, o order) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	overdue := time.AfterFunc(loadingTime, func() { cancel(errOverdue) })
	defer overdue.Stop()
	spare := context.AfterFunc(ctx, p.kill)

	o.Scratch = p.scratch
	last, err := p.exchange(o, overdue)
	if !spare() || err != nil {
		p.kill()
	}
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errOverdue):
		return Result{}, tooLarge("Reading the file made no progress for %v, which is the limit.", o.Limits.Time)
	case err != nil && ctx.Err() != nil:
		return Result{}, ctx.Err()
	case err != nil && p.cmd.ProcessState.ExitCode() == exitOutOfMemory:
		return Result{}, outOfMemory(o.Limits)
	case err != nil && p.cmd.ProcessState.ExitCode() == exitProgramOutOfMemory:
		return Result{}, tooLarge("Tesseract or LibreOffice takes more than the limit of %s of memory for the file.",
			size(programShare*o.Limits.Memory))
	case err != nil:
		reason, _, _ := strings.Cut(string(p.stderr), "\n")
		return Result{}, fmt.Errorf("the process reading the file died (%v) %s", p.cmd.ProcessState, reason)
	case last.Failure != nil:
		return Result{}, last.Failure
	case last.Result == nil:
		return Result{}, errors.New(last.Error)
	}
	return *last.Result, nil
}

// exchange sends an order and returns the last report, with all the blocks in its Result.
func (p *process) exchange(o order, overdue *time.Timer) (report, error) {
	if err := p.orders.Encode(o); err != nil {
		return report{}, err
	}
	var blocks []document.Block
	for {
		var r report
		if err := p.reports.Decode(&r); err != nil {
			return report{}, err
		}
		if r.Loading {
			overdue.Reset(loadingTime)
		} else {
			overdue.Reset(o.Limits.Time)
		}
		for _, b := range r.Blocks {
			b.Columns = unique.Make(b.Columns).Value() // one copy a table, not one a row
			blocks = append(blocks, b)
		}
		switch {
		case r.Result != nil:
			r.Result.Blocks = blocks
			return r, nil
		case r.Failure != nil || r.Error != "":
			return r, nil
		case r.Total > 0 && o.Progress != nil:
			o.Progress(r.Done, r.Total)
		}
	}
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// kill ends the child and the programs that it started, and waits for it.
func (p *process) kill() {
	if p.alive() {
		killTree(p.cmd.Process)
	}
	p.pipe.Close()
	<-p.exited
}

// A headWriter keeps the start of what is written to it, which is where a crash names its cause.
type headWriter []byte

func (w *headWriter) Write(b []byte) (int, error) {
	*w = append(*w, b[:min(len(b), 1024-len(*w))]...)
	return len(b), nil
}
