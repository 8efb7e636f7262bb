package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bide/bide/internal/testkit"
)

// recording notes the method, URL, body and the given headers of each request to next.
func recording(requests *[]string, next http.HandlerFunc, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		words := []string{r.Method, r.URL.Host + r.URL.RequestURI()}
		if r.Body != nil {
			body, _ := io.ReadAll(r.Body)
			words = append(words, string(body))
		}
		for _, name := range headers {
			words = append(words, r.Header.Get(name))
		}
		*requests = append(*requests, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		next(w, r)
	}
}

func writeTemp(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWaitSendsWhatCurlWould(t *testing.T) {
	t.Setenv("BIDE_DATA", "/var/lib/bide") // which is for the service
	const done, form = `200 {"state":"done"}`, " application/x-www-form-urlencoded"
	file := writeTemp(t, []byte("\uFEFF{\r\n\"id\":7}\r\n"))
	for name, tc := range map[string]struct {
		flags, answers, requests []string
		code                     int
		stderr                   string
	}{
		"a GET by default": {answers: []string{done}, requests: []string{"GET a.test/jobs"}},
		"polling by POST": {
			flags: []string{"-d", "a=1", "-d", "b=2"}, answers: []string{"202", done},
			requests: []string{"POST a.test/jobs a=1&b=2" + form, "POST a.test/jobs a=1&b=2" + form},
		},
		"a file, a method and a type": {
			flags: []string{"-XPUT", "-d", "@" + file, "-H", "content-type: text/json"}, answers: []string{done},
			requests: []string{`PUT a.test/jobs {"id":7} text/json`},
		},
		"JSON sent as a form": {
			flags: []string{"-d", "{}"}, answers: []string{"415"}, requests: []string{"POST a.test/jobs {}" + form},
			code: 4, stderr: "add -H 'Content-Type: application/json'",
		},
		"a condition after a Location": {
			flags: []string{"--until", `.state == "done"`}, answers: []string{"202\n> Location: /7", "200 {}", done},
			requests: []string{"GET a.test/jobs", "GET a.test/7", "GET a.test/7"},
		},
		"start with a Location and a cookie": {
			flags: []string{"--start", "-d", "n=1"}, answers: []string{"202\n> Location: /7\n> Set-Cookie: s=1", "404", done},
			requests: []string{"POST a.test/jobs n=1" + form, "GET a.test/7 s=1", "GET a.test/7 s=1"},
		},
		"start with a URL in the answer": {
			flags: []string{"--start", "-H", "Cookie: s=1"}, answers: []string{`200 {"id":7,"status":"ok","status_url":"http://b.test/7"}`, done},
			requests: []string{"POST a.test/jobs s=1", "GET b.test/7"},
		},
		"start with only an id": {
			flags: []string{"--start"}, answers: []string{`201 {"job_id":"a/b"}`, `200 {"state":"busy"}`, `200 {"rows":1}`},
			requests: []string{"POST a.test/jobs", "GET a.test/jobs/a%2Fb", "GET a.test/jobs/a%2Fb"},
		},
		"start with an id that leads to a page": {
			flags: []string{"--start"}, answers: []string{`202 {"id":7}`, "200 <html>"},
			requests: []string{"POST a.test/jobs", "GET a.test/jobs/7"}, code: 2, stderr: "may not be the job's URL",
		},
		"start with an id that leads nowhere": {
			flags: []string{"--start", "--interval", "20s"}, answers: []string{`202 {"id":7}`, "404"},
			requests: []string{"POST a.test/jobs", "GET a.test/jobs/7", "GET a.test/jobs/7"}, code: 2, stderr: "not at http://a.test/jobs/7",
		},
		"up, after a redirect with a hint": {
			flags: []string{"--up"}, answers: []string{"302\n> Location: /later\n> Retry-After: 3", "503", "200"},
			requests: []string{"GET a.test/jobs", "GET a.test/later", "GET a.test/jobs"},
		},
		"start with --follow": {
			flags: []string{"--start", "--follow", `"/status/\(.n)"`}, answers: []string{`200 {"n":7}`, done},
			requests: []string{"POST a.test/jobs", "GET a.test/status/7"},
		},
		"start with a --follow that finds nothing": {
			flags: []string{"--start", "--follow", ".url"}, answers: []string{`200 {"n":7}`},
			requests: []string{"POST a.test/jobs"}, code: 2, stderr: "--follow reads .url",
		},
		"start that ends at once": {
			flags: []string{"--start"}, answers: []string{`200 {"id":7,"state":"failed"}`}, requests: []string{"POST a.test/jobs"}, code: 1,
		},
		"start is repeated only after a 429": {
			flags: []string{"--start"}, answers: []string{"429", "503\n> Retry-After: 1"},
			requests: []string{"POST a.test/jobs", "POST a.test/jobs"}, code: 4, stderr: "503",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var requests []string
				server := recording(&requests, playing(new([]float64), tc.answers...), "Content-Type", "Cookie")
				r := runAgainst(t.Context(), server, append([]string{"wait", "http://a.test/jobs"}, tc.flags...)...)
				if r.want(t, tc.code, r.stdout.String(), tc.stderr); !slices.Equal(requests, tc.requests) {
					t.Errorf("sent %q, want %q", requests, tc.requests)
				}
			})
		})
	}
}

func TestHeaderCmdRunsAgainAfterA401AndServesOneOrigin(t *testing.T) {
	for _, program := range []string{"sh", "cat", "yes"} {
		testkit.Program(t, program)
	}
	count := fmt.Sprintf(`printf x >> '%[1]s'; printf 'X-Token: %%s\r\n\n' "$(cat '%[1]s')"`, writeTemp(t, nil))
	var requests []string
	server := recording(&requests, playing(new([]float64), "202", "401", "302\n> Location: http://b.test/", "200"), "X-Token")
	runAgainst(t.Context(), server, "wait", "http://a.test/", "--interval", "1ms", "-d", "q", "--header-cmd", count).want(t, exitDone, "")
	if want := []string{"POST a.test/ q x", "POST a.test/ q x", "POST a.test/ q xx", "GET b.test/"}; !slices.Equal(requests, want) {
		t.Errorf("sent %q, want %q", requests, want)
	}
	for line, want := range map[string]string{"exit 3": "exit status 3", "true": "no header", "echo sesame": "'Name: value'", "yes": "over 1 MiB"} {
		r := runAgainst(t.Context(), server, "wait", "http://a.test/", "--header-cmd", line)
		if r.want(t, exitGaveUp, "", want); strings.Contains(r.stderr.String(), "sesame") {
			t.Errorf("the secret is in %q", &r.stderr.Builder)
		}
	}
}

func TestCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	cert, key, both := writeTemp(t, certPEM), writeTemp(t, keyPEM), writeTemp(t, slices.Concat(certPEM, keyPEM))
	wait := func(flags ...string) *result {
		return runCommand(t.Context(), append([]string{"wait", server.URL, "--max-errors", "1"}, flags...)...)
	}
	wait("--cert", both).want(t, exitGaveUp, "", "certificate")
	wait("--cacert", cert).want(t, exitGaveUp, "")
	wait("--cacert", cert, "--cert", cert, "--key", key).want(t, exitDone, "")
	wait("--cacert", cert, "--cert", both).want(t, exitDone, "")
}

func TestAPortThatOpensAndClosesAndTheCommandAfter(t *testing.T) {
	testkit.Program(t, "sh")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	runCommand(t.Context(), "wait", "tcp://"+address, "--", "sh", "-c", "echo ran; exit 7").want(t, 7, "ran\n", "the port is open")
	runCommand(t.Context(), "wait", "tcp://"+address, "--", "absent-program").want(t, exitNotFound, "", "not found")
	runCommand(t.Context(), "wait", "--gone", "tcp://"+address, "--max-attempts", "1").want(t, exitTimedOut, "", "not gone yet")
	listener.Close()
	runCommand(t.Context(), "wait", "--gone", "http://"+address).want(t, exitDone, "", "the connection is refused")
	runCommand(t.Context(), "wait", "--up", "tcp://"+address, "--max-attempts", "1", "--", "echo", "ran").want(t, exitTimedOut, "", "refused")
}

type blockedWriter chan struct{}

func (w blockedWriter) Write([]byte) (int, error) {
	<-w
	return 0, io.ErrClosedPipe
}

func TestWatchEndsThoughItsOutputIsBlocked(t *testing.T) {
	for want, flags := range map[int][]string{exitTimedOut: {"--timeout", "5s"}, exitInterrupted: nil} {
		synctest.Test(t, func(t *testing.T) {
			defer answerWith(playing(new([]float64), "200 a"))()
			blocked := make(blockedWriter)
			defer close(blocked)
			ctx, interrupt := context.WithCancel(t.Context())
			defer time.AfterFunc(time.Minute, interrupt).Stop()
			root := newRootCommand()
			root.SetArgs(append([]string{"watch", "http://news.test"}, flags...))
			root.SetOut(blocked)
			root.SetErr(blocked)
			if code := execute(ctx, root); code != want {
				t.Errorf("%v: exit %d, want %d", flags, code, want)
			}
		})
	}
}
