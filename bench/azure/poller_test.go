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

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

func TestMain(m *testing.M) {
	defer testenv.RemoveBinary()
	m.Run()
}

func TestPoller(t *testing.T) {
	for name, reach := range map[string]func(*testing.T, *testenv.Server) testenv.Client{
		"directly":     func(_ *testing.T, s *testenv.Server) testenv.Client { return s.Client },
		"behind nginx": func(t *testing.T, s *testenv.Server) testenv.Client { return testenv.Nginx(t, s) },
	} {
		t.Run(name, func(t *testing.T) {
			// With no workers yet, both documents are sure to be seen running.
			s := testenv.Serve(t, "--workers", "0")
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
func start(t *testing.T, service testenv.Client, name, content string) *runtime.Poller[document.Document] {
	t.Helper()
	pipeline := runtime.NewPipeline("test", "v0", runtime.PipelineOptions{}, nil)
	req, err := runtime.NewRequest(t.Context(), http.MethodPost, service.URL+"/documents/")
	testenv.Check(t, err)
	contentType, body := testenv.Form(name, []byte(content))
	testenv.Check(t, req.SetBody(streaming.NopCloser(bytes.NewReader(body)), contentType))
	res, err := pipeline.Do(req) //nolint:bodyclose // the pipeline has read and closed it
	testenv.Check(t, err)

	poller, err := runtime.NewPoller[document.Document](res, pipeline, nil)
	testenv.Check(t, err)
	if _, err := poller.Poll(t.Context()); err != nil || poller.Done() { //nolint:bodyclose // likewise
		t.Fatalf("%s is not running: %v", name, err)
	}
	return poller
}
