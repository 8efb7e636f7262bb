package folder

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// strangerAt is how many documents it takes, with none of them in a folder, to doubt that it is theirs.
const strangerAt = 10

// missing returns a step for each stored path in the folders that has no entry. What was passed over
// has not left its folder, so it is kept.
func (l *Listing) missing(stored map[string][]document.Document) (gone, kept []Step) {
	present := map[string]bool{}
	for _, e := range l.Entries {
		present[e.Path] = true
	}
	for _, p := range slices.Sorted(maps.Keys(stored)) {
		i := slices.IndexFunc(l.Roots, func(r Root) bool { return r.holds(p) })
		if i < 0 || present[p] {
			continue
		}
		local := filepath.Join(l.Roots[i].Local, strings.TrimPrefix(p, l.Roots[i].Path))
		s := Step{Action: Delete, File: File{local, p}, Docs: stored[p], Why: l.whyPassedOver(p)}
		if s.Why == "" {
			gone = append(gone, s)
		} else {
			s.Action = Keep
			kept = append(kept, s)
		}
	}
	return gone, kept
}

func (r Root) holds(path string) bool { return r.IsFolder && strings.HasPrefix(path, r.Path+"/") }

// A WrongFolderError says that a folder does not look like the one whose documents would be deleted.
type WrongFolderError struct{ message string }

func (e *WrongFolderError) Error() string { return e.message }

// checkFolders refuses to delete on the word of a disk that is not mounted, or of a namesake.
func (l *Listing) checkFolders(steps, gone []Step) error {
	for _, root := range l.Roots {
		lost, bytes := 0, map[string]bool{}
		for _, s := range gone {
			if root.holds(s.Path) {
				lost++
				bytes[s.Docs[0].SHA256] = true
			}
		}
		empty := !slices.ContainsFunc(steps, func(s Step) bool { return root.holds(s.Path) })
		known := slices.ContainsFunc(steps, func(s Step) bool {
			return root.holds(s.Path) && (len(s.Docs) > 0 || s.sha256 != "" && bytes[s.sha256])
		})
		switch {
		case lost > 0 && empty:
			return &WrongFolderError{fmt.Sprintf("there are no files in %s; is its disk mounted? "+
				"To delete all of its documents, use bide delete", root.Local)}
		case lost >= strangerAt && !known:
			return &WrongFolderError{fmt.Sprintf("%s has none of the %d files that were uploaded as %s; is it another "+
				"folder of that name? If it is the right one, upload it once without --delete", root.Local, lost, root.Path)}
		}
	}
	return nil
}
