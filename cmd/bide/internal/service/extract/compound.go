package extract

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/richardlehane/mscfb"
)

// detectCompound tells apart the formats kept in Microsoft's compound file: those of Office before
// 2007, and any newer Office file that has a password.
func detectCompound(src source, named string) (string, error) {
	file, err := mscfb.New(src)
	if err != nil {
		if named == "unknown" {
			named = "office"
		}
		return "", corrupt(named, "its table of contents is missing")
	}
	format := ""
	for _, stream := range file.File {
		if len(stream.Path) > 0 {
			continue // part of an embedded object
		}
		head := make([]byte, 64)
		_, _ = io.ReadFull(stream, head) // a short stream reads as zeros, which mean no password
		locked := false
		switch stream.Name {
		case "EncryptedPackage", "EncryptedSummary":
			locked = true
		case "WordDocument": // [MS-DOC] 2.5.2, fEncrypted
			format, locked = "doc", head[11]&1 != 0
		case "Current User": // [MS-PPT] 2.3.2, headerToken
			locked = bytes.Equal(head[12:16], []byte{0xdf, 0xc4, 0xd1, 0xf3})
		case "PowerPoint Document":
			format = "ppt"
		case "Workbook", "Book": // [MS-XLS] 2.4.117: the second record is FilePass
			second := min(4+int(binary.LittleEndian.Uint16(head[2:])), len(head)-2)
			format, locked = "xls", binary.LittleEndian.Uint16(head[second:]) == 0x2f
		}
		if locked {
			return "", errEncrypted
		}
	}
	if format == "" {
		return "", unsupported("a Microsoft file other than a document, a presentation or a workbook")
	}
	return format, nil
}
