// Package dns looks names up, and keeps each object's answers fresh. The standard
// library's resolver would do, but that it hides TTLs.
package dns

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"sync"
	"time"

	wire "github.com/miekg/dns"
	"golang.org/x/sync/singleflight"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
)

const (
	port = 53
	// maxTTL is the longest that an answer is believed.
	maxTTL = time.Hour
)

// Settings are what an operator may tune.
type Settings struct {
	// Servers are tried in order. With none, every look-up fails and nothing is sent.
	Servers []netip.AddrPort
	// MinTTL is the shortest time between two look-ups of a name.
	MinTTL time.Duration
	// Grace is how long an address stays once it has left the answer.
	Grace time.Duration
	// Timeout bounds one look-up, over all servers.
	Timeout time.Duration
}

// ParseServer reads an address, with or without a port.
func ParseServer(s string) (netip.AddrPort, error) {
	if a, err := netip.ParseAddr(s); err == nil {
		return netip.AddrPortFrom(a, port), nil
	}
	server, err := netip.ParseAddrPort(s)
	if err != nil || server.Port() == 0 {
		return netip.AddrPort{}, fmt.Errorf("%q is not a DNS server's address: write it as 192.0.2.53, 192.0.2.53:5353 or [2001:db8::53]:53", s)
	}
	return server, nil
}

// ServersIn returns the servers of a resolv.conf, and none if it cannot be read.
// Its search domains are never used.
func ServersIn(path string) []netip.AddrPort {
	conf, err := wire.ClientConfigFromFile(path)
	if err != nil {
		return nil
	}
	var servers []netip.AddrPort
	for _, s := range conf.Servers {
		if server, err := ParseServer(s); err == nil {
			servers = append(servers, server)
		}
	}
	return servers
}

// A Resolver shares look-ups and their answers between all who ask. It is safe
// for concurrent use.
type Resolver struct {
	Settings

	now     func() time.Time
	flights singleflight.Group

	mu      sync.Mutex
	answers map[fqdn.Question]fqdn.Answer
	swept   time.Time
}

// NewResolver returns a resolver that has asked nothing yet.
func NewResolver(s Settings) *Resolver {
	return &Resolver{Settings: s, now: time.Now, answers: map[fqdn.Question]fqdn.Answer{}}
}

// LookUp answers within the timeout. A failure, or an answer with no address, is
// kept for MinTTL. Others may be waiting, so the end of ctx does not cut it short.
func (r *Resolver) LookUp(ctx context.Context, q fqdn.Question) fqdn.Answer {
	answer, _, _ := r.flights.Do(q.Name+"/"+q.Type(), func() (any, error) {
		if a := r.cached(q); r.now().Before(a.Expires) {
			return a, nil
		}
		addresses, ttl, err := r.query(context.WithoutCancel(ctx), q)
		a := fqdn.Answer{Addresses: addresses, Expires: r.now().Add(max(ttl, r.MinTTL))}
		if err != nil {
			a = fqdn.Answer{Failure: err.Error(), Expires: r.now().Add(r.MinTTL)}
		}
		r.keep(q, a)
		return a, nil
	})
	return answer.(fqdn.Answer)
}

func (r *Resolver) cached(q fqdn.Question) fqdn.Answer {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.answers[q]
}

func (r *Resolver) keep(q fqdn.Question, a fqdn.Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := r.now(); now.Sub(r.swept) > time.Minute {
		maps.DeleteFunc(r.answers, func(_ fqdn.Question, a fqdn.Answer) bool { return now.After(a.Expires) })
		r.swept = now
	}
	r.answers[q] = a
}
