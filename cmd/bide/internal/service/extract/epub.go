package extract

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// readEPUB reads the chapters in the order of the book's spine.
func (r *reader) readEPUB(a *archive) error {
	chapters, err := r.spine(a)
	if err != nil {
		return err
	}
	if err := checkDRM(a, chapters); err != nil {
		return err
	}
	sheets := styleSheets(a)
	for _, name := range chapters {
		data, err := a.bytes(name)
		if err != nil {
			return err
		}
		text, err := decodeHTML(data)
		if err != nil {
			return err
		}
		if err := r.addHTML(text, linkedRules(name, text, sheets)); err != nil {
			return err
		}
	}
	return nil
}

// styleSheets returns the rules of a book's style sheets, by the name of each in lower case.
func styleSheets(a *archive) map[string][]styleRule {
	sheets := map[string][]styleRule{}
	for name := range a.parts {
		if strings.HasSuffix(name, ".css") {
			data, _ := a.bytes(name) // the text is worth having without its styles
			sheets[name] = parseStyleSheet(string(withoutBOM(data)))
		}
	}
	return sheets
}

var sheetLink = regexp.MustCompile(`<link\s[^<>]*href=["']([^"'<>]+)`)

func linkedRules(chapter, text string, sheets map[string][]styleRule) (rules []styleRule) {
	for _, m := range sheetLink.FindAllStringSubmatch(text, -1) {
		rules = append(rules, sheets[strings.ToLower(resolve(chapter, m[1]))]...)
	}
	return rules
}

func (r *reader) spine(a *archive) ([]string, error) {
	container, err := a.xml("META-INF/container.xml")
	if err != nil {
		return nil, err
	}
	name := container.child("container", "rootfiles", "rootfile").attr("full-path")
	book, err := a.xml(name)
	if err != nil {
		return nil, err
	}
	parts := map[string]string{}
	for item := range book.all("item") {
		if kind := item.attr("media-type"); kind == "image/svg+xml" || !strings.HasPrefix(kind, "image/") {
			parts[item.attr("id")] = resolve(name, item.attr("href"))
		}
	}
	var chapters []string
	seen := map[string]bool{}
	for ref := range book.all("itemref") {
		if part := parts[ref.attr("idref")]; part == "" {
			r.warnPictures()
		} else if !seen[part] {
			chapters, seen[part] = append(chapters, part), true
		}
	}
	return chapters, nil
}

// checkDRM looks for encrypted chapters. Many free books encrypt only their fonts.
func checkDRM(a *archive, chapters []string) error {
	const list = "META-INF/encryption.xml"
	if !a.has(list) {
		return nil
	}
	root, err := a.xml(list)
	for ref := range root.all("CipherReference") {
		if slices.Contains(chapters, resolve("", ref.attr("URI"))) {
			return document.Fail(document.Encrypted, "The book is locked by DRM. Upload a copy without it.")
		}
	}
	return err
}
