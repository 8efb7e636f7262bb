// Package forwarded finds the client behind the proxies that a server trusts.
package forwarded

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the peers whose X-Forwarded headers are believed.
type Proxies []netip.Prefix

// Parse reads addresses and networks.
func Parse(specs []string) (Proxies, error) {
	var trusted Proxies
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

// Client returns the address of r's client, if a trusted proxy passed r on. It walks back from the
// peer to the first address that is not a trusted proxy. What stands before that in X-Forwarded-For
// was written by the client, and may be made up.
func (p Proxies) Client(r *http.Request) (remoteAddr string, ok bool) {
	if len(p) == 0 {
		return "", false
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	client := peer.Addr()
	if err != nil || !p.trust(client) {
		return "", false
	}
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		addr, err := parseHop(strings.TrimSpace(hop))
		if err != nil || !p.trust(client) {
			break
		}
		client = addr
	}
	return netip.AddrPortFrom(client, 0).String(), true
}

func (p Proxies) trust(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(addr.Unmap()) })
}

// parseHop allows for a port, which Azure's gateway and IIS add.
func parseHop(hop string) (netip.Addr, error) {
	if withPort, err := netip.ParseAddrPort(hop); err == nil {
		return withPort.Addr(), nil
	}
	return netip.ParseAddr(hop)
}
