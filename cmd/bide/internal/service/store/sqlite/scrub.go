package sqlite

import (
	"context"
	"errors"
	"fmt"
)

// scrubStep is how many pages one transaction rewrites, so that it holds up no other for long.
const scrubStep = 200

var errLogInUse = errors.New("a long read, such as a backup, is using the write-ahead log")

// Scrub has little to do for rows, which secure_delete has overwritten. But FTS5 only marks its
// entries as deleted, and the log keeps earlier forms of every page.
func (b *backend) Scrub(ctx context.Context) error {
	// On a full disk the first may fail, and the others make room for next time.
	return errors.Join(b.mergeTerms(ctx), b.releasePages(ctx), b.emptyLog(ctx))
}

// mergeTerms is FTS5's optimize in steps. Any merge that is under way must end first, since it may
// have copied words that were deleted later.
func (b *backend) mergeTerms(ctx context.Context) error {
	if err := b.merge(ctx, scrubStep); err != nil {
		return err
	}
	return b.merge(ctx, -scrubStep)
}

// merge works until there is no more to do. A negative first step starts a merge of all segments.
func (b *backend) merge(ctx context.Context, firstStep int) error {
	for pages := firstStep; ; pages = scrubStep {
		conn, err := b.writer.Conn(ctx)
		if err != nil {
			return err
		}
		var before, after int64
		err = conn.QueryRowContext(ctx, `SELECT total_changes()`).Scan(&before)
		if err == nil {
			_, err = conn.ExecContext(ctx, `INSERT INTO terms (terms, rank) VALUES ('merge', $1)`, pages)
		}
		if err == nil {
			err = conn.QueryRowContext(ctx, `SELECT total_changes()`).Scan(&after)
		}
		conn.Close()
		if worked := after-before > 1; err != nil || !worked {
			return err
		}
	}
}

// releasePages gives the free pages back to the file system.
func (b *backend) releasePages(ctx context.Context) error {
	var free int
	err := b.writer.QueryRowContext(ctx, `PRAGMA freelist_count`).Scan(&free)
	for ; err == nil && free > 0; free -= scrubStep {
		_, err = b.writer.ExecContext(ctx, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, scrubStep))
	}
	return err
}

// emptyLog waits only briefly for readers, since writers wait meanwhile.
func (b *backend) emptyLog(ctx context.Context) error {
	conn, err := b.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx = context.WithoutCancel(ctx) // the usual timeout must be put back
	if _, err := conn.ExecContext(ctx, `PRAGMA busy_timeout = 500`); err != nil {
		return err
	}
	var busy bool
	err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int))
	if busy {
		err = errLogInUse
	}
	_, restored := conn.ExecContext(ctx, `PRAGMA `+busyTimeout)
	return errors.Join(err, restored)
}

// compact rewrites a database from format 1, whose free pages hold deleted text and cannot be given
// back. That needs room for a copy; without it, the next start tries again.
func (b *backend) compact(ctx context.Context) error {
	var shrinks bool
	if err := b.writer.QueryRowContext(ctx, `SELECT auto_vacuum > 0 FROM pragma_auto_vacuum`).Scan(&shrinks); err != nil || shrinks {
		return err
	}
	_, err := b.writer.ExecContext(ctx, `PRAGMA auto_vacuum = INCREMENTAL; VACUUM`)
	if isFull(err) {
		err = nil
	}
	_ = b.emptyLog(ctx) // or else the next Scrub does
	return err
}
