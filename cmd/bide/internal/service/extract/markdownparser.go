package extract

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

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
	inlines := parser.DefaultInlineParsers()
	for i, inline := range inlines {
		if inline.Value == parser.NewEmphasisParser() {
			inlines[i].Value = wholeWords{parser.NewEmphasisParser()}
		}
	}
	const strikePriority, linkPriority = 500, 100 // goldmark's own
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(inlines...),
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

// wholeWords leaves the asterisks in 2*3*4 and 2**8, which are no emphasis.
type wholeWords struct{ parser.InlineParser }

func (p wholeWords) Parse(parent ast.Node, in text.Reader, c parser.Context) ast.Node {
	line, segment := in.PeekLine()
	before, after := in.PrecendingCharacter(), bytes.TrimLeft(line, "*")
	n := len(line) - len(after)
	if n == 0 || before > unicode.MaxASCII || !util.IsAlphaNumeric(byte(before)) || !util.IsAlphaNumeric(at(after, 0)) {
		return p.InlineParser.Parse(parent, in, c)
	}
	in.Advance(n)
	return ast.NewTextSegment(segment.WithStop(segment.Start + n))
}

var (
	tableRule = regexp.MustCompile(`^[\s>]*\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?)?\s*$`)
	cellEnd   = regexp.MustCompile(`\\?\|`)
)

// keepSurplusCells joins to a row's last cell those beyond it, which a table would drop.
func keepSurplusCells(source string) string {
	var kept strings.Builder
	columns := 0
	for line := range strings.Lines(source) {
		row := strings.TrimSpace(line)
		switch {
		case row == "", strings.HasPrefix(row, "```"), strings.HasPrefix(row, "~~~"):
			columns = 0
		case columns == 0 && strings.Contains(row, "|") && tableRule.MatchString(row):
			columns = strings.Count(strings.Trim(row, "|> "), "|") + 1
		case columns > 0:
			cells, ends := strings.Trim(row, "|> "), 0
			line = strings.Replace(line, cells, cellEnd.ReplaceAllStringFunc(cells, func(end string) string {
				if end == "|" {
					if ends++; ends >= columns {
						return `\|`
					}
				}
				return end
			}), 1)
		}
		kept.WriteString(line)
	}
	return kept.String()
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
