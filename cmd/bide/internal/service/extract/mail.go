package extract

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

var mailWords = mime.WordDecoder{CharsetReader: charset.NewReaderLabel}

// readMail reads an email, or a web page saved as one file, which has the same form.
func (r *reader) readMail(src source) error {
	data, err := r.load(src)
	if err != nil {
		return err
	}
	message, err := mail.ReadMessage(bytes.NewReader(withoutBOM(data)))
	if err != nil {
		return corrupt(r.Type, "its header cannot be read")
	}
	r.add(document.Block{Text: mailText(message.Header.Get("Subject")), Heading: 1})
	for _, name := range []string{"From", "To", "Cc", "Date"} {
		if value := message.Header.Get(name); value != "" {
			r.add(document.Block{Text: name + ": " + mailText(value)})
		}
	}
	return r.mailPart(textproto.MIMEHeader(message.Header), message.Body, 0)
}

// mailText decodes a header's value, or leaves it as it is.
func mailText(value string) string {
	decoded, _ := mailWords.DecodeHeader(value)
	return strings.ToValidUTF8(cmp.Or(decoded, value), "")
}

func (r *reader) mailPart(header textproto.MIMEHeader, body io.Reader, depth int) error {
	kind, params, _ := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), "text/plain"))
	disposition, file, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	switch {
	case strings.HasPrefix(kind, "multipart/"):
		return r.mailParts(multipart.NewReader(body, params["boundary"]), kind == "multipart/alternative", depth+1)
	case disposition == "attachment", kind == "message/rfc822", strings.HasPrefix(kind, "application/"):
		if len(r.Warnings) == 0 {
			r.warn("Skipped the attachments, such as %q. Save them and upload them by themselves.",
				mailText(cmp.Or(file["filename"], params["name"], kind)))
		}
		return nil
	case kind != "text/plain" && kind != "text/html":
		return nil // a picture or a style that the text uses
	}

	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, body)
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	}
	if encoding, _ := charset.Lookup(params["charset"]); encoding != nil {
		body = encoding.NewDecoder().Reader(body)
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return corrupt(r.Type, "a part cannot be decoded")
	}
	text := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	if kind == "text/html" {
		return r.readHTML(text)
	}
	return r.readText(text)
}

// mailParts reads every part or, of alternatives, the first that has text.
func (r *reader) mailParts(parts *multipart.Reader, alternatives bool, depth int) error {
	if depth > maxNesting {
		return errTooDeep
	}
	for before := len(r.Blocks); !alternatives || len(r.Blocks) == before; {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return corrupt(r.Type, "a part cannot be found")
		}
		if err := r.mailPart(part.Header, part, depth); err != nil {
			return err
		}
	}
	return nil
}
