package extract

import (
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// readEPUB reads the chapters in the order of the book's spine.
func (r *reader) readEPUB(a *archive) error {
	chapters, err := spine(a)
	if err != nil {
		return err
	}
	if err := checkDRM(a, chapters); err != nil {
		return err
	}
	for _, name := range chapters {
		data, err := a.bytes(name)
		if err != nil {
			return err
		}
		text, err := decodeHTML(data)
		if err != nil {
			return err
		}
		if err := r.addHTML(text); err != nil {
			return err
		}
	}
	return nil
}

func spine(a *archive) ([]string, error) {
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
		if !strings.HasPrefix(item.attr("media-type"), "image/") {
			parts[item.attr("id")] = resolve(name, item.attr("href"))
		}
	}
	var chapters []string
	seen := map[string]bool{"": true}
	for ref := range book.all("itemref") {
		if part := parts[ref.attr("idref")]; !seen[part] {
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
