package embed

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
)

// prefixes are what a model was trained to find before each text.
type prefixes struct{ query, passage string }

var e5Name = regexp.MustCompile(`(^|[^a-z0-9])e5[-_](small|base|large)`)

// prefixesByName knows the E5 models, whose files do not tell. Their instruct variants want a task described.
func prefixesByName(model string) prefixes {
	if name := strings.ToLower(filepath.Base(model)); e5Name.MatchString(name) && !strings.Contains(name, "instruct") {
		return prefixes{query: "query: ", passage: "passage: "}
	}
	return prefixes{}
}

// declaredPrefixes returns those that the model's files give, if any.
func (f folder) declaredPrefixes() (prefixes, error) {
	var file struct {
		Prompts struct{ Query, Document, Passage string }
	}
	if err := f.decode(promptsFile, &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return prefixes{}, err
	}
	return prefixes{query: file.Prompts.Query, passage: cmp.Or(file.Prompts.Document, file.Prompts.Passage)}, nil
}

// mark ends a model's identity, to keep its vectors apart from those made with another prefix or with none.
// The query's prefix has no part in it, since it changes nothing that is stored.
func (p prefixes) mark() string {
	if p.passage == "" {
		return ""
	}
	return fmt.Sprintf("+prefix-%.4x", sha256.Sum256([]byte(p.passage)))
}
