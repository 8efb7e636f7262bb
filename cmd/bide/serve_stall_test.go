package main

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestAReplyEndsOnlyWhenItsReaderStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := net.Pipe()
		defer server.Close()
		const taken = 10
		go func() {
			for range taken {
				time.Sleep(maxWriteStall - time.Second)
				_, _ = client.Read(make([]byte, 1))
			}
		}()
		n, err := stallConn{server}.Write(make([]byte, taken+1))
		if n != taken || !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("wrote %d bytes, %v; want %d and then a timeout", n, err, taken)
		}
	})
}
