package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// listFiles expands folders. It fails before anything is sent if a path cannot be read.
func listFiles(args []string) (paths []string, err error) {
	for _, arg := range args {
		info, err := os.Stat(arg)
		switch {
		case err != nil:
			return nil, usageError{err}
		case info.Mode().IsRegular():
			paths = append(paths, arg)
			continue
		case !info.IsDir():
			return nil, usagef("%s is neither a file nor a folder; save it to a file first", arg)
		}
		root := arg + string(filepath.Separator) // enters a link to a folder, too
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if path != root && isClutter(entry.Name()) {
				if entry.IsDir() {
					return fs.SkipDir
				}
			} else if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
				paths = append(paths, path) // a broken link fails by itself, in its turn
			}
			return nil
		})
		if err != nil {
			return nil, usageError{err}
		}
	}
	if len(paths) == 0 {
		return nil, usagef("there are no files in %s", strings.Join(args, ", "))
	}
	return paths, nil
}

// isClutter reports whether a name is one that its owner would not count among their documents.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "__MACOSX" ||
		strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini")
}
