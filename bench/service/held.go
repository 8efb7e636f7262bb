package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/testenv"
)

func measureHeld(t *testing.T) {
	const polls, memory = 10_000, "process_resident_memory_bytes"
	s := testenv.Serve(t, "--workers", "0")
	var ids []string
	for n := range 100 {
		ids = append(ids, s.Document(s.Upload(testenv.Text(n, 1))).ID)
	}

	before := s.Metric(memory)
	replies := make([]*bufio.Reader, polls)
	for i := range replies {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		testenv.Check(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "GET /documents/%s HTTP/1.1\r\nHost: localhost\r\nPrefer: wait=25\r\n\r\n", ids[i%len(ids)])
		replies[i] = bufio.NewReaderSize(conn, 512)
	}
	s.AwaitHeld(polls)
	each := (s.Metric(memory) - before) / polls

	began := time.Now()
	s.Stop()
	took, answered := time.Since(began), 0
	for _, reply := range replies {
		if res, err := http.ReadResponse(reply, nil); err == nil && res.Body.Close() == nil &&
			res.StatusCode == http.StatusOK {
			answered++
		}
	}
	fmt.Printf("%d held polls: %.1f KiB each; SIGTERM answered %d and ended the process in %d ms\n",
		polls, each/1024, answered, took.Milliseconds())
}
