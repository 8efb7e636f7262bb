package api

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// proxies are the peers whose X-Forwarded headers are believed.
type proxies []netip.Prefix

func parseProxies(specs []string) (proxies, error) {
	var trusted proxies
	for _, spec := range specs {
		network, err := netip.ParsePrefix(spec)
		if addr, addrErr := netip.ParseAddr(spec); addrErr == nil {
			network, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("trusted proxy %q is not an address or a network such as 10.0.0.0/8", spec)
		}
		trusted = append(trusted, network)
	}
	return trusted, nil
}

func (p proxies) trust(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(addr.Unmap()) })
}

// unwrap returns r as its client sent it, if a trusted proxy passed it on.
func (p proxies) unwrap(r *http.Request) *http.Request {
	if len(p) == 0 {
		return r
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil || !p.trust(peer.Addr()) {
		return r
	}
	original, target := *r, *r.URL
	original.URL = &target
	original.RemoteAddr = netip.AddrPortFrom(p.client(peer.Addr(), r.Header), 0).String()
	original.Host = cmp.Or(firstOf(r.Header.Get("X-Forwarded-Host")), r.Host)
	if firstOf(r.Header.Get("X-Forwarded-Proto")) == "https" {
		target.Scheme = "https"
	}
	return &original
}

// client walks back from peer to the first address that is not a trusted proxy. What stands before
// that in X-Forwarded-For was written by the client, and may be made up.
func (p proxies) client(peer netip.Addr, h http.Header) netip.Addr {
	hops := strings.Split(strings.Join(h.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		addr, err := parseHop(strings.TrimSpace(hop))
		if err != nil || !p.trust(peer) {
			break
		}
		peer = addr
	}
	return peer
}

// parseHop allows for a port, which Azure's gateway and IIS add.
func parseHop(hop string) (netip.Addr, error) {
	if withPort, err := netip.ParseAddrPort(hop); err == nil {
		return withPort.Addr(), nil
	}
	return netip.ParseAddr(hop)
}

func firstOf(list string) string {
	first, _, _ := strings.Cut(list, ",")
	return strings.TrimSpace(first)
}

// parsePublicURL returns nil for an empty string.
func parsePublicURL(raw string) (*url.URL, error) {
	if raw == "" {
		return nil, nil
	}
	u, err := url.Parse(strings.TrimRight(raw, "/"))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" ||
		u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("public URL %q is not of the form https://docs.example.com", raw)
	}
	return u, nil
}

// baseURL is where the client of r reaches this service, with no trailing slash.
func (s *Server) baseURL(r *http.Request) string {
	if s.public != nil {
		return s.public.String()
	}
	return cmp.Or(r.URL.Scheme, "http") + "://" + r.Host
}
