package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A server is bide serve with its default settings, on an empty folder.
type server struct {
	cmd      *exec.Cmd
	dir, url string
	uploads  int
}

// startServer runs the given binary, or for "" one built from this checkout.
func startServer(ctx context.Context, binary string) (_ *server, err error) {
	s := new(server)
	if s.dir, err = os.MkdirTemp("", "bide-pipeline"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.stop()
		}
	}()
	if binary == "" {
		binary = filepath.Join(s.dir, "bide")
		build := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", binary, "./cmd/bide")
		if output, err := build.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("build bide: %w\n%s", err, output)
		}
	}
	cmd := exec.Command(binary, "serve", "--addr", "127.0.0.1:0", "--data", filepath.Join(s.dir, "data"))
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.cmd = cmd
	if _, err := fmt.Fscanf(stdout, "Serving on %s", &s.url); err != nil {
		return nil, fmt.Errorf("bide serve did not start: %w", err)
	}
	return s, nil
}

func (s *server) stop() {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(os.Interrupt)
		_ = s.cmd.Wait()
	}
	os.RemoveAll(s.dir)
}

// ingest uploads a PDF and waits until it is processed.
func (s *server) ingest(ctx context.Context, path string) (chunks int, err error) {
	pdf, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	s.uploads++
	pdf = fmt.Appendf(pdf, "\n%% %d\n", s.uploads) // a comment, so that it is no duplicate

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, _ := form.CreateFormFile("file", filepath.Base(path)) // writes to a buffer cannot fail
	_, _ = part.Write(pdf)
	form.Close()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/documents/", &body)
	if err != nil {
		return 0, err
	}
	req.Header.Set("Content-Type", form.FormDataContentType())
	result, err := bidehttp.Start(http.DefaultClient, req)
	if err != nil {
		return 0, err
	}
	doc, err := bide.Poll(ctx, bidehttp.Result[document.Document](result), bide.Policy{})
	if err == nil && len(doc.Warnings) > 0 { // such as that there was no model
		log.Printf("bide on %s: %s", filepath.Base(path), strings.Join(doc.Warnings, " "))
	}
	return doc.ChunkCount, err
}
