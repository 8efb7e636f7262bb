package e2e

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

func TestServeRefusesBadFlags(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--addr 0.0.0.0:0":                        "Set --token",
		"--addr :0":                               "Set --token",
		"--addr 8000":                             "not an address",
		"--braindrive --token secret":             "the plugin sends none",
		"--chat-url http://127.0.0.1:1/v1":        "--chat-model",
		"--embed-url 127.0.0.1:1 --embed-model m": "http://",
		"--max-upload lots":                       "500MB",
		"--workers -1":                            "--workers",
		"--public-url example.com":                "public URL",
	} {
		run(t, 2, want, append([]string{"serve", "--model", "none"}, strings.Fields(flags)...)...)
	}
}

func TestUploadSearchAskAndStats(t *testing.T) {
	t.Parallel()
	s := testenv.Serve(t, "--token", "secret", "--rate-limit", "1000")
	at := func(args ...string) []string { return append(args, "--server", s.URL, "--token", "secret") }
	run(t, 4, "--token", "stats", "--server", s.URL)
	run(t, 0, "3 done", at("upload", writeTexts(t, 3))...)
	run(t, 0, "log-1.md", at("search", testenv.Marker(1, 0))...)
	run(t, 0, "log-2.md", at("ask", "What is "+testenv.Marker(2, 1)+"?")...)
	run(t, 0, "3 processed", at("stats")...)
	run(t, 0, `"timeout_rate":0`, at("stats", "--json")...)
}

func TestBrainDriveHasASecondPort(t *testing.T) {
	t.Parallel()
	second := testenv.FreeAddr(t)
	health := testenv.Serve(t, "--braindrive", "--braindrive-addr", second).Client
	health.URL = "http://" + second
	if got := testenv.Get[map[string]string](health, "/health"); got["status"] != "ok" {
		t.Errorf("the second port says %v", got)
	}
	run(t, 1, "The plugin checks that port",
		"serve", "--model", "none", "--addr", "127.0.0.1:0", "--braindrive", "--braindrive-addr", second)
}

func TestUploadsAreAcceptedWhileTheModelDownloads(t *testing.T) {
	t.Parallel()
	asked, fail := make(chan struct{}, 100), make(chan struct{})
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		select {
		case <-fail:
		case <-r.Context().Done():
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	t.Cleanup(hub.Close)
	env := []string{"HF_ENDPOINT=" + hub.URL, "HF_HUB_CACHE=" + t.TempDir(), "HF_HUB_OFFLINE="}

	s := testenv.Program{Env: env}.Serve(t, "--model", "example/model")
	<-asked
	id := s.Upload(testenv.Text(0, 1))
	close(fail)
	if doc := s.Wait(id); len(doc.Warnings) == 0 {
		t.Errorf("with no model to be had, there is no warning: %+v", doc)
	}
	findOnce(t, s.Client, testenv.Marker(0, 0), id)
}

func TestSIGTERMAnswersHeldPollsAndLosesNoWork(t *testing.T) {
	t.Parallel()
	restarted := make(chan struct{})
	s := testenv.Serve(t, testenv.NewEmbedder(t, until(restarted)).Flags()...)
	id := s.Upload(testenv.Text(0, 1))

	const held = 200
	status := bidehttp.Get[document.Document](s.Endpoint("/documents/"+id), nil)
	var polls errgroup.Group
	for n := range held {
		polls.Go(func() error { return firstAnswer(t.Context(), status) })
		if n%20 == 19 { // a stampede would be shed
			s.AwaitHeld(n + 1)
		}
	}
	if code := s.Stop(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	testenv.Check(t, polls.Wait())

	close(restarted)
	s.Start()
	s.Wait(id)
}

// firstAnswer makes one held poll, which must be answered with a hint.
func firstAnswer(ctx context.Context, src bide.Source[document.Document]) error {
	r, err := src(ctx, bide.Query{Hold: 25 * time.Second})
	if err == nil && r.After == 0 {
		return errors.New("a held poll was answered without a hint")
	}
	return err
}

// until makes an embedder answer nothing before open closes.
func until(open <-chan struct{}) func(context.Context, []string) {
	return func(ctx context.Context, _ []string) {
		select {
		case <-open:
		case <-ctx.Done():
		}
	}
}
