// Release builds an archive for each supported platform, and their checksums, into dist/.
//
//	go run ./tools/release v1.2.3 [linux/amd64 ...]
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var platforms = []string{
	"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64",
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || !strings.HasPrefix(os.Args[1], "v") {
		log.Fatal("usage, from the top of the repository: go run ./tools/release v1.2.3 [linux/amd64 ...]")
	}
	if len(os.Args) > 2 {
		platforms = os.Args[2:]
	}
	if err := release(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func release(version string) error {
	if err := os.MkdirAll("dist", 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		name, archive, err := build(version, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join("dist", name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Printf("dist/%s", name)
	}
	return os.WriteFile(filepath.Join("dist", "SHA256SUMS"), sums.Bytes(), 0o644)
}

// build returns an archive of one folder, with the binary, the manual and the sample document.
func build(version, platform string) (name string, archive []byte, err error) {
	stage, err := os.MkdirTemp("", "bide-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	goos, goarch, _ := strings.Cut(platform, "/")
	name = strings.Join([]string{"bide", version, goos, goarch}, "_")
	folder := filepath.Join(stage, name) + string(filepath.Separator)

	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w -X main.version="+version, "-o", folder, "./cmd/bide")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	if err := errors.Join(
		cmd.Run(),
		os.CopyFS(folder+"docs", os.DirFS("docs")),
		os.CopyFS(folder+"samples", os.DirFS("samples")),
		copyFile(folder, "README.md"),
		copyFile(folder, "CHANGELOG.md"),
		copyFile(folder, "LICENSE"),
	); err != nil {
		return "", nil, err
	}

	var packed bytes.Buffer
	if goos == "windows" {
		name, err = name+".zip", pack(zip.NewWriter(&packed), stage)
	} else {
		compressed := gzip.NewWriter(&packed)
		name, err = name+".tar.gz", errors.Join(pack(tar.NewWriter(compressed), stage), compressed.Close())
	}
	return name, packed.Bytes(), err
}

type archiver interface {
	AddFS(fs.FS) error
	io.Closer
}

func pack(w archiver, folder string) error { return errors.Join(w.AddFS(os.DirFS(folder)), w.Close()) }

func copyFile(folder, name string) error {
	content, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return os.WriteFile(folder+name, content, 0o644)
}
