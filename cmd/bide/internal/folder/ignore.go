package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const maxIgnoreFile = 10 << 20 // bytes

// rules are the patterns of the .gitignore files that bear on one folder. Nil rules ignore nothing.
type rules struct {
	matcher gitignore.Matcher
	top     string // the repository that the folder is in, or else the folder
	start   string // the folder, relative to top and with slashes
}

// inheritRules returns the rules that a folder gets from those above it in its repository. A folder
// that they ignore gets none, since the user has asked for it by name.
func inheritRules(folder string) (*rules, error) {
	top := repositoryOf(folder)
	r := &rules{top: top}
	for name := range strings.SplitSeq(filepath.ToSlash(strings.TrimPrefix(folder, top)), "/") {
		if name == "" {
			continue
		}
		if err := r.enter(""); err != nil {
			return nil, err
		}
		if r.ignore(name, true) {
			return &rules{top: folder}, nil
		}
		r.start = path.Join(r.start, name)
	}
	return r, nil
}

// repositoryOf returns the top of the Git repository that holds a folder, or else the folder.
func repositoryOf(folder string) string {
	for dir := folder; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		} else if dir == filepath.Dir(dir) {
			return folder
		}
	}
}

// enter adds the .gitignore of the directory at rel in the folder, if it has one.
func (r *rules) enter(rel string) error {
	if r == nil {
		return nil
	}
	dir := path.Join(r.start, rel)
	file := filepath.Join(r.top, dir, ".gitignore")
	switch info, err := os.Stat(file); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return nil
	case info.Size() > maxIgnoreFile:
		return fmt.Errorf("%s is over %d MiB; shorten it, or use --no-ignore", file, maxIgnoreFile>>20)
	}
	patterns, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	// PowerShell writes UTF-16, and macOS may spell a name's accents otherwise than an editor does.
	if patterns, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), patterns); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if !bytes.Contains(patterns, []byte("\n")) { // elsewhere a carriage return can be part of a name
		patterns = bytes.ReplaceAll(patterns, []byte("\r"), []byte("\n"))
	}
	r.matcher.AddPatterns(norm.NFC.Bytes(patterns), norm.NFC.String(dir))
	return nil
}

// ignore reports whether the rules name what lies at rel in the folder.
func (r *rules) ignore(rel string, isDir bool) bool {
	return r != nil && r.matcher.MatchPath(norm.NFC.String(path.Join(r.start, rel)), isDir)
}
