package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A mailReader reads the parts of an email that a mail program shows.
type mailReader struct {
	*reader
	attachments []string
}

// readMail reads an email, a mailbox of them, or a web page saved as one file, which has the same form.
func (r *reader) readMail(src source) error {
	data, err := r.load(src)
	if err != nil {
		return err
	}
	text := strings.TrimLeft(lineEnds.Replace(string(withoutBOM(data))), "\n")
	m := mailReader{reader: r}
	for _, text := range messagesIn(text) {
		message := parseMailPart(text)
		if len(message.header) == 0 {
			return corrupt(r.Type, "its header cannot be read")
		}
		if err := m.message(message, 0); err != nil {
			return err
		}
	}
	if len(m.attachments) > 0 {
		r.warn("Skipped the attachments: %s. Save them and upload them by themselves.", nameList(m.attachments))
	}
	return nil
}

// mailboxLine comes before each message in a mailbox file.
var mailboxLine = regexp.MustCompile(`(?:^|\n\n)From [^\s:]+ +(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b.*\n`)

func messagesIn(text string) []string {
	if !strings.HasPrefix(text, "From ") || !mailboxLine.MatchString(text) {
		return []string{text}
	}
	messages := mailboxLine.Split(text, -1)
	for i := range messages {
		messages[i] += "\n"
	}
	return slices.DeleteFunc(messages, func(message string) bool { return message == "\n" })
}

func (m *mailReader) message(p mailPart, depth int) error {
	m.add(document.Block{Text: p.words(p.header["subject"]), Heading: 1})
	for _, name := range []string{"From", "To", "Cc", "Bcc", "Date"} {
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
	case p.kind == "message/rfc822":
		return m.message(parseMailPart(lineEnds.Replace(string(p.content()))), depth+1)
	case shown && p.kind == "text/html":
		return m.readHTML(inMemory(p.inUTF8(p.content())))
	case shown && (p.kind == "text/plain" || p.kind == "text"):
		text, err := decode(p.inUTF8(p.content()))
		if strings.EqualFold(p.params["delsp"], "yes") { // lines were broken even inside words
			text = strings.ReplaceAll(text, " \n", "")
		}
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
