package main

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpguts"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/curl"
)

// idleConnections lets many waits on one host keep their connections, where net/http would keep two.
const idleConnections = 100

// requestFlags say what to send, in curl's words.
type requestFlags struct {
	method                    string
	headerLines, data         []string
	headerCommand             curl.HeaderCommand
	caFile, certFile, keyFile string

	// These are set by load.
	header    http.Header
	body      []byte
	transport http.RoundTripper
}

func addRequestFlags(set *pflag.FlagSet) *requestFlags {
	f := &requestFlags{}
	set.StringArrayVarP(&f.headerLines, "header", "H", nil, "send this `'Name: value'` to the URL's origin; repeatable")
	set.StringVar(&f.headerCommand.Line, "header-cmd", "", "send the headers that this shell `command` prints; it runs again after a 401")
	set.StringVarP(&f.method, "request", "X", "", "the `method` (default GET, or POST with -d)")
	set.StringArrayVarP(&f.data, "data", "d", nil, "send this `body`, or that of @FILE, as curl does")
	set.StringVar(&f.caFile, "cacert", "", "trust only the authorities in this PEM `file`")
	set.StringVar(&f.certFile, "cert", "", "show the client certificate in this PEM `file`")
	set.StringVar(&f.keyFile, "key", "", "the PEM `file` with the key of --cert, if that lacks it")
	_ = set.SetAnnotation("data", notFromEnvironment, nil) // BIDE_DATA is the service's folder
	return f
}

// load checks the flags, and reads the files that they name.
func (f *requestFlags) load(cmd *cobra.Command) (err error) {
	if f.method != "" && !httpguts.ValidHeaderFieldName(f.method) { // both are tokens
		return usagef("-X takes a method, such as POST, and not %q", f.method)
	}
	if f.header, err = curl.Header(f.headerLines); err != nil {
		return usagef("-H: %w", err)
	}
	if len(f.data) > 0 {
		if f.body, err = curl.Data(f.data, cmd.InOrStdin()); err != nil {
			return usagef("-d: %w", err)
		}
		f.method = cmp.Or(f.method, http.MethodPost)
		if f.header["Content-Type"] == nil {
			f.header.Set("Content-Type", curl.FormType)
		}
	}
	config, err := curl.TLS(f.caFile, f.certFile, f.keyFile)
	if err != nil {
		return usageError{err}
	}
	f.transport = cmp.Or(http.DefaultClient.Transport, http.DefaultTransport)
	if usual, ok := f.transport.(*http.Transport); ok {
		own := usual.Clone()
		own.TLSClientConfig, own.MaxIdleConnsPerHost = config, idleConnections
		f.transport = own
	}
	f.headerCommand.Stderr = cmd.ErrOrStderr()
	return nil
}

// authorize runs --header-cmd for the first time.
func (f *requestFlags) authorize(ctx context.Context) error {
	if f.headerCommand.Line == "" {
		return nil
	}
	return bide.Permanent(f.headerCommand.Prepare(ctx))
}

// endpoint returns the request for a URL that has been checked.
func (f *requestFlags) endpoint(rawURL string) bidehttp.Endpoint {
	client := &http.Client{Transport: f.transport}
	if f.headerCommand.Line != "" {
		client.Transport = f.headerCommand.Transport(originOf(rawURL), f.transport)
	}
	return bidehttp.Endpoint{URL: rawURL, Method: f.method, Header: f.header.Clone(), Body: f.body, Client: client}
}

func originOf(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return curl.Origin(u)
}
