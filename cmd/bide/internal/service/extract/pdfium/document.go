package pdfium

import (
	"cmp"
	"errors"
	"io"

	host "github.com/klippa-app/go-pdfium"
)

// The errors that are the file's doing.
var (
	ErrEncrypted = errors.New("the PDF needs a password")
	ErrDamaged   = errors.New("the PDF is damaged")
	ErrMemory    = errors.New("the PDF engine is out of memory")
)

// A Document is an open PDF. It lasts as long as the engine that it was opened in.
type Document struct {
	*instance
	Pages int

	symbols Symbols
	handle  word
	form    word // the environment that fields are read in; 0 if there are none
}

// Symbols says what the codes of a font stand for, if it is a font of symbols, and else returns nil.
type Symbols func(font string) map[byte]rune

// Open reads a file's structure.
func Open(engine host.Pdfium, file *io.SectionReader, symbols Symbols) (*Document, error) {
	const needsPassword, unknownEncryption = 4, 5
	in, err := attach(engine)
	if err != nil {
		return nil, err
	}
	access, _, err := in.stream(file.Size(), io.NewSectionReader(file, 0, file.Size()))
	if err != nil {
		return nil, err
	}
	d := &Document{instance: in, symbols: symbols, handle: in.call("FPDF_LoadCustomDocument", *access, 0)}
	if d.handle == 0 {
		if code := in.call("FPDF_GetLastError"); code == needsPassword || code == unknownEncryption {
			return nil, ErrEncrypted
		}
		return nil, ErrDamaged
	}
	d.Pages = int(in.count("FPDF_GetPageCount", d.handle))
	if in.is("FPDF_GetFormType", d.handle) {
		d.form = in.call("FPDFDOC_InitFormFillEnvironment", d.handle, in.formCallbacks())
	}
	return d, in.err
}

// formCallbacks returns an FPDF_FORMFILLINFO of version 1 with none set, since forms are only read.
func (in *instance) formCallbacks() word {
	const size = 256 // more than the structure takes
	at := in.allocate(size)
	copy(in.memory(at, size), (&[size]byte{1})[:])
	return at
}

// An Attachment is a file inside a PDF.
type Attachment struct {
	Name string
	Data []byte // nil if it is damaged or too large
}

// Attachments returns the document's files, of which those that fit in limit bytes have their data.
func (d *Document) Attachments(limit int64) ([]Attachment, error) {
	var files []Attachment
	for i := range d.count("FPDFDoc_GetAttachmentCount", d.handle) {
		handle := d.call("FPDFDoc_GetAttachment", d.handle, i)
		file := Attachment{Name: d.attachmentName(handle)}
		if limit > 0 && d.is("FPDFAttachment_GetFile", handle, 0, 0, d.out) {
			if limit -= int64(d.outInt(0)); limit >= 0 {
				file.Data = d.contents("FPDFAttachment_GetFile", handle)
			}
		}
		files = append(files, file)
	}
	return files, d.err
}

func (d *Document) attachmentName(handle word) string {
	return cmp.Or(d.text("FPDFAttachment_GetName", handle), "unnamed")
}

// XFA returns the XML of a form that the viewer must lay out, and whose pages only say so. It returns
// nil for any other document.
func (d *Document) XFA() ([]byte, error) {
	const dynamicForm = 2
	var all []byte
	if d.call("FPDF_GetFormType", d.handle) == dynamicForm {
		for i := range d.count("FPDF_GetXFAPacketCount", d.handle) {
			all = append(all, d.contents("FPDF_GetXFAPacketContent", d.handle, i)...)
		}
	}
	return all, d.err
}
