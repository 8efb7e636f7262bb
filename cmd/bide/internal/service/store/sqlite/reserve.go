package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// reserveSize is twice what the write-ahead log grows to before it is folded into the database.
const reserveSize = 8 << 20

// A reserve is a file that holds room on the disk. Deleting writes to the log like any other change,
// so without it a full disk could never be emptied.
type reserve struct {
	path string
	held atomic.Bool
	mu   sync.Mutex // keeps the room from being taken back while it is lent
}

func (r *reserve) KeepReserve() error {
	if r.held.Load() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if info, err := os.Stat(r.path); err != nil || info.Size() < reserveSize {
		if err := r.fill(); err != nil {
			os.Remove(r.path)
			return err
		}
	}
	r.held.Store(true)
	return nil
}

func (r *reserve) fill() error {
	file, err := os.OpenFile(r.path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.Reader, reserveSize) // zeros take no room where files are compressed
	return errors.Join(err, file.Close())
}

func (b *backend) UseReserve(write func() error) error {
	if err := write(); !document.Refused(err, document.DiskFull) {
		return err
	}
	r := &b.reserve
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held.Store(false)
	// The log can be reused only once the database has grown to take it in. That must get the room
	// first, or the log would use it up. If either step fails, so does the write, with the better message.
	os.Remove(r.path)
	_ = b.emptyLog(context.Background())
	return write()
}
