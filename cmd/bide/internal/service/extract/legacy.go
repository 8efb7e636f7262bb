package extract

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// successors maps each format that is read through LibreOffice to the one it is converted to.
var successors = map[string]string{"doc": "docx", "rtf": "docx", "ppt": "pptx", "xls": "xlsx"}

func (r *reader) readLegacy(format string, src source) error {
	if format == "rtf" && !closesRTF(src) {
		return corrupt(format, "its end is missing")
	}
	successor := successors[format]
	err := r.convert(src, format, successor, func(converted source) error { return r.read(successor, converted) })
	switch {
	case errors.Is(err, errNoOffice):
		return document.Fail(document.Unsupported,
			"Reading %s files needs LibreOffice. Install it on the server (apt install libreoffice, or brew "+
				"install libreoffice) and retry, or save the file as %s or PDF.",
			strings.ToUpper(format), strings.ToUpper(successor))
	case errors.Is(err, fs.ErrNotExist):
		return document.Fail(document.Corrupt,
			"LibreOffice could not convert the %s file: it is damaged, or LibreOffice is installed without "+
				"Writer, Impress or Calc. Install those and retry, or save the file as %s or PDF.",
			strings.ToUpper(format), strings.ToUpper(successor))
	case format == "rtf" && !r.hasEquations:
		r.checkRTFEquations(src)
	}
	return err
}

// checkRTFEquations is for a file that came out with no equations. Without its Math component,
// LibreOffice drops them and says nothing.
func (r *reader) checkRTFEquations(src source) {
	if bytes.Contains(readEnd(src, src.Size()), []byte(`\moMath`)) {
		r.warn("Skipped the equations. Install LibreOffice Math on the server and read the document again (bide " +
			"retry --reread), or save the file as DOCX.")
	}
}

// closesRTF reports whether an RTF file ends with its closing brace.
func closesRTF(src source) bool {
	return bytes.HasSuffix(bytes.TrimRight(readEnd(src, 4096), "\x00\x1a \t\r\n"), []byte("}"))
}
