package extract

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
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
			blocks[i].Value = closedBlocks{parser.NewHTMLBlockParser(), unclosedTags(source)}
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

// unclosedTags returns, in order, where such tags begin that a writer only named.
func unclosedTags(source string) []int {
	open := map[string][]int{} // by name, which for a comment is ""
	for _, m := range swallowing.FindAllStringIndex(source, -1) {
		tag := source[m[0]:m[1]]
		name := strings.ToLower(strings.Trim(tag, "</!-> \t\n\f"))
		switch {
		case strings.HasSuffix(source[:m[0]], "`"): // quoted as code
		case tag[1] == '/' || tag == "-->":
			open[name] = open[name][:max(len(open[name])-1, 0)]
		default:
			open[name] = append(open[name], m[0])
		}
	}
	unclosed := slices.Concat(slices.Collect(maps.Values(open))...)
	slices.Sort(unclosed)
	return unclosed
}

// escapeUnclosed turns those tags into text.
func escapeUnclosed(page string) string {
	var escaped strings.Builder
	done := 0
	for _, start := range unclosedTags(page) {
		escaped.WriteString(page[done:start] + "&lt;")
		done = start + 1
	}
	return escaped.String() + page[done:]
}

// closedBlocks opens no block of HTML at one of them, so that what follows is still Markdown.
type closedBlocks struct {
	parser.BlockParser
	unclosed []int
}

func (p closedBlocks) Open(parent ast.Node, in text.Reader, c parser.Context) (ast.Node, parser.State) {
	line, segment := in.PeekLine()
	if _, found := slices.BinarySearch(p.unclosed, segment.Stop-len(bytes.TrimLeft(line, " \t"))); found {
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
