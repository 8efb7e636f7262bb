package folder

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

type tree = map[string]string

// write makes a new working directory. Content that starts with "-> " is the target of a link.
func write(t *testing.T, files tree) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs links, and names that Windows forbids")
	}
	t.Chdir(t.TempDir())
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			check(t, os.Symlink(target, name))
		} else {
			check(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scan(t *testing.T, names ...string) *Listing {
	t.Helper()
	l, err := Scan(names, Options{})
	check(t, err)
	return l
}

// paths returns the listing's paths, sorted, with "!" after each that has an error.
func paths(l *Listing) string {
	var all []string
	for _, e := range l.Entries {
		if e.Err != nil {
			e.Path += "!"
		}
		all = append(all, e.Path)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestPathsStartAtTheFoldersNameHoweverItIsWritten(t *testing.T) {
	write(t, tree{"team/sub/a.md": "a", "other/jump": "-> ../team/sub", "alias": "-> team"})
	top, _ := os.Getwd()
	for _, c := range []struct{ in, name, want string }{
		{"", "team", "team/sub/a.md"},
		{"", "./team//", "team/sub/a.md"},
		{"", top + "/team/.", "team/sub/a.md"},
		{"team", ".", "team/sub/a.md"},
		{"team/sub", "..", "team/sub/a.md"},
		{"other/jump", "..", "team/sub/a.md"},
		{"", "other/jump/..", "team/sub/a.md"},
		{"", "alias/", "alias/sub/a.md"},
		{"", "team/sub/a.md", "a.md"},
	} {
		t.Chdir(filepath.Join(top, c.in))
		l := scan(t, c.name)
		if got := paths(l); got != c.want {
			t.Errorf("%s in %q: got %s, want %s", c.name, c.in, got, c.want)
		} else if _, err := os.Stat(l.Entries[0].Local); err != nil {
			t.Errorf("%s in %q: %v", c.name, c.in, err)
		}
	}
}

func TestALinkIsFollowedOnlyToAFileThatIsSentAnyway(t *testing.T) {
	write(t, tree{
		"secret.md": "s", "team2/b.md": "s", "team/a.md": "a", "team/.env": "s", "team/.gitignore": "keys.md",
		"team/keys.md": "s", "team/same.md": "-> a.md", "team/out.md": "-> ../secret.md", "team/chain.md": "-> out.md",
		"team/sibling.md": "-> ../team2/b.md", "team/env.md": "-> .env", "team/k.md": "-> keys.md",
		"team/dir": "-> ../team2", "team/loop": "-> .", "team/broken.md": "-> gone.md",
	})
	if l := scan(t, "team"); paths(l) != "team/a.md team/same.md" || len(l.Links) != 8 {
		t.Errorf("listed %s, and named %v", paths(l), l.Links)
	}
	if got := paths(scan(t, "team/out.md")); got != "out.md" {
		t.Errorf("a link that is named lists %s", got)
	}
}

func TestTwoFilesNeverShareAPath(t *testing.T) {
	write(t, tree{"a/x.md": "1", "b/x.md": "2"})
	if got := paths(scan(t, "a/x.md", "./a/x.md", "b/x.md", "a", "a/")); got != "a/x.md x.md x.md!" {
		t.Error(got)
	}
}

func TestGitignore(t *testing.T) {
	for name, c := range map[string]struct {
		files          tree
		want           string
		ignored, whole int
	}{
		"nested and negated": {
			tree{"d/.gitignore": "*.log\nbuild/", "d/s/.gitignore": "!b.log", "d/a.log": "", "d/s/b.log": "", "d/build/c": ""},
			"d/s/b.log", 1, 1,
		},
		"from the repository above": {
			tree{".git/HEAD": "", ".gitignore": "/d/a\n/b", "d/a": "", "d/b": ""}, "d/b", 1, 0,
		},
		"not from above, outside a repository": {tree{".gitignore": "a", "d/a": ""}, "d/a", 0, 0},
		"an ignored folder that is named": {
			tree{".git/HEAD": "", ".gitignore": "*", "d/.gitignore": "b", "d/a": "", "d/b": ""}, "d/a", 1, 0,
		},
		"from Notepad":       {tree{"d/.gitignore": "\ufeffa\r\nb \r\n", "d/a": "", "d/b": "", "d/c": ""}, "d/c", 2, 0},
		"from an old Mac":    {tree{"d/.gitignore": "a\rb\r", "d/a": "", "d/b": "", "d/c": ""}, "d/c", 2, 0},
		"from PowerShell":    {tree{"d/.gitignore": "\xff\xfea\x00\r\x00\n\x00", "d/a": "", "d/c": ""}, "d/c", 1, 0},
		"decomposed accents": {tree{"d/.gitignore": "\u00e9\no\u0308", "d/e\u0301": "", "d/\u00f6": ""}, "", 2, 0},
		"too long to obey":   {tree{"d/s/.gitignore": strings.Repeat("#", maxIgnoreFile+1), "d/s/a": ""}, "d/s!", 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			write(t, c.files)
			if l := scan(t, "d"); paths(l) != c.want || l.IgnoredFiles != c.ignored || l.IgnoredFolders != c.whole {
				t.Errorf("listed %q, without %d files and %d folders", paths(l), l.IgnoredFiles, l.IgnoredFolders)
			}
		})
	}
}

func TestGitignoreAgreesWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	patterns := strings.Fields(`* *.md !*.md a a/ !a/ /a a/* !a/b a/** **/b a/**/x.md b/ !b /b/*.txt [!x].md ?.txt
		!x.md \#y #y !*/ x.* **`)
	random := rand.New(rand.NewPCG(1, 2))
	files := tree{}
	for round := range 30 {
		for _, dir := range []string{"", "a/", "b/", "a/b/", "b/a/"} {
			dir = "d/" + string(rune('A'+round%26)) + strings.Repeat("_", round/26) + "/" + dir
			for _, name := range []string{"x.md", "y.md", "x.txt", "#y"} {
				files[dir+name] = ""
			}
			for range random.IntN(3) {
				files[dir+".gitignore"] += patterns[random.IntN(len(patterns))] + "\n"
			}
		}
	}
	write(t, files)
	check(t, exec.CommandContext(t.Context(), "git", "init", "-q").Run())
	out, err := exec.CommandContext(t.Context(), "git", "ls-files", "-o", "--exclude-per-directory=.gitignore").Output()
	check(t, err)
	want := slices.DeleteFunc(strings.Fields(string(out)), func(p string) bool { return strings.Contains(p, "/.") })
	if got := paths(scan(t, "d")); got != strings.Join(want, " ") || len(want) < 100 {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
