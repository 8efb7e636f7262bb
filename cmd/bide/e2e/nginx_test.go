package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/testenv"
	"github.com/bide/bide/internal/testkit"
)

// curlLoop uploads the file $2 to the service $1, polls as hinted, and prints the last status code.
const curlLoop = `set -eu
url=$(curl -sS --compressed -o body -D head -F "file=@$2" "$1/documents/" && sed -n 's/^location: //Ip' head | tr -d '\r')
while code=$(curl -sS --compressed -o body -D head -w '%{http_code}' "$url") && [ "$code" = 202 ]; do
	sleep "$(sed -n 's/^retry-after: //Ip' head | tr -d '\r')"
done
echo "$code $url"`

func TestBehindNginx(t *testing.T) {
	t.Parallel()
	s := testenv.Serve(t, testenv.NewEmbedder(t, testenv.Taking(100*time.Millisecond)).Flags("--trusted-proxy", "127.0.0.1")...)
	front := testenv.Nginx(t, s)
	dir := writeTexts(t, 10)

	t.Run("a curl loop", func(t *testing.T) {
		testkit.Program(t, "curl")
		loop := exec.CommandContext(t.Context(), testkit.Program(t, "sh"),
			"-c", curlLoop, "sh", front.URL, filepath.Join(dir, "log-0.md"))
		loop.Dir = t.TempDir()
		if out, err := loop.CombinedOutput(); err != nil || !strings.HasPrefix(string(out), "200 "+front.URL) {
			t.Errorf("%s: %v", out, err)
		}
	})

	t.Run("bide upload", func(t *testing.T) {
		run(t, 0, "10 done", "upload", dir, "--server", front.URL, "--collection", "logs")
	})

	t.Run("a tag survives gzip", func(t *testing.T) {
		get := func(tag string) *http.Response {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, front.URL+"/documents/", nil)
			req.Header.Set("If-None-Match", tag)
			res, err := testenv.HTTP.Do(req)
			testenv.Check(t, err)
			res.Body.Close()
			return res
		}
		first := get("")                        //nolint:bodyclose // get has closed it
		second := get(first.Header.Get("ETag")) //nolint:bodyclose // likewise
		if !first.Uncompressed || second.StatusCode != http.StatusNotModified || second.Header.Get("Retry-After") == "" {
			t.Errorf("gzipped: %v; then %s %v", first.Uncompressed, second.Status, second.Header)
		}
	})

	t.Run("a file over nginx's default limit", func(t *testing.T) {
		content := append([]byte("Padded."), strings.Repeat("\n", 3<<20)...)
		if doc := front.Wait(front.Upload("padded.txt", content)); doc.Size != int64(len(content)) {
			t.Errorf("got %+v", doc)
		}
	})
}
