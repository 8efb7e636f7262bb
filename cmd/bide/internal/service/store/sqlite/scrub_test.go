package sqlite

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestScrubErasesWordsThatAnUnfinishedMergeHasCopied(t *testing.T) {
	t.Parallel()
	const secret = "aaaconfidential" // early in the index, which is merged in order
	dir := t.TempDir()
	b, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	exec(t, b.Writer(), `INSERT INTO terms (rowid, words) VALUES (1, $1)`, secret)
	for segment := range 2 {
		exec(t, b.Writer(), `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)
			INSERT INTO terms (words) SELECT $1 || i || 'withalongendingtofillthepages' FROM n`, fmt.Sprint("w", segment))
	}
	exec(t, b.Writer(), `INSERT INTO terms (terms, rank) VALUES ('merge', -1)`)
	exec(t, b.Writer(), `DELETE FROM terms WHERE rowid = 1`)

	if err := b.Scrub(t.Context()); err != nil {
		t.Fatal(err)
	}
	if content, err := os.ReadFile(filepath.Join(dir, Filename)); err != nil || bytes.Contains(content, []byte(secret[:10])) {
		t.Errorf("the deleted word is still in the file: %v", err)
	}
}
