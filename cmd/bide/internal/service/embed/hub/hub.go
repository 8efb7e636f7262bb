// Package hub fetches models from the Hugging Face hub into the cache that Hugging Face's own libraries use,
// so that neither downloads what the other already has.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	SHA256 string             // optional: what its content must hash to
	Check  func([]byte) error // optional, for small files: a reason not to go on with the download
}

var (
	namePattern     = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	revisionPattern = regexp.MustCompile(`^\w+$`)
)

// IsName reports whether s has the form of a model's name, "owner/model".
func IsName(s string) bool { return namePattern.MatchString(s) }

// Fetch returns a folder that holds the given files of a model's main branch. If the cache has them all, it
// makes no request.
func (c *Client) Fetch(ctx context.Context, model string, files []File) (string, error) {
	root := filepath.Join(c.CacheDir, "models--"+strings.ReplaceAll(model, "/", "--"))
	ref := filepath.Join(root, "refs", "main")
	snapshot := func(revision string) string { return filepath.Join(root, "snapshots", revision) }

	if revision, err := os.ReadFile(ref); err == nil {
		if dir := snapshot(strings.TrimSpace(string(revision))); len(missing(dir, files)) == 0 {
			return dir, nil
		}
	}
	if c.Offline {
		return "", fmt.Errorf("it is not in %s, and HF_HUB_OFFLINE forbids a download: unset that", c.CacheDir)
	}
	revision, err := c.revision(ctx, model, files[0].Name)
	if err != nil {
		return "", err
	}
	dir := snapshot(revision)
	for _, file := range missing(dir, files) {
		if err := c.download(ctx, model, file, filepath.Join(dir, file.Name)); err != nil {
			return "", err
		}
	}
	return dir, save(ref, strings.NewReader(revision), func(string) error { return nil })
}

func missing(dir string, files []File) []File {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool {
		_, err := os.Stat(filepath.Join(dir, f.Name))
		return !errors.Is(err, os.ErrNotExist)
	})
}
