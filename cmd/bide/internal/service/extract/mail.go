package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A mailReader reads the parts of an email that a mail program shows.
type mailReader struct {
	*reader
	attachments []string
}

// readMail reads an email, or a web page saved as one file, which has the same form.
func (r *reader) readMail(src source) error {
	data, err := r.load(src)
	if err != nil {
		return err
	}
	text := strings.TrimLeft(lineEnds.Replace(string(withoutBOM(data))), "\n")
	if strings.HasPrefix(text, "From ") && !headerLine.MatchString(text) { // as in a mailbox file
		_, text, _ = strings.Cut(text, "\n")
	}
	message := parseMailPart(text)
	if len(message.header) == 0 {
		return corrupt(r.Type, "its header cannot be read")
	}
	m := mailReader{reader: r}
	if err := m.message(message, 0); err != nil {
		return err
	}
	if len(m.attachments) > 0 {
		r.warn("Skipped the attachments: %s. Save them and upload them by themselves.", nameList(m.attachments))
	}
	return nil
}

func (m *mailReader) message(p mailPart, depth int) error {
	m.add(document.Block{Text: p.words(p.header["subject"]), Heading: 1})
	for _, name := range []string{"From", "To", "Cc", "Date"} {
		if value := p.header[strings.ToLower(name)]; value != "" {
			m.add(document.Block{Text: name + ": " + p.words(value)})
		}
	}
	return m.part(p, depth)
}

func (m *mailReader) part(p mailPart, depth int) error {
	disposition, file := parseMediaType(p.header["content-disposition"])
	shown := disposition != "attachment"
	switch {
	case depth > maxNesting:
		return errTooDeep
	case strings.HasPrefix(p.kind, "multipart/"):
		return m.multipart(p, depth+1)
	case isMailFurniture(p.kind) && (shown || strings.HasSuffix(p.kind, "-signature")):
	case shown && p.kind == "message/rfc822":
		return m.message(parseMailPart(lineEnds.Replace(string(p.content()))), depth+1)
	case shown && p.kind == "text/html":
		return m.readHTML(inMemory(p.inUTF8(p.content())))
	case shown && (p.kind == "text/plain" || p.kind == "text"):
		text, err := decode(p.inUTF8(p.content()))
		m.addText(text)
		return err
	case shown && strings.HasPrefix(p.kind, "image/"):
		m.warnPictures()
	default:
		m.attachments = append(m.attachments, p.words(cmp.Or(file["filename"], p.params["name"], p.kind)))
	}
	return nil
}

// isMailFurniture reports whether a part of this type holds nothing to read.
func isMailFurniture(kind string) bool {
	return kind == "text/css" || strings.HasSuffix(kind, "javascript") || strings.Contains(kind, "font") ||
		strings.HasSuffix(kind, "-signature")
}

func (m *mailReader) multipart(p mailPart, depth int) error {
	parts, closed := p.parts()
	switch {
	case len(parts) == 0 && !closed: // it is only said to have parts
		p.kind = "text/plain"
		return m.part(p, depth)
	case !closed && parts[len(parts)-1].stopsMidLine():
		return corrupt(m.Type, "it stops in the middle of a line")
	case !closed:
		m.warn("The email lacks the mark of its end, so it may be cut off. If it is, save it again.")
	}
	if p.kind == "multipart/alternative" {
		return m.alternatives(parts, depth)
	}
	for _, part := range parts {
		if err := m.part(part, depth); err != nil {
			return err
		}
	}
	return nil
}

// alternatives reads the last version of a message, which is the richest and the one that is shown,
// unless it is a stub beside an earlier one.
func (m *mailReader) alternatives(parts []mailPart, depth int) error {
	const stubShare = 2
	var (
		best      []document.Block
		bestWords int
		failure   error
	)
	for _, part := range slices.Backward(parts) {
		var err error
		blocks := m.capture(func() { err = m.part(part, depth) })
		words := 0
		for _, b := range blocks {
			for range strings.FieldsSeq(b.Text) {
				words++
			}
		}
		if failure = cmp.Or(failure, err); err == nil && words > stubShare*bestWords {
			best, bestWords = blocks, words
		}
	}
	if best == nil {
		return failure
	}
	if failure != nil {
		m.warn("Skipped a version of the email's text that cannot be read, and read another. %v", failure)
	}
	m.addAll(best)
	return nil
}
