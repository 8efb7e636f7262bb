package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// spoolPrefix marks our files, since the folder may be one that the user had before.
const spoolPrefix = "bide-spool-"

// A spool is a local folder for files on their way in or out.
type spool string

func openSpool(parent string) (spool, error) {
	dir := filepath.Join(parent, "incoming")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("creating the folder for uploads: %w", err)
	}
	return spool(dir), nil
}

func (s spool) Spool() (*os.File, error) {
	file, err := os.CreateTemp(string(s), spoolPrefix)
	return file, explain(err)
}

func (s spool) ClearSpool(age time.Duration) {
	entries, _ := os.ReadDir(string(s)) // what cannot be removed now is tried again next time
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), spoolPrefix) && time.Since(info.ModTime()) >= age {
			os.Remove(filepath.Join(string(s), entry.Name()))
		}
	}
}
