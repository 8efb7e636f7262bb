// Package chunk packs a document's blocks into passages that fit an embedding model.
package chunk

import (
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// Split packs blocks into chunks of at most limit tokens, as count counts them, in linear time.
//
// A heading starts a chunk, and later chunks of its section repeat it. A table's row stays whole,
// under its column heads. Text that is too long for one chunk is cut between lines, failing that
// between sentences, and failing that between words, with a short overlap. All that a chunk holds, its
// headings included, is on the chunk's page, so a citation is always right.
func Split(blocks []document.Block, count func(string) int, limit int) []document.Chunk {
	p := packer{ruler: ruler{count: count, limit: max(limit, 1)}}
	for _, b := range blocks {
		if strings.TrimSpace(b.Text) == "" {
			continue
		}
		if b.Page != p.page {
			p.flush()
			p.page, p.trail = b.Page, nil
		}
		switch {
		case b.Heading > 0:
			p.addHeading(b)
		case b.Row:
			p.addRow(b)
		default:
			p.addText(b.Text)
		}
	}
	p.flush()
	return p.chunks
}

// The parts of a chunk that repeat text are kept to these fractions of it, since they are embedded
// again each time.
const (
	trailShare   = 4
	columnsShare = 2
	overlapShare = 16
)

// strayShare is the fraction of a chunk up to which text above a page's first heading stays with it.
const strayShare = 16

type heading struct {
	piece
	level int
}

// A packer fills one chunk at a time.
type packer struct {
	ruler
	chunks []document.Chunk
	page   int
	trail  []heading // the headings in force, outermost first

	above   []piece // the headings that the open chunk repeats
	pieces  []piece // its own text
	tokens  int
	hasBody bool   // it holds more than headings
	columns string // the column heads that its last row stands under
}

func (p *packer) addHeading(b document.Block) {
	// A running header or a page number would be a chunk that says nothing, yet is near to any short query.
	if len(p.trail) == 0 && p.tokens <= p.limit/strayShare {
		p.hasBody = false
	}
	p.trail = slices.DeleteFunc(p.trail, func(h heading) bool { return h.level >= b.Heading })
	if p.hasBody {
		p.flush()
	}
	h := heading{p.measure("\n" + b.Text), b.Heading}
	if h.tokens > p.limit/trailShare {
		p.addText(b.Text)
		return
	}
	p.add(h.piece)
	p.trail = append(p.trail, h)
}

func (p *packer) addRow(b document.Block) {
	row := p.measure("\n" + b.Text)
	if row.tokens > p.limit {
		p.addText(b.Text)
		return
	}
	if b.Columns != "" && (b.Columns != p.columns || p.tokens+row.tokens > p.limit) {
		heads := p.clip("\n"+b.Columns, min(p.limit/columnsShare, p.limit-row.tokens))
		row = piece{text: heads.text + row.text, tokens: heads.tokens + row.tokens}
	}
	p.add(row)
	p.hasBody, p.columns = true, b.Columns
	if b.Columns == "" {
		p.columns = b.Text // this row may be the heads of those that follow
	}
}

func (p *packer) addText(text string) {
	room := p.limit - tokensOf(p.headings(p.limit))
	for pc := range p.cut("\n"+text, room) {
		p.add(pc)
		p.hasBody = true
	}
	p.columns = ""
}

// add puts pc in the open chunk or, if there is no room, in a new one.
func (p *packer) add(pc piece) {
	var carried []piece
	if p.tokens+pc.tokens > p.limit {
		if pc.midLine {
			carried = tail(p.pieces, min(p.limit/overlapShare, p.limit-pc.tokens))
		}
		p.flush()
	}
	if len(p.pieces) == 0 {
		p.above = p.headings(p.limit - pc.tokens - tokensOf(carried))
		p.pieces, p.tokens = carried, tokensOf(p.above)+tokensOf(carried)
	}
	p.pieces = append(p.pieces, pc)
	p.tokens += pc.tokens
}

// headings returns the innermost headings that fit in room and in their share of a chunk.
func (p *packer) headings(room int) []piece {
	var all []piece
	for _, h := range p.trail {
		all = append(all, h.piece)
	}
	return tail(all, min(room, p.limit/trailShare))
}

func (p *packer) flush() {
	if text := trim(join(p.pieces)); text != "" {
		for _, content := range p.enforce(join(p.above) + "\n" + text) {
			p.chunks = append(p.chunks, document.Chunk{Content: content, Page: p.page})
		}
	}
	p.pieces, p.tokens, p.hasBody, p.columns = nil, 0, false, ""
}
