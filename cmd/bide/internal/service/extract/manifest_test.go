package extract

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/bide/bide/cmd/bide/internal/service/chunk"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/internal/testkit"
)

// A publicFile is a real document, with what should become of it on a server with no outside programs.
type publicFile struct {
	Request
	outcome, phrase string
	pages, page     int
}

func publicFiles(t *testing.T) (files []publicFile) {
	manifest := testkit.PublicData(t, "documents", "MANIFEST.tsv")
	data, err := os.ReadFile(manifest)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		cells := strings.Split(line, "\t")
		f := publicFile{outcome: cells[5], phrase: cells[7]}
		f.Path, f.Filename = filepath.Join(filepath.Dir(manifest), cells[0]), cells[0]
		f.pages, _ = strconv.Atoi(cells[4]) // blank for a format without pages
		f.page, _ = strconv.Atoi(cells[6])
		files = append(files, f)
	}
	return files
}

func readPublic(t *testing.T, name string) Result {
	return mustRead(t, &shared, Request{Path: testkit.PublicData(t, "documents", name), Filename: name})
}

func countWords(text string) int { return len(strings.Fields(text)) }

func flatten(text string) string { return strings.Join(strings.Fields(norm.NFKC.String(text)), " ") }

func (f publicFile) wantPhrase(t *testing.T, e *Extractor) {
	result := mustRead(t, e, f.Request)
	if result.Pages != f.pages || result.Type != TypeOf(f.Filename) {
		t.Errorf("read as %s of %d pages, want %s of %d", result.Type, result.Pages, TypeOf(f.Filename), f.pages)
	}
	var pages []int
	for _, c := range chunk.Split(result.Blocks, countWords, 180) {
		if strings.Contains(flatten(c.Content), flatten(f.phrase)) {
			pages = append(pages, c.Page)
		}
	}
	if !slices.Contains(pages, f.page) {
		t.Errorf("%q is in chunks on pages %v, want page %d", f.phrase, pages, f.page)
	}
}

func TestPublicFilesEndAsTheManifestSays(t *testing.T) {
	cures := map[string]string{"encrypted": "password", "needs_ocr": "tesseract", "unsupported": "LibreOffice"}
	files, e := publicFiles(t), withoutPrograms(t)
	for _, f := range files {
		t.Run(f.Filename, func(t *testing.T) {
			if f.outcome == "processed" {
				f.wantPhrase(t, e)
				return
			}
			if _, found := findLibreOffice(); found && f.outcome == "unsupported" {
				t.Skip("LibreOffice is found without PATH here")
			}
			_, err := judge(t, e, f.Request)
			wantFailure(t, err, document.Code(f.outcome), cures[f.outcome])
		})
	}
}

func TestPublicFilesThatNeedAProgram(t *testing.T) {
	programs := map[string]string{"needs_ocr": "tesseract", "unsupported": "soffice"}
	for _, f := range publicFiles(t) {
		if program := programs[f.outcome]; program != "" {
			t.Run(f.Filename, func(t *testing.T) {
				testkit.Program(t, program)
				f.wantPhrase(t, &shared)
			})
		}
	}
}

func TestPublicFilesCutOffAreCorrupt(t *testing.T) {
	for _, f := range publicFiles(t) {
		if kind := TypeOf(f.Filename); slices.Contains(textFormats, kind) {
			continue
		}
		t.Run(f.Filename, func(t *testing.T) {
			data, err := os.ReadFile(f.Path)
			if err != nil {
				t.Fatal(err)
			}
			for _, tenths := range []int{1, 5, 9} {
				_, err := judge(t, &shared, upload(t, f.Filename, data[:len(data)*tenths/10]))
				wantFailure(t, err, document.Corrupt, "cut off")
			}
		})
	}
}

func TestTrapsInPublicFiles(t *testing.T) {
	for _, c := range []struct {
		file, text string
		times      int
	}{
		{"tracked-changes.docx", "A pendant worn in place of", 0},
		{"text-boxes.docx", "Centers for Disease Control if necessary", 1},
		{"header-footer.docx", "I should not be included", 0},
		{"form.pdf", "First Name: Alice", 1},
		{"arabic.pdf", "تحسين الإنتاجية وحل المشكلات من خلال البرمجة", 1},
		{"arabic.pdf", "Python من", 1},
	} {
		text := strings.Join(outline(readPublic(t, c.file).Blocks), "\n")
		if got := strings.Count(text, c.text); got != c.times {
			t.Errorf("%s has %q %d times, want %d", c.file, c.text, got, c.times)
		}
	}
}
