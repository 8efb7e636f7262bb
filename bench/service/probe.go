package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/testenv"
)

// A probe times status polls. It is a process of its own, or it would also time its wait behind the
// benchmark's other clients.
type probe struct {
	t      *testing.T
	cmd    *exec.Cmd
	ids    io.WriteCloser
	report strings.Builder
}

func startProbe(t *testing.T, server, id string) *probe {
	self, err := os.Executable()
	testenv.Check(t, err)
	p := &probe{t: t, cmd: exec.Command(self, "-probe", server, id)}
	p.cmd.Stdout, p.cmd.Stderr = &p.report, os.Stderr
	p.ids, err = p.cmd.StdinPipe()
	testenv.Check(t, err)
	testenv.Check(t, p.cmd.Start())
	time.Sleep(200 * time.Millisecond) // so that it is polling when the load begins
	return p
}

// follow turns the probe to another document.
func (p *probe) follow(id string) { fmt.Fprintln(p.ids, id) }

func (p *probe) stop() string {
	p.ids.Close()
	testenv.Check(p.t, p.cmd.Wait())
	return p.report.String()
}

// runProbe polls 200 times a second, for the last id on its input, until that ends. It does not wait for
// one reply to send the next poll, so a stall counts for as long as it lasts.
func runProbe(server, id string) string {
	ids := make(chan string)
	go func() {
		defer close(ids)
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			ids <- lines.Text()
		}
	}()
	var (
		polls     sync.WaitGroup
		mu        sync.Mutex
		latencies []time.Duration
		failed    []error
	)
	for tick, open := time.Tick(5*time.Millisecond), true; open; {
		select {
		case id, open = <-ids:
		case <-tick:
			url, began := server+"/documents/"+id, time.Now()
			polls.Go(func() {
				err := fetch(url)
				mu.Lock()
				defer mu.Unlock()
				if latencies = append(latencies, time.Since(began)); err != nil {
					failed = append(failed, err)
				}
			})
		}
	}
	polls.Wait()
	if len(failed) > 0 {
		return fmt.Sprintf("%s; %d failed, the first with %v", spread(latencies), len(failed), failed[0])
	}
	return spread(latencies)
}

func fetch(url string) error {
	res, err := testenv.HTTP.Get(url)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if err := bidehttp.CheckResponse(res); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, res.Body)
	return err
}
