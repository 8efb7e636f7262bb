// Package folder finds the files that an upload names, and plans what makes a collection match them.
package folder

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A File is a file or folder under its two names.
type File struct {
	Local string // on this machine, starting as the user wrote it
	Path  string // in a collection
}

// A Root is a file or folder that the user named.
type Root struct {
	File
	IsFolder bool
}

// An Entry is a file to upload or, with Err, a file or folder that should be and cannot.
type Entry struct {
	File
	Err error

	size     int64
	resolved string // absolute and free of links
}

// A Link is a symbolic link that was not followed.
type Link struct {
	File
	Why string
}

// A Listing is what lies at some roots.
type Listing struct {
	Roots   []Root
	Entries []Entry
	Links   []Link

	// What a .gitignore names. A folder counts as one, and is not entered.
	IgnoredFiles, IgnoredFolders int

	passedOver map[string]string // why, by path
}

// Options say how to scan.
type Options struct {
	NoIgnore bool // read no .gitignore
	NoPaths  bool // paths will not be sent, so that two files may have the same
}

// Scan lists the files at the given names. It fails only if one of those is wrong.
func Scan(names []string, options Options) (*Listing, error) {
	l := &Listing{passedOver: map[string]string{}}
	for _, name := range names {
		if err := l.addRoot(name, options); err != nil {
			return nil, err
		}
	}
	if !options.NoPaths {
		l.claimPaths()
	}
	return l, nil
}

func (l *Listing) addRoot(name string, options Options) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is neither a file nor a folder; save it to a file first", name)
	}
	resolved, err := realPath(name)
	if err != nil {
		return err
	}
	root := Root{File{name, document.CleanPath(baseName(name, resolved, info))}, info.IsDir()}
	if root.Path == "" {
		return fmt.Errorf("%s has no name for paths to start with; name what is in it", name)
	}
	l.Roots = append(l.Roots, root)
	if !root.IsFolder {
		l.Entries = append(l.Entries, Entry{File: root.File, size: info.Size(), resolved: resolved})
		return nil
	}

	w := walker{Listing: l, resolved: resolved, listed: map[string]bool{}}
	if !options.NoIgnore {
		if w.rules, err = inheritRules(resolved); err != nil {
			return err
		}
	}
	if cleaned, err := os.Stat(filepath.Clean(name)); err != nil || !os.SameFile(info, cleaned) {
		root.Local = resolved // joining would cancel a link in the name against its ".."
	}
	w.walk(root.File, "")
	w.followLinks()
	return nil
}

// realPath resolves links as the system does. filepath.Abs alone would cancel a link against "..".
func realPath(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(resolved, "..") {
		here, err := realPath(".")
		return filepath.Join(here, resolved), err
	}
	if resolved, err = filepath.Abs(resolved); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(resolved)
}

// baseName returns what the user calls a file or folder, also if they wrote "." or "..".
func baseName(name, resolved string, info fs.FileInfo) string {
	if abs, err := filepath.Abs(name); err == nil {
		if there, err := os.Stat(abs); err == nil && os.SameFile(info, there) {
			resolved = abs
		}
	}
	_, base := filepath.Split(resolved)
	return cmp.Or(base, filepath.ToSlash(filepath.VolumeName(resolved)))
}

// claimPaths gives each path to one file, or else each upload would put one in the other's place.
func (l *Listing) claimPaths() {
	owners := map[string]Entry{}
	entries := l.Entries[:0]
	for _, e := range l.Entries {
		switch owner, taken := owners[e.Path]; {
		case !taken:
			owners[e.Path] = e
		case owner.resolved == e.resolved:
			continue
		default:
			e.Err = fmt.Errorf("%+q has the same path, %s; rename one, or upload a folder that holds both",
				owner.Local, e.Path)
		}
		entries = append(entries, e)
	}
	l.Entries = entries
}

// whyPassedOver says why a path, or a folder above it, was not looked at. It returns "" if it was.
func (l *Listing) whyPassedOver(p string) string {
	for ; p != "."; p = path.Dir(p) {
		if why := l.passedOver[p]; why != "" {
			return why
		}
	}
	return ""
}
