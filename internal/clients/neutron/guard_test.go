package neutron

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

func guardOf(t *testing.T, hosts string) Guard {
	t.Helper()
	g, err := ParseGuard(strings.Fields(hosts))
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// The dialler's hook is called in place of a dialler, so nothing is sent to these addresses.
func TestTheGuardJudgesTheAddressThatIsDialled(t *testing.T) {
	for _, c := range []struct{ hosts, allowed, barred string }{
		{
			"", "203.0.113.7 10.0.0.5 100.64.0.1 2001:db8::1 fd12::1 64:ff9b::cb00:7107",
			"127.0.0.1 127.8.8.8 0.0.0.0 169.254.169.254 224.0.0.1 255.255.255.255 100.100.100.200 ::1 :: fe80::1%eth0 ff02::1 fd00:ec2::254 ::ffff:127.0.0.1 64:ff9b::a9fe:a9fe",
		},
		{"127.0.0.0/8 ::1", "127.0.0.1 ::1", "203.0.113.7 169.254.169.254"},
		{"127.0.0.1 *", "127.0.0.1 203.0.113.7", "127.0.0.2"},
		{"0.0.0.0/0", "203.0.113.7", "127.0.0.1 169.254.169.254 2001:db8::1"},
		{"*.Example.org", "203.0.113.7", "127.0.0.1"},
		{"*.example.com 10.0.0.0/8", "10.0.0.5", "203.0.113.7"},
	} {
		dial := guardOf(t, c.hosts).control("Keystone.example.org.")
		for want, addresses := range map[bool]string{true: c.allowed, false: c.barred} {
			for a := range strings.FieldsSeq(addresses) {
				if err := dial("tcp", net.JoinHostPort(a, "443"), nil); (err == nil) != want {
					t.Errorf("with %q, %s: want allowed to be %t, got %v", c.hosts, a, want, err)
				}
			}
		}
	}
	if _, err := ParseGuard([]string{"https://keystone:5000"}); err == nil {
		t.Error("want a URL refused")
	}
}

func TestAGuardedLoginSendsNothingToALocalServer(t *testing.T) {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer server.Close()
	for _, c := range []struct {
		hosts string
		calls int64
	}{{"", 0}, {"localhost", 0}, {"127.0.0.1", 1}} {
		creds := credentials.Credentials{AuthURL: strings.Replace(server.URL, "127.0.0.1", "localhost", 1) + "/v3/", User: credentials.Name{ID: "u"}, Password: "p"}
		client, err := New(creds, time.Minute, WithGuard(new(guardOf(t, c.hosts))))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := client.Login(t.Context()); calls.Load() != c.calls || c.calls == 0 && !strings.Contains(err.Error(), "--tenant-hosts") {
			t.Errorf("with %q: want %d calls, got %d and %v", c.hosts, c.calls, calls.Load(), err)
		}
	}
}

func TestBehindAProxyTheGuardJudgesTheHost(t *testing.T) {
	errDialled := errors.New("the proxy was dialled")
	g := Guard{}.around(&http.Transport{
		Proxy:       http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.invalid"}),
		DialContext: func(context.Context, string, string) (net.Conn, error) { return nil, errDialled },
	})
	g.lookUp = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		return map[string][]netip.Addr{"public.invalid": {netip.MustParseAddr("203.0.113.7")}, "local.invalid": {netip.IPv6Loopback()}}[host], nil
	}
	for host, want := range map[string]error{"public.invalid": errDialled, "unknown.invalid": errDialled, "local.invalid": errBarred, "2130706433": errBarred, "0x7f.1": errBarred} {
		if _, err := g.RoundTrip(&http.Request{URL: &url.URL{Scheme: "http", Host: host}, Header: http.Header{}}); !errors.Is(err, want) { //nolint:bodyclose // There is no answer.
			t.Errorf("%s: want %v, got %v", host, want, err)
		}
	}
}
