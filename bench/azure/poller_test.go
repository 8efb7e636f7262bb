// Package azure tests that the poller of Azure's SDK, unchanged, can follow an upload.
package azure

import (
	"bytes"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"

	"github.com/bide/bide/internal/document"
	"github.com/bide/bide/internal/rig"
)

func TestMain(m *testing.M) {
	defer rig.RemoveBinary()
	m.Run()
}

func TestPoller(t *testing.T) {
	for name, reach := range map[string]func(*testing.T, *rig.Server) rig.Client{
		"directly":     func(_ *testing.T, s *rig.Server) rig.Client { return s.Client },
		"behind nginx": func(t *testing.T, s *rig.Server) rig.Client { return rig.Nginx(t, s) },
	} {
		t.Run(name, func(t *testing.T) {
			// With no workers yet, both documents are sure to be seen running.
			s := rig.Serve(t, "--workers", "0")
			service := reach(t, s)
			good, bad := start(t, service, "good.txt", "The ferry leaves at noon."), start(t, service, "bad.pdf", "%PDF-1.7")
			s.Stop()
			s.Start("--workers", "2")

			// Were the hints ignored, the test would time out.
			hintsOnly := &runtime.PollUntilDoneOptions{Frequency: time.Hour}
			doc, err := good.PollUntilDone(t.Context(), hintsOnly)
			if err != nil || doc.Status != document.Processed || doc.Filename != "good.txt" {
				t.Errorf("the good file: %+v, %v", doc, err)
			}
			_, err = bad.PollUntilDone(t.Context(), hintsOnly)
			if failure, ok := errors.AsType[*azcore.ResponseError](err); !ok || failure.ErrorCode != "corrupt" {
				t.Errorf("the bad file: %v", err)
			}
		})
	}
}

// start uploads a file, and returns a poller that has seen it running.
func start(t *testing.T, service rig.Client, name, content string) *runtime.Poller[document.Document] {
	t.Helper()
	pipeline := runtime.NewPipeline("test", "v0", runtime.PipelineOptions{}, nil)
	req, err := runtime.NewRequest(t.Context(), http.MethodPost, service.URL+"/documents/")
	rig.Check(t, err)
	contentType, body := rig.Form(name, []byte(content))
	rig.Check(t, req.SetBody(streaming.NopCloser(bytes.NewReader(body)), contentType))
	res, err := pipeline.Do(req) //nolint:bodyclose // the pipeline has read and closed it
	rig.Check(t, err)

	poller, err := runtime.NewPoller[document.Document](res, pipeline, nil)
	rig.Check(t, err)
	if _, err := poller.Poll(t.Context()); err != nil || poller.Done() { //nolint:bodyclose // likewise
		t.Fatalf("%s is not running: %v", name, err)
	}
	return poller
}
