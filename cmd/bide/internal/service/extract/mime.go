package extract

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/cention-sany/utf7"
	"github.com/jhillyerd/enmime/v2/mediatype"
	"golang.org/x/net/html/charset"
)

// A mailPart is an email or a part of one. Parts are cut apart here because package mime/multipart refuses much
// that mail programs write and show, and enmime guesses encodings and drops a base64 body that has a list's footer.
type mailPart struct {
	header map[string]string // by name in lower case
	kind   string
	params map[string]string
	body   string
}

var headerLine = regexp.MustCompile(`^([!-9;-~]+)[ \t]*:`)

// parseMailPart takes text whose lines end in "\n".
func parseMailPart(text string) mailPart {
	values, name := map[string][]string{}, ""
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		if m := headerLine.FindStringSubmatch(line); m != nil {
			name, line = strings.ToLower(m[1]), line[len(m[0]):]
		} else if line == "" {
			text = rest
			break
		} else if name == "" || line[0] != ' ' && line[0] != '\t' && !headerGoesOn(values[name], line, rest) {
			break // the blank line is missing
		}
		values[name], text = append(values[name], strings.TrimSpace(line)), rest
	}
	p := mailPart{header: map[string]string{}, body: text}
	for name, lines := range values {
		p.header[name] = strings.TrimSpace(strings.Join(lines, " "))
	}
	p.kind, p.params = parseMediaType(p.header["content-type"])
	p.kind = cmp.Or(p.kind, "text/plain")
	return p
}

// headerGoesOn reports whether a line that is not indented still belongs to the header's field before it.
func headerGoesOn(field []string, line, rest string) bool {
	return !strings.HasPrefix(line, "--") &&
		(strings.HasSuffix(field[len(field)-1], ";") || headerLine.MatchString(rest))
}

func parseMediaType(value string) (kind string, params map[string]string) {
	kind, params, _, err := mediatype.Parse(value)
	if err != nil {
		kind, _, _ = strings.Cut(strings.ToLower(value), ";")
	}
	return strings.TrimSpace(kind), params
}

// parts cuts a multipart body at its boundaries, and reports whether the closing one is there.
func (p mailPart) parts() (parts []mailPart, closed bool) {
	boundary, start, position := "--"+p.params["boundary"], -1, 0
	for line := range strings.Lines(p.body) {
		end := position
		position += len(line)
		after, found := strings.CutPrefix(strings.TrimSpace(line), boundary)
		if !found || after != "" && after != "--" {
			continue
		}
		if start >= 0 {
			parts = append(parts, parseMailPart(p.body[start:end]))
		}
		if start = position; after == "--" {
			return parts, true
		}
	}
	if start >= 0 {
		parts = append(parts, parseMailPart(p.body[start:]))
	}
	return parts, false
}

var (
	quotedBytes = regexp.MustCompile(`=(?:[0-9A-Fa-f]{2}|[ \t]*\n)`)
	base64Lines = regexp.MustCompile(`^[A-Za-z0-9+/=\s]*(?:\n|$)`)
)

func (p mailPart) encoding() string {
	return strings.ToLower(strings.Trim(p.header["content-transfer-encoding"], `";`))
}

func (p mailPart) stopsMidLine() bool {
	return p.body != "" && !strings.HasSuffix(p.body, "\n") && !strings.HasSuffix(p.body, "--") ||
		p.encoding() == "quoted-printable" && strings.HasSuffix(p.body, "=\n")
}

// content undoes the transfer encoding. What does not follow the encoding, such as the footer that a
// mailing list adds, stays as it is.
func (p mailPart) content() []byte {
	switch p.encoding() {
	case "quoted-printable":
		return quotedBytes.ReplaceAllFunc([]byte(p.body), func(quoted []byte) []byte {
			b, _ := hex.AppendDecode(nil, quoted[1:]) // nothing for a line's end
			return b
		})
	case "base64":
		var data []byte
		encoded := base64Lines.FindString(p.body)
		for run := range strings.SplitSeq(strings.Join(strings.Fields(encoded), ""), "=") {
			data, _ = base64.RawStdEncoding.AppendDecode(data, []byte(run)) // a last odd letter holds no byte
		}
		if footer := p.body[len(encoded):]; footer != "" {
			data = append(data, "\n\n"+footer...)
		}
		return data
	}
	return []byte(p.body)
}

// inUTF8 converts from the part's character set, unless data is plainly UTF-8 whatever the part declares.
func (p mailPart) inUTF8(data []byte) []byte {
	if strings.HasSuffix(strings.ToLower(p.params["charset"]), "utf-7") { // as in Exchange's reports
		if decoded, err := utf7.UTF7DecodeBytes(data); err == nil {
			return decoded
		}
	}
	encoding, name := charset.Lookup(p.params["charset"])
	plainlyUTF8 := utf8.Valid(data) && utf8.RuneCount(data) < len(data)
	if encoding == nil || name == "utf-8" || plainlyUTF8 {
		return data
	}
	data, _ = encoding.NewDecoder().Bytes(data) // it replaces what it cannot decode
	return data
}

var mailWords = mime.WordDecoder{CharsetReader: charset.NewReaderLabel}

// words decodes a header's value, or leaves it as it is.
func (p mailPart) words(value string) string {
	if !utf8.ValidString(value) {
		value = string(p.inUTF8([]byte(value)))
	}
	decoded, _ := mailWords.DecodeHeader(value)
	return strings.ToValidUTF8(cmp.Or(decoded, value), "\ufffd")
}
