package extract

import (
	"bytes"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// formats lists each format's extensions, the usual one first.
var formats = [][]string{
	{"pdf"}, {"docx", "docm", "dotx"}, {"pptx", "pptm", "ppsx", "potx"}, {"xlsx", "xlsm", "xltx"},
	{"odt", "ott"}, {"odp"}, {"ods"}, {"epub"}, {"doc", "dot"}, {"ppt", "pps"}, {"xls"}, {"rtf"},
	{"html", "htm", "xhtml"}, {"md", "markdown", "mdown", "mdx"}, {"csv"}, {"tsv", "tab"}, {"txt", "text"},
	{"eml", "mbox"}, {"mht", "mhtml"}, {"png"}, {"jpg", "jpeg"}, {"tiff", "tif"}, {"gif"}, {"bmp"}, {"webp"},
}

var (
	textFormats  = []string{"html", "md", "csv", "tsv", "txt", "eml", "mht"}
	imageFormats = []string{"png", "jpg", "tiff", "gif", "bmp", "webp"}
)

// TypeOf returns the format that a file's name suggests, as its usual extension in lower case, or
// "unknown". The content has the last word: see [Result].
func TypeOf(filename string) string {
	ext := strings.ToLower(strings.TrimPrefix(path.Ext(strings.TrimSpace(filename)), "."))
	for _, names := range formats {
		if slices.Contains(names, ext) {
			return names[0]
		}
	}
	return "unknown"
}

// detect returns a file's format. Content decides, and the name only tells kinds of text apart.
func detect(src source, filename string) (string, error) {
	if src.Size() == 0 {
		return "", document.Fail(document.Empty, "The file is empty (0 bytes). Save or download it again.")
	}
	head, err := io.ReadAll(io.NewSectionReader(src, 0, 4096))
	if err != nil {
		return "", err
	}
	named := TypeOf(filename)
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("%PDF-"), named == "pdf" && bytes.Contains(head[:min(len(head), 1024)], []byte("%PDF-")):
		return "pdf", nil
	case starts("PK\x03\x04"):
		return detectZip(src, named)
	case starts("\xd0\xcf\x11\xe0"):
		return detectCompound(src, named)
	case starts(`{\rtf`):
		return "rtf", nil
	}

	mime := mimetype.Detect(head)
	sniffed := TypeOf(mime.Extension())
	switch {
	case looksLikeText(head) && slices.Contains([]string{"unknown", "doc", "xls"}, named) && mailHeader.Match(head):
		return "eml", nil
	case looksLikeText(head):
		return detectText(named, sniffed)
	case slices.Contains(imageFormats, sniffed):
		return sniffed, nil
	case mime.Extension() != "" && !slices.Contains(textFormats, sniffed):
		return "", unsupported("a file of type " + strings.ToUpper(mime.Extension()[1:]))
	case slices.Contains(textFormats, named):
		return named, nil // decoding will say what is wrong
	case named != "unknown":
		return "", corrupt(named, "it does not begin as one should")
	}
	return "", unsupported("a file of an unknown type")
}

// mailHeader matches the start of an email, with a field that neither a memo nor a web server's reply has.
var mailHeader = regexp.MustCompile(`^(?:From \S.*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)*` +
	`(?i:MIME-Version|Content-Transfer-Encoding|Message-ID|Return-Path|Received):`)

// looksLikeText reports whether head, in an encoding that need not be known, is free of the control
// bytes that binary formats are full of.
func looksLikeText(head []byte) bool {
	return !bytes.ContainsAny(withoutBOM(head), "\x00\x01\x02\x03\x04\x05\x06")
}

func detectText(named, sniffed string) (string, error) {
	switch {
	case slices.Contains(textFormats, named):
		return named, nil
	case named == "unknown" || named == "doc" || named == "xls":
		// Many programs export web pages and text under the names of Word's and Excel's old formats.
		if slices.Contains(textFormats, sniffed) && sniffed != "eml" { // a memo begins as an email does
			return sniffed, nil
		}
		return "txt", nil
	}
	return "", document.Fail(document.Corrupt,
		"The file is named as %s but holds text or a web page, as a failed download does. Download it "+
			"again or, if the text is what you want, rename it to end in .txt or .html.", strings.ToUpper(named))
}

func unsupported(what string) error {
	return document.Fail(document.Unsupported,
		"This is %s, which cannot be read. Save it as PDF, DOCX, PPTX, XLSX, ODT, EPUB, HTML, CSV, "+
			"Markdown or text.", what)
}

// readEnd returns up to n last bytes.
func readEnd(src source, n int64) []byte {
	end, _ := io.ReadAll(io.NewSectionReader(src, max(src.Size()-n, 0), n)) // unreadable is as good as missing
	return end
}
