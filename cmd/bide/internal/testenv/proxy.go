package testenv

import (
	"fmt"
	"testing"
)

// Proxy starts bide proxy before a backend, on a free port, and returns its URL.
func Proxy(t testing.TB, upstream string, flags ...string) (url string) {
	t.Helper()
	cmd := command(t.Context(), t, append([]string{"proxy", "--upstream", upstream, "--addr", "127.0.0.1:0"}, flags...)...)
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	Check(t, err)
	Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it
	_, err = fmt.Fscanf(stdout, "Serving on %s\n", &url)
	Check(t, err)
	return url
}
