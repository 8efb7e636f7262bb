package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

// allBytes returns the contents of a folder's files, joined.
func allBytes(t *testing.T, dir string) (all []byte) {
	t.Helper()
	testenv.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		all = append(all, content...)
		return err
	}))
	return all
}

func databaseSize(t *testing.T, s *testenv.Server) int64 {
	t.Helper()
	info, err := os.Stat(filepath.Join(s.Data, "bide.db"))
	testenv.Check(t, err)
	return info.Size()
}

func TestDeletedTextLeavesTheFolderAndItsBackups(t *testing.T) {
	t.Parallel()
	// The index drops the start that a word shares with the one before it, so look for the end.
	const secret, trace = "qzxjvwkconfidentialq", "jvwkconfidentialq"
	s := testenv.Serve(t)
	var secrets []string
	for n := range 12 {
		name, content := testenv.Text(n, 20)
		if n%3 > 0 {
			content = bytes.ReplaceAll(content, []byte("tide"), []byte(secret))
		}
		if id := s.Wait(s.Upload(name, content)).ID; n%3 > 0 {
			secrets = append(secrets, id)
		}
	}
	var a answer.Answer
	testenv.Check(t, s.Call(http.MethodPost, "/answers/", answer.Question{Text: secret}, &a))
	s.Stop()
	before := databaseSize(t, s)
	if !bytes.Contains(allBytes(t, s.Data), []byte(trace)) {
		t.Fatal("the text cannot be seen even before it is deleted")
	}

	s.Start()
	testenv.Get[answer.Answer](s.Client, "/answers/"+a.ID)
	for _, id := range secrets {
		testenv.Check(t, s.Call(http.MethodDelete, "/documents/"+id, nil, nil))
	}
	if err := s.Call(http.MethodGet, "/answers/"+a.ID, nil, nil); !refused(err, http.StatusNotFound) {
		t.Errorf("the answer that cites it: %v", err)
	}
	backup := filepath.Join(t.TempDir(), "backup")
	run(t, 0, "Documents: 4", "backup", "--data", s.Data, backup)
	s.Stop()
	for _, dir := range []string{s.Data, backup} {
		if n := bytes.Count(allBytes(t, dir), []byte(trace)); n > 0 {
			t.Errorf("the deleted word is in %s %d times", dir, n)
		}
	}
	if after := databaseSize(t, s); after >= before {
		t.Errorf("the database had %d bytes, and has %d", before, after)
	}
}

func TestTheDatabaseIsPrivateInAFolderThatIsNot(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	t.Parallel()
	s := testenv.Serve(t)
	s.Upload(testenv.Text(0, 1))
	s.Kill()
	files, _ := filepath.Glob(filepath.Join(s.Data, "bide.db*"))
	for _, file := range files {
		testenv.Check(t, os.Chmod(file, 0o644)) // as the first release made them
	}
	s.Start()
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", file, info.Mode(), err)
		}
	}
}

func TestALostOriginalIsNamedByABackupAndRestoredByAnUpload(t *testing.T) {
	t.Parallel()
	s := testenv.Serve(t)
	s.Upload(testenv.Text(0, 1))
	name, content := testenv.Text(1, 1)
	id := s.Wait(s.Upload(name, content)).ID
	testenv.Check(t, os.Remove(filepath.Join(s.Data, "files", id)))

	run(t, 0, name, "backup", "--data", s.Data, filepath.Join(t.TempDir(), "backup"))
	run(t, 1, "--blob-url", "backup", "--data", s.Data, "--blob-url", t.TempDir(), filepath.Join(t.TempDir(), "backup"))
	if s.Upload(name, content) != id || !bytes.Equal(testenv.Get[[]byte](s.Client, "/documents/"+id+"/file"), content) {
		t.Error("the upload did not restore the original")
	}
}

func TestADamagedDatabaseIsNeverCalledHealthy(t *testing.T) {
	t.Parallel()
	s := testenv.Serve(t)
	s.Wait(s.Upload(testenv.Text(0, 1)))
	s.Stop()
	file := filepath.Join(s.Data, "bide.db")
	content, err := os.ReadFile(file)
	testenv.Check(t, err)

	const pageSize = 4096
	passage := bytes.Index(content, []byte(testenv.Section(0, 0)[:50]))
	clear(content[passage/pageSize*pageSize:][:pageSize])
	testenv.Check(t, os.WriteFile(file, content, 0o600))
	s.Start()
	testenv.Eventually(t, "the health check names the damage", func() bool {
		err := s.Call(http.MethodGet, "/health", nil, nil)
		return refused(err, http.StatusServiceUnavailable) && strings.Contains(err.Error(), "restore a backup")
	})
	s.Stop()

	serve := []string{"serve", "--addr", "127.0.0.1:0", "--model", "none", "--data", s.Data}
	testenv.Check(t, os.WriteFile(file, bytes.Repeat([]byte("x"), pageSize), 0o600))
	run(t, 1, "is damaged", serve...)
	testenv.Check(t, os.Truncate(file, 0))
	run(t, 1, "is empty or missing", serve...)
}

func TestEmptyFilesFailEachUnderItsOwnName(t *testing.T) {
	t.Parallel()
	s := testenv.Serve(t)
	for _, name := range []string{"a.txt", "b.txt", "a.txt"} {
		// Only a document that has failed is run again, so each must end before the next is sent.
		doc, err := s.TryUpload(name, nil)
		if err == nil { // it had not failed by the time of the reply
			_, err = s.TryWait(doc.ID)
		}
		if !refused(err, http.StatusUnprocessableEntity) {
			t.Fatalf("%s: got %v, want a failure", name, err)
		}
	}
	report := testenv.Get[[]byte](s.Client, "/stats")
	if !bytes.Contains(report, []byte(`Failed: 2 documents (\"a.txt\", \"b.txt\")`)) {
		t.Errorf("the statistics do not name both, latest first: %s", report)
	}
	if docs := testenv.Get[[]document.Document](s.Client, "/documents/"); len(docs) != 2 {
		t.Errorf("got %+v", docs)
	}
}
