package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// primaryCode masks the details off an extended result code.
const primaryCode = 0xff

// codeOf returns SQLite's extended result code, or 0.
func codeOf(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return 0
}

func isFull(err error) bool {
	// With no room to grow the shared-memory file, SQLite reports an I/O error instead.
	return codeOf(err) == sqlite3.SQLITE_FULL || codeOf(err) == sqlite3.SQLITE_IOERR_SHMSIZE
}

func (b *backend) Explain(err error) error {
	if _, explained := errors.AsType[*document.Refusal](err); explained {
		return err
	}
	switch code := codeOf(err) & primaryCode; {
	case isFull(err):
		return store.DiskFull(err)
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB:
		return b.noteDamage(err)
	case code == sqlite3.SQLITE_READONLY, code == sqlite3.SQLITE_CANTOPEN,
		errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return &document.Refusal{Reason: document.Unavailable, Cause: err, Message: "The server cannot write to its " +
			"data folder. Let the user who runs bide write to the folder and its files, or choose another --data."}
	}
	return store.ExplainDisk(err)
}

func (b *backend) noteDamage(cause error) error {
	damage := &document.Refusal{Reason: document.Unavailable, Cause: cause, Message: "The database " + Filename +
		" is damaged. Stop the server and restore a backup, or upload the originals in files/ to a new data folder."}
	b.damage.Store(damage)
	return damage
}

func (b *backend) Damage() error {
	if damage := b.damage.Load(); damage != nil {
		return damage
	}
	return nil
}

func (b *backend) Verify(ctx context.Context) error {
	var verdict string
	if err := b.reader.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return b.Explain(err)
	}
	if verdict != "ok" {
		return b.noteDamage(fmt.Errorf("quick_check: %s", verdict))
	}
	return nil
}
