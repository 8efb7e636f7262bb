package folder

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A walker adds one folder to a listing.
type walker struct {
	*Listing
	resolved string
	rules    *rules          // nil if none are obeyed
	listed   map[string]bool // by resolved path
	links    []Entry
}

// walk lists dir, which lies at rel in the root.
func (w *walker) walk(dir File, rel string) {
	children, err := os.ReadDir(dir.Local)
	if err == nil {
		err = w.rules.enter(rel) // without its rules, what they keep back would be sent
	}
	if err != nil {
		w.Entries = append(w.Entries, Entry{File: dir, Err: err})
		w.passedOver[dir.Path] = "it cannot be read"
		return
	}
	for _, child := range children {
		name := child.Name()
		rel := path.Join(rel, name)
		e := Entry{
			File:     File{filepath.Join(dir.Local, name), document.CleanPath(dir.Path + "/" + name)},
			resolved: filepath.Join(w.resolved, rel),
		}
		switch {
		case isClutter(name):
			w.passedOver[e.Path] = "it is hidden"
		case w.rules.ignore(rel, child.IsDir()):
			w.passedOver[e.Path] = "a .gitignore names it"
			if child.IsDir() {
				w.IgnoredFolders++
			} else {
				w.IgnoredFiles++
			}
		case child.IsDir():
			w.walk(e.File, rel)
		case child.Type()&os.ModeSymlink != 0:
			w.links = append(w.links, e)
		default:
			w.add(e)
		}
	}
}

func (w *walker) add(e Entry) {
	switch info, err := os.Stat(e.Local); {
	case err != nil:
		e.Err = err
	case info.Mode().IsRegular():
		e.size = info.Size()
	default:
		w.passedOver[e.Path] = "it is not a regular file"
		return
	}
	w.Entries, w.listed[e.resolved] = append(w.Entries, e), true
}

// followLinks adds the links to files that are listed anyway. Any other could lead to a secret.
func (w *walker) followLinks() {
	for _, e := range w.links {
		var why string
		switch target, err := filepath.EvalSymlinks(e.resolved); {
		case err != nil:
			why = "it is a broken link"
		case w.listed[target]:
			w.add(e)
			continue
		case !document.Within(filepath.ToSlash(target), filepath.ToSlash(w.resolved)):
			why = "it is a link that leads out of the folder"
		default:
			why = "it is a link to a folder, or to a file that is passed over"
		}
		w.Links, w.passedOver[e.Path] = append(w.Links, Link{e.File, why}), why
	}
}

// isClutter reports whether a name is one that its owner would not count among their documents.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "__MACOSX" ||
		strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini")
}
