package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// printable keeps text that others wrote from steering the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, s)
}

// oneLine is printable for a name or a message that must not break a line.
func oneLine(s string) string { return strings.Join(strings.Fields(printable(s)), " ") }

// indent sets a passage off from the line that names its source.
func indent(text string) string {
	return "   " + strings.ReplaceAll(strings.TrimSpace(printable(text)), "\n", "\n   ")
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// printBody writes a reply's body on lines of its own: byte for byte, except to a terminal.
func printBody(w io.Writer, body []byte) error {
	text := string(body)
	if isTerminal(w) {
		text = printable(text)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// printJSONLine prints body on one line: as it is if it is JSON, and otherwise as a JSON string.
func printJSONLine(w io.Writer, body []byte) error {
	var line bytes.Buffer
	if json.Compact(&line, body) != nil {
		return printJSON(w, string(body))
	}
	return printBody(w, line.Bytes())
}

func printJSON(w io.Writer, value any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return printBody(w, line.Bytes())
}
