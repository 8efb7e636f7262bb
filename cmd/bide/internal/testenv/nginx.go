package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/bide/bide/internal/testkit"
)

// nginxFrame keeps nginx in one process and one folder, so that it needs no privileges.
const nginxFrame = `daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 4096; }
http {
access_log off;
client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
%s
}`

var (
	nginxBlock    = regexp.MustCompile("(?s)```nginx\n(.*?)```")
	nginxUpstream = regexp.MustCompile(`server 127\.0\.0\.1:8000(.*\n)`)
)

// Nginx puts nginx in front of servers, set up as docs/deploying.md says. It skips t if there is no nginx.
func Nginx(t testing.TB, servers ...*Server) Client {
	t.Helper()
	program := testkit.Program(t, "nginx")
	manual, err := os.ReadFile(filepath.Join(testkit.Root(), "docs", "deploying.md"))
	Check(t, err)
	var upstreams strings.Builder
	for _, s := range servers {
		upstreams.WriteString("server " + s.addr() + "${1}")
	}
	addr := FreeAddr(t)
	site := nginxUpstream.ReplaceAllString(string(nginxBlock.FindSubmatch(manual)[1]), upstreams.String())
	site = strings.Replace(site, "listen 80;", "listen "+addr+";", 1)

	dir := t.TempDir()
	Check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxFrame, site), 0o600))
	args := []string{"-p", dir, "-c", "nginx.conf", "-e", "error.log"}
	if out, err := exec.Command(program, append(args, "-t")...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v", out, err)
	}
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = dieWithUs
	Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	front := Client{t: t, URL: "http://" + addr}
	Eventually(t, "nginx answers", func() bool { return front.Call("GET", "/health", nil, nil) == nil })
	return front
}

// FreeAddr returns an address on loopback, for a program that cannot say which port it was given.
func FreeAddr(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
