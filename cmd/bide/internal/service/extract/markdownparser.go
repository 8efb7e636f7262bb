package extract

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdownParser returns a parser for source that departs from CommonMark where that would lose text.
func markdownParser(source string) parser.Parser {
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		if block.Value == parser.NewHTMLBlockParser() {
			blocks[i].Value = closedBlocks{parser.NewHTMLBlockParser(), lastClosers(source)}
		}
	}
	const strikePriority, linkPriority = 500, 100 // goldmark's own
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithInlineParsers(util.Prioritized(doubleTildes{extension.NewStrikethroughParser()}, strikePriority)),
		parser.WithParagraphTransformers(util.Prioritized(linksButNotNotes{}, linkPriority)),
	)
}

// swallowing matches the tags that, left open, hide all that follows them, and the tags that close them.
var swallowing = regexp.MustCompile(`(?i)<(/?)(script|style|textarea|title|iframe|noembed|noframes|template|` +
	`select|nav|s|del|strike)[\s>]|<!--|-->`)

// closers holds, by name, where the last closing tag is. A comment's name is "".
type closers map[string]int

func lastClosers(source string) closers {
	last := closers{}
	for _, m := range swallowing.FindAllStringIndex(source, -1) {
		if name, closes := tagName(source[m[0]:m[1]]); closes {
			last[name] = m[0]
		}
	}
	return last
}

func tagName(tag string) (name string, closes bool) {
	return strings.ToLower(strings.Trim(tag, "</!-> \t\n\f")), tag[1] == '/' || tag[0] == '-'
}

func (c closers) leaveOpen(tag string, position int) bool {
	name, closes := tagName(tag)
	return !closes && c[name] <= position
}

// escapeUnclosed turns into text the tags that a writer only named.
func escapeUnclosed(page string) string {
	var escaped strings.Builder
	last, done := lastClosers(page), 0
	for _, m := range swallowing.FindAllStringIndex(page, -1) {
		if last.leaveOpen(page[m[0]:m[1]], m[0]) {
			escaped.WriteString(page[done:m[0]] + "&lt;")
			done = m[0] + 1
		}
	}
	return escaped.String() + page[done:]
}

// closedBlocks opens no block of HTML at such a tag, so that what follows is still Markdown.
type closedBlocks struct {
	parser.BlockParser
	last closers
}

func (p closedBlocks) Open(parent ast.Node, in text.Reader, c parser.Context) (ast.Node, parser.State) {
	line, segment := in.PeekLine()
	line = bytes.TrimLeft(line, " \t")
	if tag := swallowing.Find(line); tag != nil && bytes.HasPrefix(line, tag) &&
		p.last.leaveOpen(string(tag), segment.Start) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, in, c)
}

// doubleTildes strikes out nothing between single tildes, which mostly mean "about" or "to".
type doubleTildes struct{ parser.InlineParser }

func (p doubleTildes) Parse(parent ast.Node, in text.Reader, c parser.Context) ast.Node {
	if line, _ := in.PeekLine(); !bytes.HasPrefix(line, []byte("~~")) {
		return nil
	}
	return p.InlineParser.Parse(parent, in, c)
}

// linksButNotNotes leaves a footnote as text. One of a single word has the form of a link's definition.
type linksButNotNotes struct{}

func (linksButNotNotes) Transform(paragraph *ast.Paragraph, in text.Reader, c parser.Context) {
	for _, line := range paragraph.Lines().Sliced(0, paragraph.Lines().Len()) {
		if bytes.HasPrefix(bytes.TrimSpace(line.Value(in.Source())), []byte("[^")) {
			return
		}
	}
	parser.LinkReferenceParagraphTransformer.Transform(paragraph, in, c)
}
