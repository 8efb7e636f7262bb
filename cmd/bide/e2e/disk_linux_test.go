package e2e

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

func TestAFullDiskRefusesUploadsAndHarmsNothing(t *testing.T) {
	t.Parallel()
	const size = 16 << 20
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=16m"); err != nil {
		t.Skipf("needs the right to mount a small tmpfs: %v", err)
	}
	t.Cleanup(func() { testenv.Check(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	s := testenv.Serve(t, "--data", filepath.Join(disk, "data"))
	ids := []string{s.Wait(s.Upload(testenv.Text(0, 2))).ID}

	requireFull := func(_ document.Document, err error) {
		t.Helper()
		if !refused(err, http.StatusInsufficientStorage) {
			t.Fatalf("got %v, want 507", err)
		}
	}
	requireFull(s.TryUpload("huge.txt", bytes.Repeat([]byte("x"), 2*size)))

	// With a little room left, it is the database that meets the end, under an upload or a job.
	ballast := filepath.Join(disk, "ballast")
	if err := os.WriteFile(ballast, make([]byte, size), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	info, err := os.Stat(ballast)
	testenv.Check(t, err)
	testenv.Check(t, os.Truncate(ballast, info.Size()-512<<10))
	for {
		doc, err := s.TryUpload(testenv.Text(len(ids), 2))
		if err != nil {
			requireFull(doc, err)
			break
		}
		ids = append(ids, doc.ID)
	}
	s.Kill()
	s.Start()
	findOnce(t, s.Client, testenv.Marker(0, 1), ids[0])

	testenv.Check(t, os.Remove(ballast))
	ids = append(ids, s.Upload(testenv.Text(len(ids), 2)))
	for n, id := range ids {
		s.Wait(id)
		findOnce(t, s.Client, testenv.Marker(n, 1), id)
	}
	if docs := testenv.Get[[]document.Document](s.Client, "/documents/"); len(docs) != len(ids) {
		t.Errorf("%d documents, want the %d that were accepted", len(docs), len(ids))
	}
}
