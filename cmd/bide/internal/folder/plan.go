package folder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path"
	"slices"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// An Action is what a step does.
type Action string

// The actions.
const (
	Add       Action = "add"       // send a file to a path that has no document
	Update    Action = "update"    // send a file as its path's next version
	Rename    Action = "rename"    // move the document that has the file's bytes, and whose own file has gone
	Retry     Action = "retry"     // run the file's document again, since its failure may pass
	Unchanged Action = "unchanged" // nothing, though its document may have failed or still be under way
	Fail      Action = "fail"      // nothing, because of Err
	Delete    Action = "delete"    // delete the documents of a file that has gone
	Keep      Action = "keep"      // nothing to the documents of a file that was passed over
)

// A Step is what happens to one file.
type Step struct {
	Action Action
	File
	Docs []document.Document // the listed versions that it acts on, latest first
	From string              // for Rename: the local name that has gone
	Why  string              // for Keep
	Err  error               // for Fail

	sha256 string // "" if no document has the file's size
}

// A Plan makes a collection match a listing. No step may start until those of the waves before it have
// ended, and the deletions come last. Thus nothing leaves search at one path before it is at its next.
type Plan struct {
	Waves     [][]Step
	Deletions []Step
	Kept      []Step
}

// PlanOptions say what a plan is to do beside sending new bytes.
type PlanOptions struct {
	Delete bool // rename or delete the documents of files that have left the folders
	Resend bool // send unchanged files too
}

// Plan compares the listing with the documents that a collection lists at its roots.
func (l *Listing) Plan(ctx context.Context, docs []document.Document, options PlanOptions) (*Plan, error) {
	stored, sizes := map[string][]document.Document{}, map[int64]bool{}
	for _, doc := range slices.SortedFunc(slices.Values(docs), latestFirst) {
		stored[doc.Path], sizes[doc.Size] = append(stored[doc.Path], doc), true
	}
	steps := make([]Step, len(l.Entries))
	for i, e := range l.Entries {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		s := Step{File: e.File, Docs: stored[e.Path], Err: e.Err}
		if s.Err == nil && sizes[e.size] {
			s.sha256, s.Err = hashFile(e.Local)
		}
		s.Action = s.compare(options.Resend)
		steps[i] = s
	}

	plan := &Plan{}
	if options.Delete {
		var gone []Step
		gone, plan.Kept = l.missing(stored)
		if err := l.checkFolders(steps, gone); err != nil {
			return nil, err
		}
		if plan.Deletions = gone; !options.Resend {
			plan.Deletions = findRenames(steps, gone)
		}
	}
	plan.Waves = inWaves(steps, stored)
	return plan, nil
}

func latestFirst(a, b document.Document) int { return cmp.Compare(b.Version, a.Version) }

func hashFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// verdicts are the failures that lie in a file's bytes, so that each upload would only repeat them.
var verdicts = []document.Code{
	document.Encrypted, document.Empty, document.Corrupt, document.Unsupported, document.TooLarge,
}

func (s *Step) compare(resend bool) Action {
	switch {
	case s.Err != nil:
		return Fail
	case len(s.Docs) == 0:
		return Add
	case resend || s.sha256 == "" || s.sha256 != s.Docs[0].SHA256:
		return Update
	case s.Docs[0].Status == document.Failed && !slices.Contains(verdicts, s.Docs[0].ErrorCode):
		return Retry
	default:
		return Unchanged
	}
}

func (s *Step) sends() bool { return s.Action == Add || s.Action == Update }

// findRenames turns the sending of bytes that a gone file had into a rename, and returns the gone
// files that remain. Among equal files, one that has kept its name takes its own history along.
func findRenames(steps, gone []Step) []Step {
	for _, key := range []func(sha256, p string) string{
		func(sha256, p string) string { return sha256 + "/" + path.Base(p) },
		func(sha256, _ string) string { return sha256 },
	} {
		takers := map[string][]*Step{}
		for i := range steps {
			if s := &steps[i]; s.sends() && s.sha256 != "" {
				k := key(s.sha256, s.Path)
				takers[k] = append(takers[k], s)
			}
		}
		gone = slices.DeleteFunc(gone, func(old Step) bool {
			k := key(old.Docs[0].SHA256, old.Path)
			if len(takers[k]) == 0 {
				return false
			}
			s := takers[k][0]
			s.Action, s.Docs, s.From, takers[k] = Rename, old.Docs, old.Local, takers[k][1:]
			return true
		})
	}
	return gone
}

// inWaves puts off each step that would replace bytes which are still on their way to another path,
// as when report.md has become report-old.md and there is a new report.md.
func inWaves(steps []Step, stored map[string][]document.Document) (waves [][]Step) {
	for len(steps) > 0 {
		arriving := map[string]bool{}
		for _, s := range steps {
			if s.sha256 != "" && (s.Action != Unchanged || !s.Docs[0].Status.Ended()) {
				arriving[s.sha256] = true
			}
		}
		var now, later []Step
		for _, s := range steps {
			if (s.sends() || s.Action == Rename) && slices.ContainsFunc(stored[s.Path], func(d document.Document) bool {
				return d.SHA256 != s.sha256 && arriving[d.SHA256]
			}) {
				later = append(later, s)
			} else {
				now = append(now, s)
			}
		}
		if len(now) == 0 { // files have swapped names, which no order helps
			now, later = later, nil
		}
		waves, steps = append(waves, now), later
	}
	return waves
}
