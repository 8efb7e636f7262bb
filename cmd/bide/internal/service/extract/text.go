package extract

import (
	"encoding/json"
	"errors"
	"html"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func (r *reader) readText(src source) error {
	text, err := r.loadText(src)
	if err != nil {
		return err
	}
	r.addText(unescaped(text))
	return nil
}

func (r *reader) addText(text string) {
	var lines []string
	for line := range strings.Lines(text + "\n\n") {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		} else {
			r.add(document.Block{Text: unwrap(lines)})
			lines = lines[:0]
		}
	}
}

var (
	jsonEscapes = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4}|\\[bfnrt"/\\])+`)
	jsonString  = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)
)

// unescaped spells out the characters that JSON or XML writes as escapes.
func unescaped(text string) string {
	switch {
	case strings.HasPrefix(text, "<?xml"):
		text = html.UnescapeString(text)
	case strings.Contains(text, `\`) && isJSON(text):
		text = unescapeJSON(text)
	case strings.Contains(text, `\u`): // JSON with comments, or in a log, beside backslashes that mean themselves
		text = jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
			if strings.Contains(quoted, `\u`) && json.Valid([]byte(quoted)) {
				return unescapeJSON(quoted)
			}
			return quoted
		})
	default:
		return text
	}
	return norm.NFC.String(terminalCodes.ReplaceAllString(text, ""))
}

func unescapeJSON(text string) string {
	return jsonEscapes.ReplaceAllStringFunc(text, func(escapes string) (plain string) {
		_ = json.Unmarshal([]byte(`"`+escapes+`"`), &plain) // the pattern admits only what is valid
		return plain
	})
}

// isJSON accepts one value or several, as in JSON Lines, the last of which may be cut off.
func isJSON(text string) bool {
	for values := json.NewDecoder(strings.NewReader(text)); ; {
		if err := values.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

// load returns all of a file in a text format.
func (r *reader) load(src source) ([]byte, error) {
	if limit := 2 * r.Limits.Text; src.Size() > limit { // twice, for UTF-16 and markup
		return nil, tooLarge("The file is %s, and the limit for text formats is %s.",
			size(src.Size()), size(limit))
	}
	data := make([]byte, src.Size())
	_, err := io.ReadFull(io.NewSectionReader(src, 0, src.Size()), data)
	return data, err
}

func (r *reader) loadText(src source) (string, error) {
	data, err := r.load(src)
	if err != nil {
		return "", err
	}
	return decode(data)
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

	// terminalCodes colour a saved log. Without their first byte they would stick to its words.
	terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
)

// decode accepts UTF-8, and UTF-16 with a byte order mark. Any other encoding would be a guess.
func decode(data []byte) (string, error) {
	text := lineEnds.Replace(string(withoutBOM(data)))
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) {
			return "", unknownEncoding(number, "is not valid UTF-8")
		} else if strings.ContainsRune(line, 0) {
			return "", unknownEncoding(number, "has a NUL byte, as binary data and unmarked UTF-16 do")
		}
	}
	return norm.NFC.String(terminalCodes.ReplaceAllString(text, "")), nil
}

func unknownEncoding(line int, fault string) error {
	return document.Fail(document.Unsupported,
		`The text is in an unknown encoding: line %d %s. Save the file as UTF-8 (in Excel, as "CSV UTF-8").`,
		line, fault)
}

// withoutBOM returns data as UTF-8 if a byte order mark gives its encoding, and otherwise as it is.
func withoutBOM(data []byte) []byte {
	// Neither transformer fails: they replace what they cannot decode.
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data
}
