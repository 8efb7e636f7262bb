package sqlite

import (
	"fmt"

	"github.com/bide/bide/cmd/bide/internal/service/store"
)

// A mask is a scope's lists of chunks as a byte for each id from first on. SQLite can look into it as it is, where
// it would build an index of a list for every statement.
type mask struct {
	first  int64
	listed []byte
	only   bool // the listed chunks are the only ones allowed; otherwise they are the hidden ones
}

func maskOf(scope store.Scope) mask {
	chunks := scope.Hidden
	m := mask{only: scope.Only != nil}
	if m.only {
		chunks = scope.Within(scope.Only).Only
	}
	if len(chunks) > 0 {
		m.first, m.listed = chunks[0], make([]byte, chunks[len(chunks)-1]-chunks[0]+1)
		for _, chunk := range chunks {
			m.listed[chunk-m.first] = 1
		}
	}
	return m
}

func (m mask) allows(chunk int64) bool {
	at := chunk - m.first
	return m.only == (at >= 0 && at < int64(len(m.listed)) && m.listed[at] == 1)
}

// where returns a clause on rowid, and a statement's arguments with the clause's own added.
func (m mask) where(args ...any) (string, []any) {
	if !m.only && m.listed == nil {
		return "", args
	}
	n := len(args)
	listed := fmt.Sprintf(`rowid BETWEEN $%[1]d AND $%[2]d AND substr($%[3]d, rowid - $%[1]d + 1, 1) = x'01'`, n+1, n+2, n+3)
	args = append(args, m.first, m.first+int64(len(m.listed))-1, m.listed)
	if m.only {
		return ` WHERE ` + listed, args
	}
	return ` WHERE NOT (` + listed + `)`, args
}
