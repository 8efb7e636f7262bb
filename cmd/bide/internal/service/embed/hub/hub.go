// Package hub fetches models from the Hugging Face hub into the cache that Hugging Face's own libraries use,
// so that neither downloads what the other already has.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Client downloads models.
type Client struct {
	Endpoint string
	Token    string
	CacheDir string
	Offline  bool
	HTTP     *http.Client
	Progress func(file string, done, total int64) // optional; total is -1 if the hub does not say
}

// FromEnvironment returns a Client set up by the HF_* variables.
func FromEnvironment() (*Client, error) {
	home, err := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	root := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cache, "huggingface"))
	if err != nil && os.Getenv("HF_HUB_CACHE")+os.Getenv("HF_HOME")+os.Getenv("XDG_CACHE_HOME") == "" {
		return nil, fmt.Errorf("there is no folder for the download (%w): set HF_HOME", err)
	}
	return &Client{
		Endpoint: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		Token:    strings.TrimSpace(os.Getenv("HF_TOKEN")),
		CacheDir: cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(root, "hub")),
		Offline:  slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))),
		HTTP:     http.DefaultClient,
	}, nil
}

// A File is one file of a model.
type File struct {
	Name   string
	SHA256 string // if set, what its content must hash to
	// An Optional file is fetched along with others, if the model has it, and is never the reason for a request.
	Optional bool

	// Before and Peek, if set, may give a reason not to download the file, which Fetch returns as [Rejected].
	Before func(dir string) error // sees the files that were listed earlier
	Peek   func(io.Reader) error  // reads as much of the file's start as it needs
}

// Rejected is the error of a File's Before or Peek.
type Rejected struct{ error }

func (r Rejected) Unwrap() error { return r.error }

// ErrUnavailable is wrapped by the error for a file that the hub does not have, or will not give.
var ErrUnavailable = errors.New("the hub answers")

var (
	namePattern     = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	revisionPattern = regexp.MustCompile(`^\w+$`)
)

// IsName reports whether s has the form of a model's name, "owner/model".
func IsName(s string) bool { return namePattern.MatchString(s) }

// mainBranch is the revision that is fetched when none is pinned.
const mainBranch = "main"

// Fetch returns a folder that holds the given files of a model. They are those of the pinned commit, if one is given
// and the hub serves it, and else of the main branch. If the cache has them all, it makes no request.
func (c *Client) Fetch(ctx context.Context, model, pinned string, files []File) (string, error) {
	root := filepath.Join(c.CacheDir, "models--"+strings.ReplaceAll(model, "/", "--"))
	ref := filepath.Join(root, "refs", mainBranch)
	snapshot := func(commit string) string { return filepath.Join(root, "snapshots", commit) }

	if pinned != "" && complete(snapshot(pinned), files) {
		return snapshot(pinned), nil
	}
	if head, err := os.ReadFile(ref); err == nil {
		// Another program may have moved the branch past the pin.
		dir := snapshot(strings.TrimSpace(string(head)))
		if complete(dir, files) && (pinned == "" || hashesMatch(dir, files)) {
			return dir, nil
		}
	}
	if c.Offline {
		return "", fmt.Errorf("it is not in %s, and HF_HUB_OFFLINE forbids a download: unset that", c.CacheDir)
	}
	revision, commit, err := c.resolve(ctx, model, pinned, files[0].Name)
	if err != nil {
		return "", err
	}
	dir := snapshot(commit)
	for _, file := range missing(dir, files) {
		if file.Before != nil {
			if err := file.Before(dir); err != nil {
				return "", Rejected{err}
			}
		}
		if err := c.download(ctx, c.urlOf(model, revision, file.Name), file, filepath.Join(dir, file.Name)); err != nil {
			return "", err
		}
	}
	if revision == pinned {
		return dir, nil
	}
	return dir, save(ref, strings.NewReader(commit), func() error { return nil })
}

func hashesMatch(dir string, files []File) bool {
	return !slices.ContainsFunc(files, func(f File) bool {
		return f.SHA256 != "" && hashOf(filepath.Join(dir, f.Name)) != f.SHA256
	})
}

// hashOf returns "" for a file that cannot be read.
func hashOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func complete(dir string, files []File) bool {
	return !slices.ContainsFunc(missing(dir, files), func(f File) bool { return !f.Optional })
}

func missing(dir string, files []File) []File {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool {
		_, err := os.Stat(filepath.Join(dir, f.Name))
		return !errors.Is(err, os.ErrNotExist)
	})
}
