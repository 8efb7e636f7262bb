package files_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store/files"
	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

func TestStores(t *testing.T) {
	for name, location := range map[string]func(testing.TB) string{
		"default": func(testing.TB) string { return "" },
		"path":    func(t testing.TB) string { return t.TempDir() },
		"file":    func(t testing.TB) string { return "file:///" + filepath.ToSlash(t.TempDir()) },
		"s3":      storetest.S3,
	} {
		t.Run(name, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			ctx := t.Context()
			s, err := files.Open(ctx, location(t), t.TempDir())
			check(err)
			defer s.Close()
			check(s.Ping(ctx))
			for key, content := range map[string]string{"some": "some bytes", "empty": ""} {
				spooled, err := s.Spool()
				check(err)
				_, err = spooled.WriteString(content)
				check(errors.Join(err, spooled.Close(), s.Put(ctx, key, spooled.Name())))
				path, release, err := s.Fetch(ctx, key)
				check(err)
				if got, err := os.ReadFile(path); err != nil || string(got) != content {
					t.Errorf("fetched %q, %v", got, err)
				}
				release()
			}

			file, err := s.Open(ctx, "some")
			check(err)
			_, err = file.Seek(5, io.SeekStart)
			check(err)
			if got, _ := io.ReadAll(file); string(got) != "bytes" {
				t.Errorf("read %q", got)
			}
			check(file.Close())

			check(errors.Join(s.Delete(ctx, "some"), s.Delete(ctx, "some")))
			if _, _, err := s.Fetch(ctx, "some"); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("after the delete: %v", err)
			}
		})
	}
}

func TestFolderThatIsNotMountedIsAnOutage(t *testing.T) {
	ctx, dir := t.Context(), filepath.Join(t.TempDir(), "shared")
	s, err := files.Open(ctx, dir, "")
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.Rename(dir, dir+".away"), os.Mkdir(dir, 0o700)); err != nil {
		t.Fatal(err)
	}
	_, spool := s.Spool()
	_, open := s.Open(ctx, "key")
	_, _, fetch := s.Fetch(ctx, "key")
	for call, err := range map[string]error{
		"Spool": spool, "Open": open, "Fetch": fetch, "Ping": s.Ping(ctx), "Delete": s.Delete(ctx, "key"),
		"Put": s.Put(ctx, "key", filepath.Join(dir, "incoming", "spooled")),
	} {
		if !document.Refused(err, document.Unavailable) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want an outage that is not a missing file", call, err)
		}
	}
}

func TestClearSpoolTakesOnlyOurOldFiles(t *testing.T) {
	s, err := files.Open(t.Context(), t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	ours, err := s.Spool()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Dir(ours.Name())
	if err := errors.Join(ours.Close(), os.WriteFile(filepath.Join(dir, "theirs"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	s.ClearSpool(time.Hour)
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("with nothing old, %v are left", left)
	}
	s.ClearSpool(0)
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "theirs" {
		t.Errorf("%v are left", left)
	}
}

func TestUnknownLocationIsRefused(t *testing.T) {
	for _, location := range []string{"gs://bucket", "file://relative/folder"} {
		if _, err := files.Open(t.Context(), location, t.TempDir()); err == nil {
			t.Errorf("%s was accepted", location)
		}
	}
}
