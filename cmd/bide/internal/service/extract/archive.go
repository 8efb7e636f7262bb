package extract

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// An archive is a zipped format: Office Open XML, OpenDocument or EPUB.
type archive struct {
	src      source
	format   string
	parts    map[string]*zip.File // by name in lower case
	limit    int64                // for one part
	unpacked int64
}

func newArchive(src source, format string) (*archive, error) {
	z, err := zip.NewReader(src, src.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is ever used as a path
		return nil, corrupt(format, "its table of contents is missing")
	}
	a := &archive{src: src, format: format, parts: map[string]*zip.File{}, limit: mebibyte}
	for _, f := range z.File {
		if f.Flags&1 != 0 {
			return nil, errEncrypted
		}
		a.parts[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
		a.unpacked = min(a.unpacked+int64(min(f.UncompressedSize64, 1<<60)), 1<<60) // cannot overflow
	}
	return a, nil
}

// readArchive refuses a bomb by the sizes that it declares, which package zip holds it to.
func (r *reader) readArchive(src source, format string, read func(*archive) error) error {
	a, err := newArchive(src, format)
	if err != nil {
		return err
	}
	if a.unpacked > r.Limits.Unpacked {
		return tooLarge("The file unpacks to %s, and the limit is %s.", size(a.unpacked), size(r.Limits.Unpacked))
	}
	a.limit = r.Limits.Unpacked / 4
	return read(a)
}

func detectZip(src source, named string) (string, error) {
	if !slices.Contains([]string{"docx", "pptx", "xlsx", "odt", "odp", "ods", "epub"}, named) {
		named = "zip"
	}
	a, err := newArchive(src, named)
	if err != nil {
		return "", err
	}
	mime, _ := a.bytes("mimetype") // only OpenDocument and EPUB have one
	is := func(kind string) bool { return bytes.Contains(mime, []byte(kind)) }
	switch {
	case a.hasFolder("word/"):
		return "docx", nil
	case a.hasFolder("ppt/"):
		return "pptx", nil
	case a.has("xl/workbook.xml"):
		return "xlsx", nil
	case is("opendocument.text"):
		return "odt", nil
	case is("opendocument.presentation"):
		return "odp", nil
	case is("opendocument.spreadsheet"):
		return "ods", nil
	case a.has("META-INF/container.xml"):
		return "epub", nil
	}
	return "", document.Fail(document.Unsupported,
		"This is a ZIP archive, or a zipped format that cannot be read. Unpack it and upload the documents "+
			"inside, or save it as PDF.")
}

func (a *archive) has(name string) bool { return a.parts[strings.ToLower(name)] != nil }

func (a *archive) hasFolder(prefix string) bool {
	for name := range a.parts {
		if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, ".rels") {
			return true
		}
	}
	return a.has(prefix + "document.xml")
}

// open returns a part that unpacks to at most limit bytes.
func (a *archive) open(name string, limit int64) (io.ReadCloser, error) {
	f := a.parts[strings.ToLower(name)]
	if f == nil {
		return nil, corrupt(a.format, "a part is missing")
	}
	n := int64(min(f.UncompressedSize64, 1<<60))
	if n > limit {
		return nil, tooLarge("A part of the file unpacks to %s, and the limit is %s.", size(n), size(limit))
	}
	if n > a.limit/4 && f.UncompressedSize64/maxPacking > f.CompressedSize64 {
		return nil, tooLarge("A part of the file unpacks to %s, over %d times its packed size.",
			size(n), maxPacking)
	}
	part, err := f.Open()
	if err != nil {
		return nil, corrupt(a.format, err)
	}
	return part, nil
}

func (a *archive) bytes(name string) ([]byte, error) {
	part, err := a.open(name, a.limit)
	if err != nil {
		return nil, err
	}
	defer part.Close()
	data, err := io.ReadAll(part)
	if err != nil {
		return nil, corrupt(a.format, err)
	}
	return data, nil
}

// resolve returns the name of the part that a link in the part from points to.
func resolve(from, link string) string {
	if unescaped, err := url.PathUnescape(link); err == nil {
		link = unescaped
	}
	if !path.IsAbs(link) {
		link = path.Join(path.Dir(from), link)
	}
	return strings.TrimPrefix(link, "/")
}
