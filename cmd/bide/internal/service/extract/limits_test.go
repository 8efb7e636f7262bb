package extract

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
)

func TestFilesPastALimitAreRefusedAndTheNextIsRead(t *testing.T) {
	e := own(t, &Extractor{Limits: Limits{Unpacked: mebibyte, Text: 256 << 10, Pages: 2}})
	deep := strings.Repeat("<a>", maxNesting+1) + strings.Repeat("</a>", maxNesting+1)
	for _, c := range []struct {
		filename string
		data     []byte
		mention  string
	}{
		{"bomb.docx", extracttest.DOCX(strings.Repeat(" ", mebibyte)), "limit is 1.0 MiB"},
		{"part.docx", extracttest.DOCX(strings.Repeat(" ", mebibyte/2)), "limit is 256 KiB"},
		{"packed.docx", extracttest.DOCX(strings.Repeat(" ", mebibyte/8)), "100 times"},
		{"deep.docx", extracttest.DOCX(deep), "512 levels"},
		{"deep.odt", openDocument("text", deep), "512 levels"},
		{"deep.xlsx", extracttest.Zip(map[string]string{"xl/workbook.xml": deep}), "512 levels"},
		{"deep.html", bytes.Repeat([]byte("<div>"), 100_000), "512 levels"},
		{"quotes.md", bytes.Repeat([]byte(">"), 400_000), "512 levels"},
		{"lists.md", bytes.Repeat([]byte("- 1. "), 100_000), "512 levels"},
		{"long.pdf", extracttest.PDF("a", "b", "c"), "3 pages"},
		{"long.txt", bytes.Repeat([]byte("word "), 60_000), "256 KiB of text"},
		{"longer.txt", bytes.Repeat([]byte("word "), 120_000), "512 KiB"},
		{"rows.csv", bytes.Repeat([]byte("a\n"), 20_000), "256 KiB of text"},
		{"huge.gif", []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"), "million pixels"},
	} {
		t.Run(c.filename, func(t *testing.T) {
			_, err := judge(t, e, upload(t, c.filename, c.data))
			wantFailure(t, err, document.TooLarge, c.mention)
			wantOutline(t, mustRead(t, e, upload(t, "a.txt", "fine")), "fine")
		})
	}
}

func TestAPartOfTooManyElementsIsRefusedUnparsed(t *testing.T) {
	e := own(t, &Extractor{Limits: Limits{Memory: 128 * mebibyte}})
	_, err := judge(t, e, upload(t, "a.docx", emptyParagraphs(maxElements+1)))
	wantFailure(t, err, document.TooLarge, "4 million elements")
}

// emptyParagraphs returns a DOCX that is not packed, since packing is slow under the race detector.
func emptyParagraphs(n int) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	part, _ := archive.CreateHeader(&zip.FileHeader{Name: "word/document.xml"}) // a buffer cannot fail
	_, _ = part.Write(bytes.Repeat([]byte("<p/>"), n))
	archive.Close()
	return file.Bytes()
}

func TestMemoryLimit(t *testing.T) {
	e := own(t, &Extractor{Limits: Limits{Memory: 64 * mebibyte}})
	_, err := judge(t, e, upload(t, "a.docx", emptyParagraphs(2_000_000)))
	wantFailure(t, err, document.TooLarge, "64 MiB of memory")
}

func TestTimeLimit(t *testing.T) {
	e := own(t, &Extractor{Limits: Limits{Time: time.Millisecond}})
	_, err := judge(t, e, upload(t, "a.docx", emptyParagraphs(2_000_000)))
	wantFailure(t, err, document.TooLarge, "no progress for 1ms")
}
