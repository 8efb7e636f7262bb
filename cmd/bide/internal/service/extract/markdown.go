package extract

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

var frontMatter = regexp.MustCompile(`(?s)^---[ \t]*\n([\w-]+:.*?)\n---[ \t]*\n`)

// readMarkdown goes by way of HTML, which Markdown may hold anyway.
func (r *reader) readMarkdown(src source) error {
	text, err := r.loadText(src)
	if err != nil {
		return err
	}
	if m := frontMatter.FindStringSubmatch(text); m != nil {
		r.add(document.Block{Text: m[1]}) // Markdown would take it for a heading
		text = text[len(m[0]):]
	}
	if nestsTooDeeply(text) {
		return errTooDeep
	}
	text = keepSurplusCells(text)
	markdown := goldmark.New(
		goldmark.WithParser(markdownParser(text)),
		goldmark.WithExtensions(extension.Table),
		goldmark.WithRendererOptions(html.WithUnsafe(),
			renderer.WithNodeRenderers(util.Prioritized(inlineTags{}, 0),
				util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 0))),
	)
	var page strings.Builder
	if err := markdown.Convert([]byte(text), &page); err != nil {
		return err
	}
	return r.addHTML(escapeUnclosed(page.String()), nil)
}

var openers = regexp.MustCompile(`^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t]))+`)

// nestsTooDeeply looks for a line that opens a great many quotes or lists, on which the parser would
// spend quadratic time before the nesting could be measured.
func nestsTooDeeply(text string) bool {
	const enough = 8 * maxNesting // bytes
	for line := range strings.Lines(text) {
		if len(line) > 2*enough && len(openers.FindString(line[:2*enough])) > enough {
			return true
		}
	}
	return false
}

var formattingTag = regexp.MustCompile(
	`(?i)^<(!--|/?(a|abbr|b|br|code|del|details|div|em|font|i|img|input|ins|kbd|li|mark|ol|p|s|small|span|strike|strong|` +
		`sub|summary|sup|u|ul)[\s/>])`)

// inlineTags renders a tag inside a paragraph as text unless it is formatting. Otherwise List<String>
// would lose a word, and a mention of <script> the rest of the file.
type inlineTags struct{}

func (inlineTags) RegisterFuncs(funcs renderer.NodeRendererFuncRegisterer) {
	funcs.Register(ast.KindRawHTML, renderInlineTag)
}

func renderInlineTag(w util.BufWriter, text []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	tag := n.(*ast.RawHTML).Segments.Value(text)
	if !formattingTag.Match(tag) {
		tag = util.EscapeHTML(tag)
	}
	_, err := w.Write(tag)
	return ast.WalkSkipChildren, err
}
