package dns

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	wire "github.com/miekg/dns"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
)

const (
	// maxAliases is the longest chain of CNAMEs that is followed.
	maxAliases = 8
	// tries is how often each server is asked, since a datagram may be lost.
	tries = 2
	// udpSize is the largest answer that needs no fragments on any usual path.
	udpSize = 1232
)

// Failures end up in a status, so they name no server and no local port.
var (
	errNoServer = errors.New("the provider knows no DNS server: start it with --dns-server")
	errTimeout  = errors.New("the DNS server did not answer in time")
	errNoAnswer = errors.New("the DNS server cannot be reached, or its answer cannot be read")
	errReferral = errors.New("the DNS server does not resolve names outside its own zones")
	errAliases  = fmt.Errorf("it leads through more than %d CNAMEs", maxAliases)
)

// query returns a name's addresses, and the least TTL on the way to them.
func (r *Resolver) query(ctx context.Context, q fqdn.Question) ([]netip.Addr, time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	c := chain{name: wire.Fqdn(q.Name), kind: wire.StringToType[q.Type()], ttl: maxTTL}
	for {
		asked := c.name
		reply, err := r.ask(ctx, asked, c.kind)
		if err != nil {
			return nil, 0, err
		}
		addresses, err := c.follow(reply.Answer)
		switch {
		case err != nil || len(addresses) > 0:
			return addresses, c.ttl, err
		case c.name == asked || reply.Rcode == wire.RcodeNameError:
			return nil, 0, nil
		}
	}
}

// A chain is how far a name's CNAMEs have been followed.
type chain struct {
	name    string
	kind    uint16
	aliases int
	ttl     time.Duration
}

// follow moves along the CNAMEs, and returns the addresses at their end. Records
// of any other name are ignored.
func (c *chain) follow(records []wire.RR) ([]netip.Addr, error) {
	for ; c.aliases <= maxAliases; c.aliases++ {
		var addresses []netip.Addr
		var alias string
		for _, record := range records {
			h := record.Header()
			if !strings.EqualFold(h.Name, c.name) || h.Rrtype != c.kind && h.Rrtype != wire.TypeCNAME {
				continue
			}
			c.ttl = min(c.ttl, time.Duration(h.Ttl)*time.Second)
			switch record := record.(type) {
			case *wire.CNAME:
				alias = record.Target
			case *wire.A:
				a, _ := netip.AddrFromSlice(record.A.To4())
				addresses = append(addresses, a)
			case *wire.AAAA:
				a, _ := netip.AddrFromSlice(record.AAAA)
				addresses = append(addresses, a)
			}
		}
		if len(addresses) > 0 || alias == "" {
			return addresses, nil
		}
		c.name = alias
	}
	return nil, errAliases
}

// ask tries the servers in turn, each for its share of the time.
func (r *Resolver) ask(ctx context.Context, name string, kind uint16) (*wire.Msg, error) {
	servers, err := slices.Repeat(r.Servers, tries), errNoServer
	for _, server := range servers {
		var reply *wire.Msg
		if reply, err = exchange(ctx, server, name, kind, r.Timeout/time.Duration(len(servers))); err == nil {
			return reply, nil
		}
	}
	return nil, err
}

func exchange(ctx context.Context, server netip.AddrPort, name string, kind uint16, timeout time.Duration) (*wire.Msg, error) {
	m := new(wire.Msg).SetQuestion(name, kind).SetEdns0(udpSize, false)
	reply, _, err := (&wire.Client{Timeout: timeout}).ExchangeContext(ctx, m, server.String())
	if reply != nil && reply.Truncated {
		reply, _, err = (&wire.Client{Net: "tcp", Timeout: timeout}).ExchangeContext(ctx, m, server.String())
	}
	switch late, ok := errors.AsType[net.Error](err); {
	case ok && late.Timeout():
		return nil, errTimeout
	case err != nil || !reply.Response || reply.Truncated:
		return nil, errNoAnswer
	case reply.Rcode != wire.RcodeSuccess && reply.Rcode != wire.RcodeNameError:
		return nil, fmt.Errorf("the DNS server answered %s", wire.RcodeToString[reply.Rcode])
	case len(reply.Question) != 1 || reply.Question[0].Qtype != kind || !strings.EqualFold(reply.Question[0].Name, name):
		return nil, errNoAnswer
	case len(reply.Answer) == 0 && !reply.RecursionAvailable && !reply.Authoritative:
		return nil, errReferral // It would pass for a name with no address.
	}
	return reply, nil
}
