package unigram

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A charsmap is SentencePiece's compiled table of replacements, usually NFKC with a few additions.
type charsmap struct {
	trie         []node // a double array: a node's children are at its base, XORed with their bytes
	replacements []byte // each ends with a zero byte
}

// A node is packed as the darts-clone library packs it.
type node uint32

const valueFlag node = 1 << 31 // the node is no child, but holds the value of the key that ends at its parent

func (n node) isChildFor(b byte) bool { return n&(valueFlag|0xff) == node(b) }
func (n node) endsKey() bool          { return n&(1<<8) != 0 }
func (n node) value() uint32          { return uint32(n &^ valueFlag) }

// base returns where the children of a node at the given index are.
func (n node) base(index uint32) uint32 {
	offset := uint32(n >> 10)
	if n&(1<<9) != 0 {
		offset <<= 8
	}
	return index ^ offset
}

// parseCharsmap reads the trie's size in bytes, the trie, and the replacements.
func parseCharsmap(data []byte) (charsmap, error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return charsmap{}, errors.New("its precompiled_charsmap is cut short")
	}
	size, data := binary.LittleEndian.Uint32(data), data[4:]
	m := charsmap{trie: make([]node, size/4), replacements: data[size:]}
	for i := range m.trie {
		m.trie[i] = node(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return m, nil
}

// normalize applies the table as Hugging Face's library does, which is not quite as SentencePiece does: a short
// grapheme cluster is replaced as a whole, and a longer one a character at a time.
func (m charsmap) normalize(text string) []byte {
	const shortCluster = 5 // bytes
	normal := make([]byte, 0, len(text))
	for clusters := graphemes.FromString(strings.ToValidUTF8(text, "\ufffd")); clusters.Next(); {
		for rest := clusters.Value(); rest != ""; {
			_, size := utf8.DecodeRuneInString(rest)
			part := rest[:size]
			if len(rest) <= shortCluster && rest == clusters.Value() {
				part = rest
			}
			if replacement, ok := m.lookUp(part); ok {
				normal, rest = append(normal, replacement...), rest[len(part):]
			} else {
				normal, rest = append(normal, rest[:size]...), rest[size:]
			}
		}
	}
	return normal
}

// lookUp returns the replacement for the shortest key that text begins with.
func (m charsmap) lookUp(text string) (replacement []byte, ok bool) {
	base := m.at(0).base(0)
	for _, b := range []byte(text) {
		index := base ^ uint32(b)
		child := m.at(index)
		if b == 0 || !child.isChildFor(b) {
			break
		}
		if base = child.base(index); child.endsKey() {
			start := min(int(m.at(base).value()), len(m.replacements))
			replacement, _, ok = bytes.Cut(m.replacements[start:], []byte{0})
			return replacement, ok
		}
	}
	return nil, false
}

// at returns a node, or one that leads nowhere if a damaged table points past its end.
func (m charsmap) at(index uint32) node {
	if index >= uint32(len(m.trie)) {
		return ^node(0)
	}
	return m.trie[index]
}
