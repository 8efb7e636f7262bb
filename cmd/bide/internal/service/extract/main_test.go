package extract

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
)

// shared has the default settings, and saves each test from starting a child.
var shared Extractor

func TestMain(m *testing.M) {
	RunChild()
	program, remove := extracttest.FastChild()
	defer remove()
	shared.Program = program
	defer shared.Close()
	m.Run()
}

// own makes sure that a test's own Extractor leaves no child behind.
func own(t *testing.T, e *Extractor) *Extractor {
	e.Program = shared.Program
	t.Cleanup(e.Close)
	return e
}

// withoutPrograms returns an Extractor that finds neither tesseract nor LibreOffice.
func withoutPrograms(t *testing.T) *Extractor {
	t.Setenv("PATH", t.TempDir())
	return own(t, &Extractor{})
}

// upload stores data as the service does, under a name that says nothing.
func upload[T string | []byte](t *testing.T, filename string, data T) Request {
	t.Helper()
	path := filepath.Join(t.TempDir(), "upload")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return Request{Path: path, Filename: filename}
}

// judge reads a whole file and applies the verdict.
func judge(t *testing.T, e *Extractor, req Request) (Result, error) {
	result, err := e.Extract(t.Context(), req)
	if err != nil {
		return result, err
	}
	warnings, err := Verdict(len(result.Blocks) > 0, result.Skipped, result.Gaps)
	result.Warnings = append(result.Warnings, warnings...)
	return result, err
}

func mustRead(t *testing.T, e *Extractor, req Request) Result {
	t.Helper()
	result, err := judge(t, e, req)
	if err != nil {
		t.Fatalf("reading %s: %v", req.Filename, err)
	}
	return result
}

// outline writes each block as its page, a # for each level of heading, its text with | between
// cells, and the column heads that it stands under.
func outline(blocks []document.Block) []string {
	var lines []string
	for _, b := range blocks {
		line := b.Text
		if b.Heading > 0 {
			line = strings.Repeat("#", b.Heading) + " " + line
		}
		if b.Page > 0 {
			line = fmt.Sprintf("%d: %s", b.Page, line)
		}
		if b.Columns != "" {
			line += " (under " + b.Columns + ")"
		}
		lines = append(lines, strings.ReplaceAll(line, "\t", "|"))
	}
	return lines
}

func wantOutline(t *testing.T, result Result, want ...string) {
	t.Helper()
	if got := outline(result.Blocks); !slices.Equal(got, want) {
		t.Errorf("blocks:\n got %q\nwant %q", got, want)
	}
}

func wantFailure(t *testing.T, err error, code document.Code, mention string) {
	t.Helper()
	failure, ok := errors.AsType[*document.Failure](err)
	if !ok || failure.Code != code || !strings.Contains(failure.Message, mention) {
		t.Errorf("error = %#v, want %s with a message that mentions %q", err, code, mention)
	}
}
