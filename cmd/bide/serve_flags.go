package main

import (
	"errors"
	"fmt"
	"math"
	"net"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/api"
	"github.com/bide/bide/cmd/bide/internal/service/embed"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
	"github.com/bide/bide/cmd/bide/internal/service/ingest"
)

const (
	defaultData = "bide-data"
	noModel     = "none"
)

type serveFlags struct {
	addr, healthAddr string
	proxyAuth        bool
	model            string
	embed, chat      modelFlags

	api       api.Config
	engine    ingest.Config
	extractor extract.Extractor
}

func (f *serveFlags) register(set *pflag.FlagSet) {
	set.SortFlags = false
	set.StringVar(&f.addr, "addr", "127.0.0.1:8000", "`address` to listen on; all but loopback needs --token")
	addStorageFlags(set, &f.engine)
	set.IntVar(&f.engine.Workers, "workers", max(2, runtime.GOMAXPROCS(0)), "jobs to run at once; 0 serves the API only")
	f.engine.MaxUpload = ingest.DefaultMaxUpload
	set.Var((*byteSize)(&f.engine.MaxUpload), "max-upload", "largest file to accept")
	set.IntVar(&f.engine.MaxQueue, "max-queue", ingest.DefaultMaxQueue, "unfinished documents past which uploads must wait")
	set.StringVar(&f.extractor.OCRLanguages, "ocr-languages", "",
		"`languages` of scans, as tesseract names them, such as eng+deu (default English)")

	set.StringVar(&f.model, "model", embed.DefaultModel,
		`embedding model: a hub name, a folder, or "none" for keywords only`)
	f.embed.register(set, "embed", "embeds in place of --model")
	f.chat.register(set, "chat", "writes answers")

	set.StringVar(&f.api.Token, "token", "", "`secret` that every client must send")
	set.BoolVar(&f.proxyAuth, "proxy-auth", false, "allow any --addr without --token, since a proxy signs users in")
	set.Float64Var(&f.api.RateLimit, "rate-limit", 1000, "`requests` a second for one client; 0 for no limit")
	set.StringVar(&f.api.PublicURL, "public-url", "", "`URL` at which clients reach the service through a proxy")
	set.StringSliceVar(&f.api.TrustedProxies, "trusted-proxy", nil,
		"`address` or network whose X-Forwarded headers are believed; may be repeated")
	set.StringSliceVar(&f.api.AllowOrigins, "allow-origin", nil,
		"`origin` whose pages may call the service; may be repeated")

	set.BoolVar(&f.api.BrainDrive, "braindrive", false, "be the backend of BrainDrive's Chat With Docs plugin")
	set.StringVar(&f.healthAddr, "braindrive-addr", "127.0.0.1:8080", "second `address` whose health the plugin checks")
}

// addStorageFlags adds the flags that say where the service keeps its data.
func addStorageFlags(set *pflag.FlagSet, c *ingest.Config) {
	set.StringVar(&c.DataDir, "data", defaultData, "`folder` for the database and the files")
	set.StringVar(&c.DatabaseURL, "database-url", "", "postgres://… `URL` to use in place of SQLite")
	set.StringVar(&c.BlobURL, "blob-url", "", "folder or s3://… `URL` for the files, in place of --data")
}

func (f *serveFlags) check() error {
	switch {
	case f.engine.Workers < 0:
		return usagef("--workers must be 0 or more")
	case f.engine.MaxQueue < 1:
		return usagef("--max-queue must be 1 or more")
	case !(f.api.RateLimit >= 0):
		return usagef("--rate-limit must be 0 or more")
	}
	return errors.Join(f.embed.check("embed"), f.chat.check("chat"))
}

func (f *serveFlags) apiConfig() api.Config {
	config := f.api
	if f.chat.url != "" {
		config.Chat = answer.NewModel(f.chat.url, f.chat.name, f.chat.key)
	}
	return config
}

// listen refuses to open the service to a network with nobody signing users in.
func (f *serveFlags) listen(address, cure string) (net.Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, usagef("%q is not an address such as 127.0.0.1:8000: %w", address, err)
	}
	if !addr.IP.IsLoopback() && f.api.Token == "" && !f.proxyAuth {
		return nil, usagef("anyone who can reach %s could read and delete every document. "+
			"Set --token, or --proxy-auth if a proxy signs users in", address)
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w. %s", err, cure)
	}
	return listener, nil
}

// modelFlags name a model behind an OpenAI-style endpoint.
type modelFlags struct{ url, name, key string }

func (m *modelFlags) register(set *pflag.FlagSet, prefix, job string) {
	set.StringVar(&m.url, prefix+"-url", "", "OpenAI-style base `URL`, ending in /v1, that "+job)
	set.StringVar(&m.name, prefix+"-model", "", "`name` of the model at --"+prefix+"-url")
	set.StringVar(&m.key, prefix+"-key", "", "API `key` for --"+prefix+"-url, if it needs one")
}

func (m *modelFlags) check(prefix string) error {
	if (m.url == "") != (m.name == "") {
		return usagef("--%s-url and --%[1]s-model must be given together", prefix)
	}
	if m.url == "" {
		return nil
	}
	return checkURL(m.url)
}

// A byteSize is a flag such as 500MB or 2GiB.
type byteSize int64

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }
func (b *byteSize) Type() string   { return "size" }

func (b *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64/2 {
		return errors.New("give a size such as 500MB or 2GiB")
	}
	*b = byteSize(n)
	return nil
}
