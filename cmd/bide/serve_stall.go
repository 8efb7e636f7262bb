package main

import (
	"errors"
	"net"
	"os"
	"time"
)

// maxWriteStall is how long a client may take nothing of its reply. One that reads at all, however
// slowly, is never cut off, as it would be by http.Server's WriteTimeout.
const maxWriteStall = time.Minute

// A stallListener's connections give up on a peer that has stopped reading.
type stallListener struct{ net.Listener }

func (l stallListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return stallConn{conn}, nil
}

type stallConn struct{ net.Conn }

func (c stallConn) Write(p []byte) (written int, err error) {
	for {
		_ = c.SetWriteDeadline(time.Now().Add(maxWriteStall)) // fails only on a closed connection
		n, err := c.Conn.Write(p[written:])
		written += n
		if n == 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
	}
}

// CloseWrite is how net/http gets a refusal through to a client that is still sending.
func (c stallConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
