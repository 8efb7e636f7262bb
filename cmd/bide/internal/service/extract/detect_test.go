package extract

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"slices"
	"testing"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
)

func TestContentDecidesTheFormat(t *testing.T) {
	pdf, docx := string(extracttest.PDF("hello")), string(extracttest.DOCX(para("hello")))
	for _, c := range []struct{ filename, data, want string }{
		{"A.PDF", pdf, "pdf"},
		{"report", pdf, "pdf"},
		{"report.docx", pdf, "pdf"},
		{"mailed.pdf", "Content-Type: x\n\n" + pdf + "\x00\x00\x00", "pdf"},
		{"report.doc", docx, "docx"},
		{"report.pdf", docx, "docx"},
		{"report.zip", docx, "docx"},
		{"export.xls", "<html><body>hello", "html"},
		{"page", "<!DOCTYPE html>hello", "html"},
		{"server.log", "hello", "txt"},
		{"about.txt", "hello, a PDF begins %PDF-1.4", "txt"},
		{"cars.txt", "BMW says hello", "txt"},
	} {
		result := mustRead(t, &shared, upload(t, c.filename, c.data))
		if result.Type != c.want || !bytes.Contains([]byte(result.Blocks[0].Text), []byte("hello")) {
			t.Errorf("%s was read as %s, %q; want %s", c.filename, result.Type, outline(result.Blocks), c.want)
		}
	}
}

// lockedWorkbook is a compound file, as is any newer Office file with a password.
func lockedWorkbook(t *testing.T) []byte {
	var file bytes.Buffer
	if err := excelize.NewFile().Write(&file, excelize.Options{Password: "secret"}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestBadFilesFailWithTheirCause(t *testing.T) {
	pdf, docx := extracttest.PDF("one", "two"), extracttest.DOCX(para("hello"))
	var gzipped bytes.Buffer
	gzip.NewWriter(&gzipped).Close()
	for _, c := range []struct {
		filename string
		data     []byte
		code     document.Code
		mention  string
	}{
		{"zero.pdf", nil, document.Empty, "0 bytes"},
		{"blank.txt", []byte("\ufeff \r\n"), document.Empty, "No text"},
		{"blank.pdf", extracttest.PDF(""), document.Empty, "No text"},
		{"blank.docx", extracttest.DOCX("<p/>"), document.Empty, "No text"},
		{"cut.pdf", pdf[:len(pdf)/2], document.Corrupt, "cut off"},
		{"junk.pdf", []byte("%PDF-1.4 junk %%EOF"), document.Corrupt, "damaged"},
		{"noise.pdf", []byte("\x00\x01\x02\xf3\x9a"), document.Corrupt, "damaged"},
		{"download.pdf", []byte("<html>404"), document.Corrupt, "web page"},
		{"cut.docx", docx[:len(docx)-30], document.Corrupt, "cut off"},
		{"unclosed.docx", extracttest.DOCX("<p>"), document.Corrupt, "XML"},
		{"cut.rtf", []byte(`{\rtf1 {\b Hello} wor`), document.Corrupt, "cut off"},
		{"locked.xlsx", lockedWorkbook(t), document.Encrypted, "password"},
		{"locked.docx", lockedWorkbook(t), document.Encrypted, "password"},
		{"locked.odt", extracttest.Zip(map[string]string{
			"mimetype":              "application/vnd.oasis.opendocument.text",
			"META-INF/manifest.xml": "<manifest:encryption-data/>",
		}), document.Encrypted, "password"},
		{"locked.epub", book("book/z.xhtml"), document.Encrypted, "DRM"},
		{"files.zip", extracttest.Zip(map[string]string{"a.txt": "hello"}), document.Unsupported, "Unpack it"},
		{"notes.txt", gzipped.Bytes(), document.Unsupported, "GZ"},
		{"data.bin", []byte("\x00\x01\x02\xf3\x9a"), document.Unsupported, "Save it as PDF"},
	} {
		t.Run(c.filename, func(t *testing.T) {
			_, err := judge(t, &shared, upload(t, c.filename, c.data))
			wantFailure(t, err, c.code, c.mention)
		})
	}
}

// compoundFile returns a compound file of one stream that begins with head: a header, then a sector
// each for the allocation table and the directory, then the stream's eight.
func compoundFile(stream string, head []byte) []byte {
	const sector, free, last, table = 512, 0xffffffff, 0xfffffffe, 0xfffffffd
	file := make([]byte, 11*sector)
	put := func(offset int, values any) { _, _ = binary.Encode(file[offset:], binary.LittleEndian, values) }
	copy(file, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
	put(24, []uint16{0x3e, 3, 0xfffe, 9, 6})
	put(44, slices.Concat([]uint32{1, 1, 0, 4096, last, 0, last, 0, 0}, slices.Repeat([]uint32{free}, 108)))
	put(sector, slices.Concat([]uint32{table, last, 3, 4, 5, 6, 7, 8, 9, last},
		slices.Repeat([]uint32{free}, 118)))
	entry := func(offset int, name string, kind uint16, child, start, size uint32) {
		put(offset, utf16.Encode([]rune(name)))
		put(offset+64, []uint16{uint16(2*len(name) + 2), kind})
		put(offset+68, []uint32{free, free, child})
		put(offset+116, []uint32{start, size})
	}
	entry(2*sector, "Root Entry", 5, 1, last, 0)
	entry(2*sector+128, stream, 2, free, 2, 8*sector)
	copy(file[3*sector:], head)
	return file
}

func TestOldOfficeFilesWithoutLibreOffice(t *testing.T) {
	e := withoutPrograms(t)
	if _, found := findLibreOffice(); found {
		t.Skip("LibreOffice is found without PATH here")
	}
	for _, c := range []struct {
		stream, head string
		code         document.Code
		mention      string
	}{
		{"WordDocument", "", document.Unsupported, "save the file as DOCX"},
		{"PowerPoint Document", "", document.Unsupported, "save the file as PPTX"},
		{"Workbook", "", document.Unsupported, "save the file as XLSX"},
		{"VisioDocument", "", document.Unsupported, "Save it as PDF"},
		{"WordDocument", "0123456789A\x01", document.Encrypted, "password"},
		{"Current User", "0123456789AB\xdf\xc4\xd1\xf3", document.Encrypted, "password"},
		{"Workbook", "\x09\x08\x02\x00ab\x2f\x00", document.Encrypted, "password"},
	} {
		_, err := judge(t, e, upload(t, "old", compoundFile(c.stream, []byte(c.head))))
		wantFailure(t, err, c.code, c.mention)
	}
}
