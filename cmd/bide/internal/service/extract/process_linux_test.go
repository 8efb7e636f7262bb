package extract

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
	"github.com/bide/bide/internal/testkit"
)

// stuckOCR puts on PATH a tesseract that never ends. The function returned waits until it runs, and
// gives a pipe that stays open for as long as it lives.
func stuckOCR(t *testing.T) (started func() io.Reader) {
	return fakeOCR(t, "exec sleep 600")
}

// fakeOCR is stuckOCR for a tesseract that runs a script.
func fakeOCR(t *testing.T, commands string) (started func() io.Reader) {
	testkit.Program(t, "sleep")
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	script := fmt.Sprintf("#!/bin/sh\nexec 3>%q\n%s\n", pipe, commands)
	if err := errors.Join(
		syscall.Mkfifo(pipe, 0o600), os.WriteFile(filepath.Join(dir, "tesseract"), []byte(script), 0o700),
	); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func() io.Reader {
		f, err := os.Open(pipe)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { f.Close() })
		return f
	}
}

// awaitEnd hangs, and so fails the test, if the program behind the pipe lives on.
func awaitEnd(t *testing.T, pipe io.Reader) {
	if _, err := io.ReadAll(pipe); err != nil {
		t.Fatal(err)
	}
}

func TestCancelEndsTheChildAndItsPrograms(t *testing.T) {
	started, e := stuckOCR(t), own(t, &Extractor{})
	ctx, cancel := context.WithCancel(t.Context())
	req, ended := upload(t, "a.png", picture(t, "x")), make(chan error)
	go func() {
		_, err := e.Extract(ctx, req)
		ended <- err
	}()
	program := started()
	wantOutline(t, mustRead(t, e, upload(t, "a.txt", "not held up")), "not held up")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want it canceled", err)
	}
	awaitEnd(t, program)
}

func TestChildrenDieWithTheirParent(t *testing.T) {
	const variable = "BIDE_TEST_PICTURE"
	if path := os.Getenv(variable); path != "" {
		mustRead(t, &shared, Request{Path: path})
	}
	started := stuckOCR(t)
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), variable+"="+upload(t, "a.png", picture(t, "x")).Path)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	program := started()
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	awaitEnd(t, program)
}

func TestAGreedyProgramIsEndedWithAllThatItStarted(t *testing.T) {
	testkit.Program(t, "dd")
	// A process that it starts fills a buffer of 150 MB, then waits to pass it on.
	started := fakeOCR(t, "trap '' TERM; dd if=/dev/zero bs=150M count=1 | sleep 600")
	e := own(t, &Extractor{Limits: Limits{Memory: 64 * mebibyte}})
	req, ended := upload(t, "a.png", picture(t, "x")), make(chan error)
	go func() {
		_, err := e.Extract(t.Context(), req)
		ended <- err
	}()
	program := started()
	wantFailure(t, <-ended, document.TooLarge, "128 MiB of memory")
	awaitEnd(t, program)
}

// This is how macOS measures, and how a child there learns that its parent has gone.
func TestProgramsAreMeasuredByPSAndEndWhenTheChildsInputCloses(t *testing.T) {
	testkit.Program(t, "/bin/ps")
	started := fakeOCR(t, "trap '' TERM; sleep 600")
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), childVariable+"=1")
	isolate(child)
	input, err := child.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	o := shared.order(upload(t, "a.png", picture(t, "x")))
	if err := errors.Join(child.Start(), json.NewEncoder(input).Encode(o)); err != nil {
		t.Fatal(err)
	}
	program := started()
	if used := programMemoryByPS(child.Process.Pid); used <= 0 {
		t.Errorf("the program uses %d bytes", used)
	}
	input.Close()
	awaitEnd(t, program)
	_ = child.Wait()
}

func TestAChildThatDiesIsWorthARetry(t *testing.T) {
	e := own(t, &Extractor{})
	mustRead(t, e, upload(t, "a.txt", "first"))
	child := e.otherReaders.pop()
	if err := child.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	go killTree(child.cmd.Process)
	_, err := child.do(t.Context(), e.order(upload(t, "a.txt", "second")))
	if _, final := errors.AsType[*document.Failure](err); err == nil || final {
		t.Errorf("error = %#v, want one that is no Failure", err)
	}

	e.otherReaders.put(child) // as if it had died while idle
	wantOutline(t, mustRead(t, e, upload(t, "a.txt", "third")), "third")
}

func TestChildrenAreReusedAndKeepFilesApart(t *testing.T) {
	const workers = 3
	e := own(t, &Extractor{})
	e.Program = "" // so that the race detector watches children too
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := range 20 {
				text := fmt.Sprint("file ", worker, " ", i)
				result, err := e.Extract(t.Context(), upload(t, "a.txt", text))
				if err != nil {
					t.Error(err)
				}
				wantOutline(t, result, text)
			}
		})
	}
	group.Wait()
	e.otherReaders.mu.Lock()
	defer e.otherReaders.mu.Unlock()
	if n := len(e.otherReaders.idle); n < 1 || n > workers {
		t.Errorf("%d children are idle, want 1 to %d", n, workers)
	}
}

func TestWarmLeavesAChildForTheFirstPDF(t *testing.T) {
	e := own(t, &Extractor{})
	if err := e.Warm(t.Context()); err != nil {
		t.Fatal(err)
	}
	warm := e.pdfReaders.idle[0]
	mustRead(t, e, upload(t, "a.pdf", extracttest.PDF("hello")))
	if len(e.pdfReaders.idle) != 1 || e.pdfReaders.idle[0] != warm {
		t.Error("another child read the PDF")
	}
}
