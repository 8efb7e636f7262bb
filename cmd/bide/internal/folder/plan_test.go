package folder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func documentsOf(stored tree) (docs []document.Document) {
	for path, content := range stored {
		docs = append(docs, document.Document{ID: path, Path: path, Version: 1, Status: document.Processed,
			Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
	}
	return docs
}

// describe gives the steps that do something, with "|" between waves.
func describe(plan *Plan) string {
	var waves []string
	for _, wave := range append(plan.Waves, plan.Deletions, plan.Kept) {
		var steps []string
		for _, s := range wave {
			if s.Action != Unchanged {
				steps = append(steps, strings.TrimSpace(fmt.Sprint(s.Action, " ", s.Path, " ", s.From)))
			}
		}
		if len(steps) > 0 {
			waves = append(waves, strings.Join(steps, ", "))
		}
	}
	return strings.Join(waves, " | ")
}

func TestPlanWithDelete(t *testing.T) {
	for name, c := range map[string]struct {
		stored, files tree
		want          string
	}{
		"edit, rename, remove and add": {
			tree{"d/a": "120", "d/b": "b", "d/c": "c", "d/same": "s"},
			tree{"d/a": "150", "d/s/b2": "b", "d/new": "n", "d/same": "s"},
			"update d/a, add d/new, rename d/s/b2 d/b | delete d/c",
		},
		"nothing outside the folder": {
			tree{"d/a": "a", "d2/a": "x", "d.md": "y", "d": "z", "": "no path"}, tree{"d/a": "a", "d/x": "x"}, "add d/x",
		},
		"a copy": {tree{"d/a": "a"}, tree{"d/a": "a", "d/b": "a"}, "add d/b"},
		"equal files keep their own history": {
			tree{"d/x/a": "1", "d/y/b": "1"}, tree{"d/p/b": "1", "d/q/a": "1"}, "rename d/p/b d/y/b, rename d/q/a d/x/a",
		},
		"rotated": {
			tree{"d/0": "b", "d/1": "a"}, tree{"d/0": "c", "d/1": "b", "d/2": "a"}, "add d/2 | update d/1 | update d/0",
		},
		"swapped":                {tree{"d/a": "a", "d/b": "b"}, tree{"d/a": "b", "d/b": "a"}, "update d/a, update d/b"},
		"a file became a folder": {tree{"d/a": "a"}, tree{"d/a/b": "b"}, "add d/a/b | delete d/a"},
		"names as other systems spell them": {
			tree{"d/\u00e9": "a", "d/x%01%0A": "b"}, tree{"d/e\u0301": "a", "d/x\x01\n": "b"}, "",
		},
		"what is passed over has not left": {
			tree{"d/a": "a", "d/b": "b", "d/old/c": "c", "d/disk/e": "e", "d/.f": "f"},
			tree{"d/.gitignore": "b\nold/", "d/a": "a", "d/b": "b", "d/b2": "b", "d/old/c": "c", "d/disk": "-> gone", "d/.f": "f"},
			"add d/b2 | keep d/.f, keep d/b, keep d/disk/e, keep d/old/c",
		},
	} {
		t.Run(name, func(t *testing.T) {
			write(t, c.files)
			plan, err := scan(t, "d").Plan(t.Context(), documentsOf(c.stored), PlanOptions{Delete: true})
			check(t, err)
			if got := describe(plan); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestWhatCannotBeReadIsNotTakenForGone(t *testing.T) {
	write(t, tree{"d/a": "a", "d/private/b": "b"})
	check(t, os.Chmod("d/private", 0))
	defer os.Chmod("d/private", 0o700)                 //nolint:errcheck // only so that it can be removed
	if _, err := os.ReadDir("d/private"); err == nil { // root reads anything, but not a link to itself
		check(t, os.Symlink(".gitignore", "d/private/.gitignore"))
	}
	plan, err := scan(t, "d").Plan(t.Context(), documentsOf(tree{"d/a": "a", "d/private/b": "b"}), PlanOptions{Delete: true})
	check(t, err)
	if got := describe(plan); got != "fail d/private | keep d/private/b" {
		t.Error(got)
	}
}

func TestNothingIsDeletedOnTheWordOfTheWrongFolder(t *testing.T) {
	stored := tree{}
	for i := range strangerAt {
		stored[fmt.Sprint("d/", i)] = fmt.Sprint(i)
	}
	for name, c := range map[string]struct {
		files   tree
		refused bool
	}{
		"not mounted":       {tree{"d/.keep": ""}, true},
		"a namesake":        {tree{"d/other": "x"}, true},
		"all moved within":  {tree{"d/sub/1": "1"}, false},
		"one file, changed": {tree{"d/1": "x"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			write(t, c.files)
			_, err := scan(t, "d").Plan(t.Context(), documentsOf(stored), PlanOptions{Delete: true})
			if _, refused := errors.AsType[*WrongFolderError](err); refused != c.refused {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestOnlyAFailureThatMayPassIsRetried(t *testing.T) {
	write(t, tree{"d/a": "a"})
	for code, want := range map[document.Code]string{document.Embedder: "retry d/a", document.Encrypted: ""} {
		docs := documentsOf(tree{"d/a": "a"})
		docs[0].Status, docs[0].ErrorCode = document.Failed, code
		plan, err := scan(t, "d").Plan(t.Context(), docs, PlanOptions{})
		check(t, err)
		if got := describe(plan); got != want {
			t.Errorf("%s: got %q", code, got)
		}
	}
}

// A plan is cut off at any step, as by kill -9, and made again from what is stored by then.
func TestAnyPlanEndsInTheFoldersContentsAndLosesNothingOnTheWay(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		// Contents only ever move to later names, so that no two files swap.
		stored, files := tree{}, tree{"d/z": "z"}
		for i := range 8 {
			content := fmt.Sprint("old", i)
			stored[fmt.Sprint("d/", i)] = content
			for range random.IntN(3) {
				files[fmt.Sprint("d/", i+random.IntN(3))] = content
			}
		}
		files[fmt.Sprint("d/", random.IntN(8))] = "new"
		write(t, files)
		lasting := slices.DeleteFunc(slices.Collect(maps.Values(files)), func(c string) bool { return c[0] != 'o' })

		for _, budget := range []int{random.IntN(10), 100} {
			plan, err := scan(t, "d").Plan(t.Context(), documentsOf(stored), PlanOptions{Delete: true})
			check(t, err)
			for _, wave := range plan.Waves {
				random.Shuffle(len(wave), func(i, j int) { wave[i], wave[j] = wave[j], wave[i] })
			}
			steps := append(slices.Concat(plan.Waves...), plan.Deletions...)
			for _, s := range steps[:min(budget, len(steps))] {
				switch s.Action {
				case Add, Update:
					stored[s.Path] = files[s.Path]
				case Rename:
					stored[s.Path] = stored[s.Docs[0].Path]
					fallthrough
				case Delete:
					delete(stored, s.Docs[0].Path)
				}
				for _, content := range lasting {
					if !slices.Contains(slices.Collect(maps.Values(stored)), content) {
						t.Fatalf("%s is missing after %s %s of %s", content, s.Action, s.Path, describe(plan))
					}
				}
			}
		}
		if !maps.Equal(stored, files) {
			t.Fatalf("stored %v, want %v", stored, files)
		}
	}
}
