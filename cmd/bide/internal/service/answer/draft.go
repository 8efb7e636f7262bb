package answer

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/bide/bide/cmd/bide/internal/service/openai"
)

// reasoningTags enclose a model's reasoning when its server does not part that from the answer.
var reasoningTags = []string{"<think>", "</think>", "<thinking>", "</thinking>"}

// A draft is a reply less its reasoning. One goroutine adds to it while another reads it.
type draft struct {
	mu    sync.Mutex
	text  []byte
	held  string // what may turn out to be the start of a tag
	inTag bool
	// tagSeen is false until the first tag. If that one closes, the prompt opened it, and all so far was reasoning.
	tagSeen  bool
	thinking bool
}

// add returns the length of the text so far.
func (d *draft) add(piece openai.Piece) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.held += piece.Text; d.held != ""; {
		tag := slices.IndexFunc(reasoningTags, func(tag string) bool {
			return strings.HasPrefix(d.held, tag) || strings.HasPrefix(tag, d.held)
		})
		if tag < 0 || !d.inTag && d.inCode() {
			next := 1 + strings.IndexByte(d.held[1:]+"<", '<')
			d.write(d.held[:next])
			d.held = d.held[next:]
			continue
		}
		rest, whole := strings.CutPrefix(d.held, reasoningTags[tag])
		if !whole {
			break
		}
		if d.inTag = d.held[1] != '/'; !d.inTag && !d.tagSeen {
			d.text = nil
		}
		d.held, d.tagSeen = rest, true
	}
	d.thinking = d.inTag || piece.Text == "" && (piece.Reasoning || d.thinking)
	return len(d.text)
}

// inCode reports whether the text ends inside Markdown code, where a tag is only quoted.
func (d *draft) inCode() bool { return bytes.Count(d.text, []byte("`"))%2 == 1 }

func (d *draft) write(text string) {
	if len(d.text) == 0 {
		text = strings.TrimLeft(text, " \r\n")
	}
	if !d.inTag {
		d.text = append(d.text, text...)
	}
}

// end releases what was held back, and returns the length of the text.
func (d *draft) end() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.write(d.held)
	d.held, d.thinking = "", false
	return len(d.text)
}

func (d *draft) read() (text string, thinking bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return string(d.text), d.thinking
}
