package neutron

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

const someID = "11111111-2222-3333-4444-555555555555"

// A fixture is a client of the simulator, behind proxies and on a clock that
// moves only by skip.
type fixture struct {
	*Client

	sim               *sim.Cloud
	keystone, neutron *proxy.Proxy
	began             time.Time
	skipped           atomic.Int64
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func newFixture(t *testing.T, with ...sim.Option) *fixture {
	t.Helper()
	f := &fixture{began: time.Now()}
	f.sim = sim.New(append(with, sim.WithClock(f.now))...)
	server := httptest.NewServer(f.sim)
	t.Cleanup(server.Close)
	f.keystone = must(proxy.Start(server.URL + sim.IdentityPath))(t)
	t.Cleanup(f.keystone.Close)
	f.neutron = must(proxy.Start(server.URL + sim.NetworkPath))(t)
	t.Cleanup(f.neutron.Close)
	f.use(t, time.Minute, func(*credentials.Credentials) {})
	return f
}

// use replaces the client, with one whose credentials are demo's after a change.
func (f *fixture) use(t *testing.T, timeout time.Duration, change func(*credentials.Credentials)) {
	t.Helper()
	c := credentials.Credentials{
		AuthURL: f.keystone.URL + "/v3/", NetworkEndpoint: f.neutron.URL + "/v2.0/", Interface: "public", Password: "demo-password",
		User: credentials.Name{Name: "demo", DomainID: "default"}, Project: credentials.Name{Name: "demo", DomainID: "default"},
	}
	change(&c)
	f.Client = must(New(c, timeout))(t)
	f.auth.now = f.now
}

func (f *fixture) now() time.Time       { return f.began.Add(time.Duration(f.skipped.Load())) }
func (f *fixture) skip(d time.Duration) { f.skipped.Add(int64(d)) }

func (f *fixture) group(t *testing.T) *Group {
	t.Helper()
	return must(f.CreateGroup(t.Context(), GroupFields{Name: new("web")}))(t)
}

func (f *fixture) wantLogins(t *testing.T, want int) {
	t.Helper()
	if got := len(f.keystone.Requests()); got != want {
		t.Fatalf("want %d requests to Keystone, got %d", want, got)
	}
}

func always(a proxy.Action) func(proxy.Request) proxy.Action {
	return func(proxy.Request) proxy.Action { return a }
}

func page(status int) proxy.Action {
	return proxy.Respond(status, http.Header{"Content-Type": {"text/html"}}, "<html><h1>Sorry</h1></html>")
}

func neutronError(status int, kind, message string) proxy.Action {
	return proxy.Respond(status, nil, `{"NeutronError": {"type": "`+kind+`", "message": "`+message+`"}}`)
}

func wantFault(t *testing.T, err error, fault Fault, words string) {
	t.Helper()
	if !errors.Is(err, fault) || !strings.Contains(err.Error(), words) || len(err.Error()) > 350 || strings.ContainsAny(err.Error(), "<\n") {
		t.Errorf("want %q in one short line with %q, got %#v", fault, words, err)
	}
}
