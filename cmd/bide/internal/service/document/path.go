package document

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxPath is the most bytes in a path. PostgreSQL cannot index much more.
const MaxPath = 2000

// CleanPath returns a path as the service stores it, so that one file has one path on every system.
// Control characters and bytes that are not UTF-8 become %XX, which keeps such names apart.
func CleanPath(path string) string {
	var clean strings.Builder
	for path != "" {
		r, size := utf8.DecodeRuneInString(path)
		if unicode.IsControl(r) || r == utf8.RuneError && size == 1 {
			for _, b := range []byte(path[:size]) {
				fmt.Fprintf(&clean, "%%%02X", b)
			}
		} else {
			clean.WriteRune(r)
		}
		path = path[size:]
	}
	path = strings.TrimRight(norm.NFC.String(clean.String()), "/")
	for strings.HasPrefix(path, "/") || strings.HasPrefix(path, "./") {
		_, path, _ = strings.Cut(path, "/")
	}
	return path
}

// ParsePath returns the clean form of a path that a client gave, or a refusal.
func ParsePath(given string) (string, error) {
	path := CleanPath(given)
	if len(path) > MaxPath {
		return "", Refuse(Invalid, "The path is over %d bytes. Shorten it.", MaxPath)
	}
	for name := range strings.SplitSeq(path, "/") {
		if strings.TrimSpace(name) == "" || name == "." || name == ".." {
			return "", Refuse(Invalid,
				`The path %q has an empty name, "." or "..". Write it like team/travel.md.`, given)
		}
	}
	return path, nil
}

// Within reports whether a clean path is root, or lies in the folder root.
func Within(path, root string) bool { return path == root || strings.HasPrefix(path, root+"/") }
