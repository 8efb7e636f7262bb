package sqlite

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// reserveSize is what the write-ahead log grows to before it is folded into the database and reused.
const reserveSize = 4 << 20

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

func (r *reserve) UseReserve(write func() error) error {
	if err := write(); !document.Refused(err, document.DiskFull) {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held.Store(false)
	os.Remove(r.path) // if this fails, so does the write, with the better message
	return write()
}
