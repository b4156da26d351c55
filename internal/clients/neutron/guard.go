package neutron

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// local are the addresses that no cloud's API has. They lead to the provider's own pod
// or node, to a metadata service, or nowhere.
var local = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("169.254.0.0/16"), netip.MustParsePrefix("224.0.0.0/3"),
	netip.MustParsePrefix("::/96"), netip.MustParsePrefix("fe80::/10"), netip.MustParsePrefix("ff00::/8"),
	// The metadata services that are not link-local: Alibaba's, Amazon's and Google's.
	netip.MustParsePrefix("100.100.100.200/32"), netip.MustParsePrefix("fd00:ec2::/64"), netip.MustParsePrefix("fd20:ce::254/128"),
}

// nat64 addresses end in the IPv4 address that they lead to.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// A Guard limits where credentials that a tenant wrote may lead. The zero value allows all
// but local addresses.
type Guard struct {
	names    []string
	prefixes []netip.Prefix
}

var hostPattern = regexp.MustCompile(`^[a-z0-9*_.-]+$`)

// ParseGuard returns a guard that allows only these hosts, if there are any: prefixes, addresses,
// and names in which * stands for any text. A local address needs a prefix that is all local.
func ParseGuard(hosts []string) (Guard, error) {
	var g Guard
	for _, host := range hosts {
		host = strings.ToLower(strings.TrimSpace(host))
		switch p, err := rule.ParsePrefix(host); {
		case err == nil:
			g.prefixes = append(g.prefixes, p)
		case hostPattern.MatchString(host):
			g.names = append(g.names, strings.TrimSuffix(host, "."))
		default:
			return g, fmt.Errorf("%q is no host: write a name such as *.example.org, an address or a prefix, with no scheme and no port", host)
		}
	}
	return g, nil
}

// errBarred is the same whatever is at the address, since nothing was sent to it.
var errBarred = failure(ErrUnauthorized, "a ProviderConfig may not lead to that host: correct auth_url or the endpoint, "+
	"or ask whoever runs the provider to add the host to --tenant-hosts")

// allows judges an address that a URL's host has led to. It is the zero value if only a proxy knows it.
func (g Guard) allows(host string, a netip.Addr) bool {
	if a = a.Unmap().WithZone(""); nat64.Contains(a) {
		a = netip.AddrFrom4([4]byte(a.AsSlice()[12:]))
	}
	within := 0
	if i := slices.IndexFunc(local, func(p netip.Prefix) bool { return p.Contains(a) }); i >= 0 {
		within = local[i].Bits()
	}
	named := func(pattern string) bool {
		return secgroup.MatchName(pattern, strings.TrimSuffix(strings.ToLower(host), "."))
	}
	return slices.ContainsFunc(g.prefixes, func(p netip.Prefix) bool { return p.Contains(a) && p.Bits() >= within }) ||
		within == 0 && (len(g.names)+len(g.prefixes) == 0 || slices.ContainsFunc(g.names, named))
}

// A guarded transport judges each address as it is dialled, so no answer from DNS can slip past.
type guarded struct {
	Guard

	direct, proxied *http.Transport
	lookUp          func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

func (g Guard) around(t *http.Transport) guarded {
	direct := t.Clone()
	direct.Proxy = nil
	direct.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		return (&net.Dialer{Timeout: connectTimeout, Control: g.control(host)}).DialContext(ctx, network, address)
	}
	return guarded{g, direct, t, net.DefaultResolver.LookupNetIP}
}

// control runs before each connection is opened.
func (g Guard) control(host string) func(_, address string, _ syscall.RawConn) error {
	return func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !g.allows(host, to.Addr()) {
			return errBarred
		}
		return nil
	}
}

// RoundTrip trusts the address of a proxy, which is the operator's. The proxy dials, so the host is
// judged by what it resolves to here, if anything.
func (g guarded) RoundTrip(req *http.Request) (*http.Response, error) {
	if proxy, err := g.proxied.Proxy(req); err == nil && proxy == nil {
		return g.direct.RoundTrip(req)
	}
	if g.bars(req.Context(), req.URL) {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, errBarred
	}
	return g.proxied.RoundTrip(req)
}

// numeric hosts such as 2130706433 and 0x7f.1 are addresses to some proxies.
var numeric = regexp.MustCompile(`(?i)(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

func (g guarded) bars(ctx context.Context, u *url.URL) bool {
	host := u.Hostname()
	addresses, _ := g.lookUp(ctx, "ip", host)
	if len(addresses) == 0 {
		return numeric.MatchString(host) || !g.allows(host, netip.Addr{})
	}
	return slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !g.allows(host, a) })
}
