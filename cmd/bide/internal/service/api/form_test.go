package api

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestANameMayHoldControlCharacters(t *testing.T) {
	t.Parallel()
	const content = "\x01\r\n--frontiers\r\n\x1b\r\r\n--frontie\r\n\x7f"
	s := newService(t, Config{}, idle)
	doc := s.queue(at("a\x1bb.txt"), file("a\x1bb.txt", content))
	if doc.Filename != "a b.txt" || doc.Path != "a%1Bb.txt" {
		t.Errorf("got %+v", doc)
	}
	if got := s.call("GET /documents/"+doc.ID+"/file", "").body; string(got) != content {
		t.Errorf("the file came back as %q", got)
	}
}

func FuzzFormCleanerChangesOnlyHeaders(f *testing.F) {
	f.Add("\x01\r\n--frontier-\r\n\x02\r")
	f.Add("")
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(newline+content+newline, "\r\n--frontier\r\n") {
			t.Skip("a form cannot carry its own boundary")
		}
		sent, want := form(file("\x01", content), file("\x7f", content)), form(file(" ", content), file(" ", content))
		for _, r := range []io.Reader{strings.NewReader(sent), iotest.OneByteReader(strings.NewReader(sent))} {
			if got, _ := io.ReadAll(newFormCleaner(r, "frontier")); string(got) != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}
