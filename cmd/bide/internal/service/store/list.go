package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A Filter chooses documents. The zero Filter chooses all but earlier versions.
type Filter struct {
	Collection  string
	Path        string // a file, or a folder
	NoPath      bool
	Statuses    []document.Status
	AllVersions bool

	After string // a cursor from [ListCursor]
	Limit int
}

// ListCursor returns the place in a list that follows doc. It stays good if doc is deleted.
func ListCursor(doc document.Document) string {
	return strconv.FormatInt(doc.CreatedAt.UnixMicro(), 10) + "_" + doc.ID
}

// List returns documents, newest first.
func (s *Store) List(ctx context.Context, f Filter) ([]Record, error) {
	var args []any
	arg := func(v any) string {
		args = append(args, v)
		return "$" + strconv.Itoa(len(args))
	}
	clause := `WHERE TRUE`
	if f.Collection != "" {
		if err := s.CheckCollection(ctx, f.Collection); err != nil {
			return nil, err
		}
		clause += ` AND collection_id = ` + arg(f.Collection)
	}
	if f.Path != "" { // "0" is the character after "/"
		clause += fmt.Sprintf(` AND path >= %[1]s AND path < %[2]s AND (path = %[1]s OR path >= %[3]s)`,
			arg(f.Path), arg(f.Path+"0"), arg(f.Path+"/"))
	}
	if f.NoPath {
		clause += ` AND path = ''`
	}
	if len(f.Statuses) > 0 {
		var statuses []string
		for _, status := range f.Statuses {
			statuses = append(statuses, arg(string(status)))
		}
		clause += ` AND status IN (` + strings.Join(statuses, `, `) + `)`
	}
	if !f.AllVersions {
		clause += ` AND ` + listed
	}
	if f.After != "" {
		digits, id, _ := strings.Cut(f.After, "_")
		created, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || id == "" {
			return nil, document.Refuse(document.Invalid,
				`"after" is not a cursor of this list. Follow the Link header of the page before.`)
		}
		clause += fmt.Sprintf(` AND (created_at < %[1]s OR created_at = %[1]s AND id > %[2]s)`, arg(created), arg(id))
	}
	clause += ` ORDER BY created_at DESC, id`
	if f.Limit > 0 {
		clause += ` LIMIT ` + arg(f.Limit)
	}
	return collect(s.read(ctx).rows(selectRecords+clause, args...), recordFields)
}
