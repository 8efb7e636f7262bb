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

const diskSize = 20 << 20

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

// fillThroughService uploads until the disk is full. Most of what fills it is
// then the database, whose log holds changes that there is no room to fold in.
func fillThroughService(t *testing.T, s *testenv.Server, disk string) (ids []string) {
	t.Helper()
	for {
		doc, err := s.TryUpload(testenv.Text(len(ids), 100))
		if refused(err, http.StatusInsufficientStorage) {
			fill(t, disk)
			return ids
		}
		testenv.Check(t, err)
		ids = append(ids, doc.ID)
		testenv.Eventually(t, "it is processed, or the disk is full", func() bool {
			var free syscall.Statfs_t
			testenv.Check(t, syscall.Statfs(disk, &free))
			return s.Document(doc.ID).Status.Ended() || free.Bavail < 16
		})
	}
}

func TestAFullDiskCanBeEmptiedThroughTheService(t *testing.T) {
	t.Parallel()
	for name, restart := range map[string]bool{"at once": false, "after a restart": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			disk := smallDisk(t)
			s := testenv.Serve(t, "--data", filepath.Join(disk, "data"))
			ids := fillThroughService(t, s, disk)
			if restart {
				s.Kill()
				s.Start()
			}
			for _, id := range ids {
				testenv.Check(t, s.Call(http.MethodDelete, "/documents/"+id, nil, nil))
			}
			if code := s.Stop(); code != 0 {
				t.Errorf("exit code %d", code)
			}
			s.Start()
			s.Wait(s.Upload(testenv.Text(0, 100)))
		})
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
