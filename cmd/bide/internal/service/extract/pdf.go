package extract

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"strings"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
	"github.com/bide/bide/cmd/bide/internal/service/extract/pdfium"
)

// A pdfReader reads a run of an open PDF's pages.
type pdfReader struct {
	*reader
	doc       *pdfium.Document
	lastTable *layout.Table                    // of the page before
	underText map[[sha256.Size]byte]scanResult // by how the page looks without its text
}

func (r *reader) readPDF(src source) error {
	attachments, err := r.readOwnPDF(src, r.Limits.Unpacked/4)
	if errors.Is(err, pdfium.ErrMemory) {
		return outOfMemory(r.Limits)
	} else if err != nil {
		return err
	}
	return r.readPDFAttachments(attachments)
}

// readOwnPDF reads pages. After the last it returns the attachments, which need the engine for themselves.
func (r *reader) readOwnPDF(src source, attachedBytes int64) ([]pdfium.Attachment, error) {
	if cutOff(src) {
		return nil, corrupt("pdf", "its end is missing")
	}
	r.send(report{Loading: true})
	if err := r.engine.load(r.order); err != nil {
		return nil, err
	}
	r.send(report{})
	instance, err := r.engine.instance()
	if err != nil {
		return nil, err
	}
	defer instance.Close()

	doc, err := pdfium.Open(instance, src, func(font string) map[byte]rune { return symbolFontNamed(font) })
	if errors.Is(err, pdfium.ErrEncrypted) {
		return nil, errEncrypted
	} else if err != nil {
		return nil, corrupt("pdf", "its structure cannot be read")
	}
	if err := r.setPages(doc.Pages); err != nil {
		return nil, err
	}
	p := pdfReader{reader: r, doc: doc, underText: map[[sha256.Size]byte]scanResult{}}
	if err := p.readPages(); err != nil || r.NextPage != 0 {
		return nil, err
	}
	r.page = 0 // what follows is on no page
	form, err := doc.XFA()
	if err != nil {
		return nil, err
	}
	r.readXFA(form)
	return doc.Attachments(attachedBytes)
}

// cutOff reports whether a PDF stops before its trailer. PDFium would often open such a file and
// say nothing of the text that is gone.
func cutOff(src source) bool {
	const padding = 64 << 10 // some programs append junk
	tail := readEnd(src, padding)
	end := max(bytes.LastIndex(tail, []byte("%%EOF")), bytes.LastIndex(tail, []byte("startxref")))
	return end < 0 || bytes.Contains(tail[end:], []byte(" 0 obj"))
}

func (r *pdfReader) readPages() error {
	start := time.Now()
	for r.page = max(r.FirstPage, 1); r.page <= r.Pages && r.NextPage == 0; r.page++ {
		if err := r.readPage(); errors.Is(err, pdfium.ErrDamaged) {
			r.gap(damagedPages)
		} else if err != nil {
			return err
		}
		r.pageDone()
		if r.Budget > 0 && time.Since(start) >= r.Budget && r.page < r.Pages {
			r.NextPage = r.page + 1
		}
	}
	if len(r.Gaps[damagedPages]) == r.Pages {
		return corrupt("pdf", "none of its pages can be read")
	}
	return nil
}

// gap notes that something on this page is not read.
func (r *pdfReader) gap(kind string) { r.Gaps = r.Gaps.Then(Gaps{kind: {r.page}}) }

func (r *pdfReader) readPage() error {
	page, err := r.doc.Page(r.page)
	if err != nil {
		return err
	}
	defer page.Close()

	typed, unmapped := legibility(page.Glyphs)
	if unmapped > typed {
		err = r.readGarbled(page, typed)
	} else {
		if r.readTyped(page); unmapped > 0 {
			r.gap(unmappedPages)
		}
		err = r.readPictures(page, typed)
	}
	if err != nil {
		return err
	}
	if page.HasOverlays {
		r.gap(overlayPages)
	}
	r.readFields(page)
	for _, comment := range page.Comments {
		r.add(document.Block{Text: comment})
	}
	for _, name := range page.Files {
		r.warnUnreadInPDF(name)
	}
	return r.checkText()
}

// readFields puts a field that has no name worth reading under the label that is printed beside it.
func (r *pdfReader) readFields(page *pdfium.Page) {
	if len(page.Fields) == 0 {
		return
	}
	boxes := make([]layout.Box, len(page.Fields))
	for i, field := range page.Fields {
		boxes[i] = field.Box
	}
	for i, label := range layout.Labels(page.Page, boxes) {
		field := page.Fields[i]
		if field.Unnamed {
			field.Name = cmp.Or(strings.TrimRight(spell(label), ":_. "), field.Name)
		}
		r.add(document.Block{Text: field.Name + ": " + field.Value})
	}
}
