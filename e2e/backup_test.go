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

	"github.com/bide/bide/internal/document"
	"github.com/bide/bide/internal/rig"
)

func TestABackupUnderLoadRestoresWhole(t *testing.T) {
	t.Parallel()
	const sections, maxFiles = 2, 600
	flags := rig.NewEmbedder(t, rig.Taking(20*time.Millisecond)).Flags()
	s := rig.Serve(t, flags...)

	// Every third file is deleted again, while its neighbours are at every stage.
	var accepted atomic.Int64
	var backedUp atomic.Bool
	var load errgroup.Group
	load.Go(func() error {
		for n := 0; n < maxFiles && !backedUp.Load(); n++ {
			doc, err := s.TryUpload(rig.Text(n, sections))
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
	rig.Eventually(t, "there is load", func() bool { return accepted.Load() >= 30 })
	promised, backup := int(accepted.Load()), filepath.Join(t.TempDir(), "backup")
	run(t, 0, "Backed up", "backup", "--data", s.Data, backup)
	backedUp.Store(true)
	rig.Check(t, load.Wait())
	s.Kill()

	restored, has := rig.Serve(t, append(flags, "--data", backup)...), map[int]bool{}
	for _, doc := range rig.Get[[]document.Document](restored.Client, "/documents/") {
		var n int
		_, err := fmt.Sscanf(doc.Filename, "log-%d.md", &n)
		rig.Check(t, err)
		has[n] = true
		restored.Wait(doc.ID)
		findOnce(t, restored.Client, rig.Marker(n, sections-1), doc.ID)
		if _, want := rig.Text(n, sections); !bytes.Equal(rig.Get[[]byte](restored.Client, "/documents/"+doc.ID+"/file"), want) {
			t.Errorf("%s has other bytes", doc.Filename)
		}
	}
	for n := range promised {
		if deleted := n%3 == 2; has[n] == deleted {
			t.Errorf("file %d: deleted %v, in the backup %v", n, deleted, has[n])
		}
	}
}
