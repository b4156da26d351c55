package dns

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	wire "github.com/miekg/dns"

	"github.com/provider-neutron/provider-neutron/cluster/lab/dnstest"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

const floor = 30 * time.Second

func resolverFor(servers ...*dnstest.Server) *Resolver {
	r := NewResolver(Settings{MinTTL: floor, Timeout: time.Minute})
	for _, s := range servers {
		r.Servers = append(r.Servers, s.Addr)
	}
	return r
}

func v4(name string) fqdn.Question { return fqdn.Question{Name: name, Family: rule.IPv4} }

func TestLookUp(t *testing.T) {
	server, spare := dnstest.Start(t), dnstest.Start(t)
	var many []string
	for i := range 60 {
		many = append(many, fmt.Sprint("192.0.2.", i))
	}
	server.Set("many.test", many...)
	server.Set("both.test", "192.0.2.1", "2001:db8::1")
	server.Set("six.test", "2001:db8::1")
	server.Set("alias.test", "Middle.test")
	server.Set("middle.test", "both.test")
	server.Set("dangling.test", "missing.test")
	server.Set("loop.test", "loop.test")
	server.Fail("broken.test", dnstest.ServFail)
	server.Fail("silent.test", dnstest.Silence)
	server.Fail("referred.test", dnstest.Referral)
	spare.Set("broken.test", "192.0.2.9")
	hasty := resolverFor(server)
	hasty.Timeout = 50 * time.Millisecond

	cases := map[string]struct {
		r             *Resolver
		q             fqdn.Question
		want, failure string
	}{
		"A":                {r: resolverFor(server), q: v4("both.test"), want: "192.0.2.1"},
		"AAAA":             {r: resolverFor(server), q: fqdn.Question{Name: "both.test", Family: rule.IPv6}, want: "2001:db8::1"},
		"Aliases":          {r: resolverFor(server), q: v4("alias.test"), want: "192.0.2.1"},
		"TruncatedUsesTCP": {r: resolverFor(server), q: v4("many.test"), want: strings.Join(many, " ")},
		"OtherFamilyOnly":  {r: resolverFor(server), q: v4("six.test")},
		"NoSuchName":       {r: resolverFor(server), q: v4("missing.test")},
		"DanglingAlias":    {r: resolverFor(server), q: v4("dangling.test")},
		"NextServer":       {r: resolverFor(server, spare), q: v4("broken.test"), want: "192.0.2.9"},
		"Loop":             {r: resolverFor(server), q: v4("loop.test"), failure: errAliases.Error()},
		"ServFail":         {r: resolverFor(server), q: v4("broken.test"), failure: "the DNS server answered SERVFAIL"},
		"Referral":         {r: resolverFor(server), q: v4("referred.test"), failure: errReferral.Error()},
		"Silence":          {r: hasty, q: v4("silent.test"), failure: errTimeout.Error()},
		"NoServer":         {r: resolverFor(), q: v4("both.test"), failure: errNoServer.Error()},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if a := tc.r.LookUp(t.Context(), tc.q); fmt.Sprint(a.Addresses) != "["+tc.want+"]" || a.Failure != tc.failure {
				t.Errorf("want [%s] and failure %q, got %+v", tc.want, tc.failure, a)
			}
		})
	}
}

func TestAnswersAreSharedUntilTheyExpire(t *testing.T) {
	for ttl, lasts := range map[uint32]time.Duration{0: floor, 300: 5 * time.Minute, 86400: maxTTL} {
		server, now := dnstest.Start(t), time.Unix(1e9, 0)
		server.Set("a.test", "192.0.2.1")
		server.SetTTL(ttl)
		r := resolverFor(server)
		r.now = func() time.Time { return now }
		for _, step := range []struct {
			wait    time.Duration
			queries int
		}{{0, 1}, {lasts - time.Second, 1}, {time.Second, 2}} {
			now = now.Add(step.wait)
			var askers sync.WaitGroup
			for range 8 {
				askers.Go(func() { r.LookUp(t.Context(), v4("a.test")) })
			}
			if askers.Wait(); server.Queries("a.test", "A") != step.queries {
				t.Errorf("TTL %d, %s later: want %d queries, got %d", ttl, step.wait, step.queries, server.Queries("a.test", "A"))
			}
		}
	}
}

func TestServers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "resolv.conf")
	if got := ServersIn(path); got != nil {
		t.Errorf("want no server without a file, got %v", got)
	}
	if err := os.WriteFile(path, []byte("search svc.cluster.local\nnameserver 192.0.2.53\nnameserver 2001:db8::53\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(ServersIn(path)), "[192.0.2.53:53 [2001:db8::53]:53]"; got != want {
		t.Errorf("want %s, got %s", want, got)
	}
	for text, want := range map[string]netip.AddrPort{"192.0.2.53:5353": netip.MustParseAddrPort("192.0.2.53:5353"), "dns.example.org": {}, "192.0.2.53:0": {}} {
		if got, err := ParseServer(text); got != want || (err == nil) != want.IsValid() {
			t.Errorf("%s: want %v, got %v, %v", text, want, got, err)
		}
	}
}

func TestOnlyAddressesAtTheEndOfTheChainCount(t *testing.T) {
	var records []wire.RR
	for _, text := range []string{"other.test. 1 A 192.0.2.9", "B.test. 300 A 192.0.2.1", "a.test. 60 CNAME b.test.", "b.test. 1 AAAA 2001:db8::1"} {
		record, err := wire.NewRR(text)
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	c := chain{name: "a.test.", kind: wire.TypeA, ttl: maxTTL}
	if got, err := c.follow(records); err != nil || fmt.Sprint(got) != "[192.0.2.1]" || c.ttl != time.Minute {
		t.Errorf("want 192.0.2.1 for the alias's minute, got %v for %s, %v", got, c.ttl, err)
	}
}
