package ingest

import (
	"context"
	"errors"
	"time"
)

const (
	// eraseRest times its own length is the pause after erasing, which rewrites the keyword index.
	eraseRest = 10
	// eraseGrace is how long a shutdown goes on erasing. The next start does the rest.
	eraseGrace = 10 * time.Second
)

// clearAway removes what documents leave behind when they fail or are replaced or deleted. It has
// a loop of its own, since a large collection can take minutes.
func (m *maintenance) clearAway(ctx context.Context) {
	eraseAt := time.Now().Add(m.timing.sweep)
	for {
		select {
		case <-m.deleted:
		case <-time.After(m.timing.sweep):
		case <-ctx.Done():
			return
		}
		report(ctx, m.log, "clear away deleted documents", m.clear(ctx))
		if start := time.Now(); start.After(eraseAt) {
			report(ctx, m.log, "erase deleted text", m.store.Erase(ctx))
			eraseAt = time.Now().Add(max(m.timing.sweep, eraseRest*time.Since(start)))
		}
	}
}

// clear takes the files first, since that makes room on a full disk.
func (m *maintenance) clear(ctx context.Context) error {
	return errors.Join(m.removeOrphans(ctx, abandoned), m.store.ClearDiscarded(ctx))
}

// finish leaves no deleted text in the folder of a server that has stopped.
func (m *maintenance) finish(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, eraseGrace)
	defer cancel()
	report(ctx, m.log, "erase deleted text", errors.Join(m.removeOrphans(limited, abandoned), m.store.Erase(limited)))
}

// removeOrphans removes the files of deleted documents, and uploads left alone for the given time.
func (m *maintenance) removeOrphans(ctx context.Context, age time.Duration) error {
	m.files.ClearSpool(age)
	orphans, err := m.store.Orphans(ctx, time.Now().Add(abandoned-age))
	if err != nil {
		return err
	}
	return m.removeFiles(ctx, orphans...)
}

func (m *maintenance) removeFiles(ctx context.Context, files ...string) error {
	for _, file := range files {
		if err := m.files.Delete(ctx, file); err != nil {
			return err
		}
		if err := m.store.DropOrphan(ctx, file); err != nil {
			return err
		}
	}
	return nil
}
