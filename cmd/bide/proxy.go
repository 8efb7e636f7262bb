package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/forwarded"
)

// proxyGrace is how long a shutdown waits for the backend's requests, which may not be safe to send
// again. It is under the 10 s after which Docker kills a process.
const proxyGrace = 8 * time.Second

type proxyFlags struct {
	upstream, addr, announceAddr string
	public, trusted              []string
	refresh                      time.Duration
	maxReads                     int
}

func newProxyCommand() *cobra.Command {
	var flags proxyFlags
	cmd := &cobra.Command{
		Use:   "proxy",
		Short: "Add long polls, ETags and pacing to an unchanged backend",
		Long: "Add long polls, ETags and pacing to an unchanged backend.\n\n" +
			"Only polls are touched: GETs that send Prefer: wait, and GETs of a --public path.\n" +
			"Nothing is shared between users unless its path is --public.",
		Example: "  bide proxy --upstream http://127.0.0.1:5000\n" +
			"  bide proxy --upstream http://127.0.0.1:5000 --public /score --announce-addr 127.0.0.1:8001",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runProxy(cmd, &flags) },
	}
	set := cmd.Flags()
	set.StringVar(&flags.upstream, "upstream", "", "`URL` of the backend, which gets the client's Host (required)")
	set.StringVar(&flags.addr, "addr", "127.0.0.1:8000", "`address` to listen on")
	set.StringArrayVar(&flags.public, "public", nil,
		"`pattern` of paths that are the same for everyone, such as /score or /games/{id}; may be repeated")
	set.DurationVar(&flags.refresh, "refresh", 0,
		"how often the backend is read while someone waits; with announcements, use 20s (default 1s if public, else 2s)")
	set.IntVar(&flags.maxReads, "max-reads", 16, "private polls in the backend at once; the rest queue")
	set.StringVar(&flags.announceAddr, "announce-addr", "",
		"second `address`, where a POST says that its path has changed, and /metrics has figures")
	set.StringSliceVar(&flags.trusted, "trusted-proxy", []string{"127.0.0.0/8", "::1"},
		"`address` or network of a proxy whose X-Forwarded headers go on unaltered; may be repeated")
	return cmd
}

func runProxy(cmd *cobra.Command, flags *proxyFlags) error {
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	proxy, err := flags.newProxy(log)
	if err != nil {
		return err
	}
	upstream, err := parseUpstream(flags.upstream)
	if err != nil {
		return err
	}
	trusted, err := forwarded.Parse(flags.trusted)
	if err != nil {
		return usageError{err}
	}

	listener, err := listenAt(flags.addr, "--addr")
	if err != nil {
		return err
	}
	defer listener.Close()
	if reaches(upstream, listener) {
		return usagef("--upstream %s is the proxy itself; give the proxy another port with --addr", upstream)
	}
	serving := fmt.Sprintf("Serving on http://%s\n", listener.Addr())
	group, ctx := errgroup.WithContext(cmd.Context())
	if flags.announceAddr != "" {
		announcements, err := listenAt(flags.announceAddr, "--announce-addr")
		if err != nil {
			return err
		}
		if reaches(upstream, announcements) {
			announcements.Close()
			return usagef("--announce-addr must be a free port of the proxy's own, and not the backend's")
		}
		serving += fmt.Sprintf("Announce changes at http://%s\n", announcements.Addr())
		announcer := newAnnouncer(proxy)
		group.Go(func() error { return serveHTTP(ctx, announcements, announcer, proxyGrace) })
	}
	context.AfterFunc(ctx, proxy.Pacer.Drain)
	handler := forward(proxy.Wrap(newUpstream(ctx, upstream, log)), trusted)
	group.Go(func() error { return serveHTTP(ctx, listener, handler, proxyGrace) })
	fmt.Fprint(cmd.OutOrStdout(), serving)
	return group.Wait()
}

func (f *proxyFlags) newProxy(log *slog.Logger) (*bidehttp.Proxy, error) {
	public, err := matchAny(f.public)
	if err != nil {
		return nil, err
	}
	proxy := &bidehttp.Proxy{Public: public, Refresh: f.refresh, MaxReads: f.maxReads, Pacer: new(bidehttp.Pacer), Logger: log}
	if err := proxy.Validate(); err != nil {
		return nil, usagef("--refresh: %w", err)
	}
	switch {
	case f.refresh < 0:
		return nil, usagef("--refresh must not be negative")
	case f.maxReads < 1:
		return nil, usagef("--max-reads must be at least 1")
	}
	return proxy, nil
}

// matched is the handler of every --public pattern, by which a match is told from a mux's redirect.
type matched struct{ http.Handler }

// matchAny returns a test of whether a request matches any of the [http.ServeMux] patterns.
func matchAny(patterns []string) (match func(*http.Request) bool, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the only way in which a mux reports a bad pattern
			err = usagef("--public needs a pattern such as /score or /games/{id}: %v", cause)
		}
	}()
	var muxes []*http.ServeMux // one each, since patterns that overlap may not share one
	for _, pattern := range patterns {
		if slip := patternSlip(pattern); slip != "" {
			return nil, usagef("--public %q: %s", pattern, slip)
		}
		mux := http.NewServeMux()
		mux.Handle(pattern, matched{})
		muxes = append(muxes, mux)
	}
	return func(r *http.Request) bool {
		return slices.ContainsFunc(muxes, func(mux *http.ServeMux) bool {
			handler, _ := mux.Handler(r)
			_, ok := handler.(matched)
			return ok
		})
	}, nil
}

// patternSlip names a mistake that a mux would accept, and then never match.
func patternSlip(pattern string) string {
	has := func(part string) bool { return strings.Contains(pattern, part) }
	switch words := strings.Fields(pattern); {
	case len(words) > 1 && words[0] != http.MethodGet:
		return "only a GET can be public"
	case has("*"):
		return "a pattern has no *; one that ends with / matches all under it"
	case has("://"), has("?"):
		return "give the path alone; it matches with any query"
	case has("/:"), has("/<"):
		return "write a variable in braces, as in /games/{id}"
	case has(",/"):
		return "repeat the flag for each pattern"
	}
	return ""
}

func parseUpstream(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return nil, usagef("--upstream must be the backend's URL, with no password or query, such as http://127.0.0.1:5000")
	}
	if _, err := net.LookupPort("tcp", u.Port()); err != nil {
		return nil, usagef("--upstream %s: %w", u, err)
	}
	return u, nil
}

// reaches reports whether upstream is plainly the listener. It is an easy slip: Django's port is 8000 too.
func reaches(upstream *url.URL, listener net.Listener) bool {
	own := listener.Addr().(*net.TCPAddr)
	ip := net.ParseIP(strings.Replace(upstream.Hostname(), "localhost", "127.0.0.1", 1))
	return upstream.Port() == fmt.Sprint(own.Port) && (ip.Equal(own.IP) || ip.IsLoopback() && own.IP.IsUnspecified())
}

func listenAt(address, flag string) (net.Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, usagef("%s %q is not an address such as 127.0.0.1:8000: %w", flag, address, err)
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w. Stop what is using it, or choose another with %s", err, flag)
	}
	return listener, nil
}
