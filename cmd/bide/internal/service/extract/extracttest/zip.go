package extracttest

import (
	"archive/zip"
	"bytes"
	"io"
	"maps"
	"slices"
)

// Zip returns an archive of the given parts, by name.
func Zip(parts map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		must(io.WriteString(must(archive.Create(name)), parts[name]))
	}
	archive.Close()
	return file.Bytes()
}

// DOCX returns the least Word file that has the given markup for its body, such as
// "<w:p><w:r><w:t>Hello</w:t></w:r></w:p>".
func DOCX(body string) []byte {
	return Zip(map[string]string{"word/document.xml": WordPart("document", "<w:body>"+body+"</w:body>")})
}

// WordPart returns a part of a Word file with the given root element.
func WordPart(root, content string) string {
	return `<w:` + root + ` xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">` + content +
		`</w:` + root + `>`
}
