package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

const diskSize = 16 << 20

func smallDisk(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", diskSize)); err != nil {
		t.Skipf("needs the right to mount a small tmpfs: %v", err)
	}
	t.Cleanup(func() { testenv.Check(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

// fill takes all the room that is left on a small disk.
func fill(t *testing.T, disk string) (ballast string) {
	t.Helper()
	ballast = filepath.Join(disk, "ballast")
	if err := os.WriteFile(ballast, make([]byte, diskSize), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	return ballast
}

func TestAFullDiskCanBeEmptiedThroughTheService(t *testing.T) {
	t.Parallel()
	for _, restart := range []bool{false, true} {
		disk := smallDisk(t)
		s := testenv.Serve(t, "--data", filepath.Join(disk, "data"))
		var ids []string
		for n := range 3 {
			name, content := testenv.Text(n, 5)
			ids = append(ids, s.Wait(s.Upload(name, append(content, bytes.Repeat([]byte("\n"), 1<<20)...))).ID)
		}
		if restart {
			s.Stop()
		}
		fill(t, disk)
		if restart {
			s.Start()
		}
		if _, err := s.TryUpload("large.txt", make([]byte, diskSize)); !refused(err, http.StatusInsufficientStorage) {
			t.Fatalf("got %v, want 507", err)
		}
		for _, id := range ids {
			testenv.Check(t, s.Call(http.MethodDelete, "/documents/"+id, nil, nil))
		}
		s.Wait(s.Upload(testenv.Text(9, 1)))
		s.Stop()
	}
}

func TestAReadOnlyFolderIsRefusedWithItsCure(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	testenv.Serve(t, "--data", disk).Stop()
	testenv.Check(t, syscall.Mount("", disk, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	run(t, 1, "cannot write to its data folder", "serve", "--addr", "127.0.0.1:0", "--model", "none", "--data", disk)
}

func TestAFullDiskRefusesUploadsAndHarmsNothing(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	s := testenv.Serve(t, "--data", filepath.Join(disk, "data"))
	ids := []string{s.Wait(s.Upload(testenv.Text(0, 2))).ID}

	requireFull := func(_ document.Document, err error) {
		t.Helper()
		if !refused(err, http.StatusInsufficientStorage) {
			t.Fatalf("got %v, want 507", err)
		}
	}
	requireFull(s.TryUpload("huge.txt", bytes.Repeat([]byte("x"), 2*diskSize)))

	// With a little room left, it is the database that meets the end, under an upload or a job.
	ballast := fill(t, disk)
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
	if code := s.Stop(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	s.Start()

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
