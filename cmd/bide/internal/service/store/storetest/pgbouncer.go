package storetest

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bide/bide/internal/testkit"
)

// BehindPgBouncer returns a PostgreSQL database as it is reached through a pooler in the given mode.
func (d Database) BehindPgBouncer(t testing.TB, mode string) Database {
	t.Helper()
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	program := testkit.Program(t, "pgbouncer")
	server, err := pgx.ParseConfig(d.URL)
	check(err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	free.Close()

	settings := fmt.Sprintf(`[databases]
* = host=%s port=%d user=%s password='%s'
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = %s
`, server.Host, server.Port, server.User, cmp.Or(server.Password, "none"), free.Addr().(*net.TCPAddr).Port, mode)
	if os.Getuid() == 0 { // as whom it refuses to run
		settings += "user = nobody\n"
	}
	file := filepath.Join(t.TempDir(), "pgbouncer.ini")
	check(os.WriteFile(file, []byte(settings), 0o600))
	pooler := exec.CommandContext(t.Context(), program, file)
	check(pooler.Start())
	t.Cleanup(func() { _ = pooler.Wait() }) // the end of the test has killed it

	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", free.Addr().String())
		if err == nil {
			conn.Close()
			break
		} else if time.Now().After(giveUp) {
			check(err)
		}
	}
	u, err := url.Parse(d.URL)
	check(err)
	u.Host = free.Addr().String()
	return Database{Dir: d.Dir, URL: u.String()}
}
