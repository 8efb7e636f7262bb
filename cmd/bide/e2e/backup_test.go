package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

func TestABackupUnderLoadRestoresWhole(t *testing.T) {
	t.Parallel()
	const sections, maxFiles = 2, 600
	flags := testenv.NewEmbedder(t, testenv.Taking(20*time.Millisecond)).Flags()
	s := testenv.Serve(t, flags...)

	// Every third file is deleted again, while its neighbours are at every stage.
	var accepted atomic.Int64
	var backedUp atomic.Bool
	var load errgroup.Group
	load.Go(func() error {
		for n := 0; n < maxFiles && !backedUp.Load(); n++ {
			doc, err := s.TryUpload(testenv.Text(n, sections))
			if err == nil && n%3 == 2 {
				err = s.Call(http.MethodDelete, "/documents/"+doc.ID, nil, nil)
			}
			if err != nil {
				return err
			}
			accepted.Add(1)
		}
		return nil
	})
	testenv.Eventually(t, "there is load", func() bool { return accepted.Load() >= 30 })
	promised, backup := int(accepted.Load()), filepath.Join(t.TempDir(), "backup")
	run(t, 0, "Backed up", "backup", "--data", s.Data, backup)
	backedUp.Store(true)
	testenv.Check(t, load.Wait())
	s.Kill()

	restored, has := testenv.Serve(t, append(flags, "--data", backup)...), map[int]bool{}
	for _, doc := range testenv.Get[[]document.Document](restored.Client, "/documents/") {
		var n int
		_, err := fmt.Sscanf(doc.Filename, "log-%d.md", &n)
		testenv.Check(t, err)
		has[n] = true
		restored.Wait(doc.ID)
		findOnce(t, restored.Client, testenv.Marker(n, sections-1), doc.ID)
		if _, want := testenv.Text(n, sections); !bytes.Equal(testenv.Get[[]byte](restored.Client, "/documents/"+doc.ID+"/file"), want) {
			t.Errorf("%s has other bytes", doc.Filename)
		}
	}
	for n := range promised {
		if deleted := n%3 == 2; has[n] == deleted {
			t.Errorf("file %d: deleted %v, in the backup %v", n, deleted, has[n])
		}
	}
}
