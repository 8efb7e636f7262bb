// Package python runs the Python peers of the benchmarks.
package python

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
)

//go:embed peer.py
var script string

var interpreter = flag.String("python", cmp.Or(os.Getenv("BIDE_BENCH_PYTHON"), "python3"),
	"a Python that has the packages of requirements.txt (also BIDE_BENCH_PYTHON)")

// Command returns a command that runs a Python program, given as its text.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, *interpreter, append([]string{"-c", program}, args...)...)
}

// A Peer is a Python process that keeps a model loaded.
type Peer struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

// Start runs peer.py with the name of one of its encoders and, optionally, of a model.
func Start(args ...string) (*Peer, error) {
	cmd := Command(context.Background(), script, args...)
	cmd.Env = append(os.Environ(), "ORT_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_PROGRESS_BARS=1")
	cmd.Stderr = os.Stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Peer{cmd, requests, json.NewDecoder(replies)}, nil
}

// Embed embeds all the texts, and returns only the first one's vector, so that printing is not what is timed.
func (p *Peer) Embed(texts []string) (first []float32, err error) {
	err = p.ask(map[string]any{"texts": texts}, &first)
	return first, err
}

// Ingest makes a PDF searchable.
func (p *Peer) Ingest(path string) (chunks int, err error) {
	err = p.ask(map[string]any{"pdf": path}, &chunks)
	return chunks, err
}

func (p *Peer) ask(request, reply any) error {
	err := json.NewEncoder(p.requests).Encode(request)
	if err == nil {
		err = p.replies.Decode(reply)
	}
	if err != nil {
		return fmt.Errorf("the Python peer failed (%w): is -python one with the packages of requirements.txt?", err)
	}
	return nil
}

// PID returns the peer's process id.
func (p *Peer) PID() int { return p.cmd.Process.Pid }

// Close ends the peer.
func (p *Peer) Close() error {
	p.requests.Close()
	return p.cmd.Wait()
}
