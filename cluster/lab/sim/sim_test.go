package sim_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
)

// These tests cover the options, and what would take real servers too long. The
// rest is in the contract suite.

// serve returns a function that logs in to the cloud.
func serve(t *testing.T, cloud *sim.Cloud) func(name string) *raw.Client {
	t.Helper()
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	return func(name string) *raw.Client {
		client, err := raw.Login(t.Context(), cloud.CloudsYAML(server.URL), name)
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
}

func newGroup(t *testing.T, c *raw.Client) raw.Group {
	t.Helper()
	g, err := c.CreateGroup(t.Context(), raw.Group{})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestABoundPortIsActive(t *testing.T) {
	ctx := t.Context()
	project, err := serve(t, sim.New())("admin").NewProject(ctx)
	if err != nil {
		t.Fatal(err)
	}
	network, errNetwork := project.CreateNetwork(ctx, "net")
	port, errPort := project.CreatePort(ctx, raw.Port{NetworkID: network.ID})
	if err := errors.Join(errNetwork, errPort); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ host, want string }{{"hypervisor", "ACTIVE"}, {"", "DOWN"}} {
		errBind := project.BindPort(ctx, port.ID, step.host)
		got, err := project.SetPortGroups(ctx, port.ID)
		if err := errors.Join(errBind, err); err != nil || got.Status != step.want {
			t.Errorf("on the host %q: got %s and the error %v, want %s", step.host, got.Status, err, step.want)
		}
	}
}

func TestTokenLifetime(t *testing.T) {
	cases := map[string]struct {
		reason         string
		options        []sim.Option
		revoke, expire bool
		after          time.Duration
		want           int
	}{
		"Fresh":        {reason: "A token lasts an hour.", after: 59 * time.Minute},
		"Expired":      {reason: "And no longer.", after: time.Hour, want: 401},
		"ShortTTL":     {reason: "Expiry beats the cache.", options: []sim.Option{sim.WithTokenTTL(time.Minute)}, after: time.Minute, want: 401},
		"ExpireTokens": {reason: "So does ExpireTokens.", expire: true, want: 401},
		"Cached":       {reason: "Neutron trusts a token that it has seen.", revoke: true, after: 4 * time.Minute},
		"CacheRunsOut": {reason: "For five minutes.", revoke: true, after: 5 * time.Minute, want: 401},
		"NoCache":      {reason: "Without the cache, revocation is immediate.", options: []sim.Option{sim.WithTokenCache(0)}, revoke: true, want: 401},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var elapsed atomic.Int64
			cloud := sim.New(append(tc.options, sim.WithClock(func() time.Time { return time.Unix(0, elapsed.Load()) }))...)
			c := serve(t, cloud)("demo")
			g := newGroup(t, c)
			if tc.revoke {
				if err := c.RevokeToken(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			if tc.expire {
				cloud.ExpireTokens()
			}
			elapsed.Store(int64(tc.after))
			if _, err := c.GetGroup(t.Context(), g.ID); raw.Status(err) != tc.want {
				t.Errorf("%s\nwant status %d, got %v", tc.reason, tc.want, err)
			}
		})
	}
}

func TestWithoutExtensions(t *testing.T) {
	cases := map[string]struct {
		field        string
		method, path string // under the group
		body         raw.Object
		want         int
	}{
		sim.ExtensionTags:      {"tags", http.MethodPut, "/tags", raw.Object{"tags": []string{"a"}}, 404},
		sim.ExtensionStateful:  {"stateful", http.MethodPut, "", raw.Object{"security_group": raw.Object{"stateful": true}}, 400},
		sim.ExtensionRevisions: {"revision_number", http.MethodGet, "?fields=revision_number", nil, 0},
	}
	for alias, tc := range cases {
		t.Run(alias, func(t *testing.T) {
			ctx, c := t.Context(), serve(t, sim.New(sim.WithoutExtensions(alias)))("demo")
			path := "/security-groups/" + newGroup(t, c).ID
			if aliases, err := c.Extensions(ctx); err != nil || slices.Contains(aliases, alias) {
				t.Errorf("extensions: %v, %v", aliases, err)
			}
			var got map[string]raw.Object
			err := c.Neutron(ctx, http.MethodGet, path, nil, &got)
			if _, shown := got["security_group"][tc.field]; err != nil || shown || got["security_group"]["id"] == nil {
				t.Errorf("want a group without %s, got %v, %v", tc.field, got, err)
			}
			if _, err := c.ListGroups(ctx, url.Values{tc.field: {"1"}}); raw.Status(err) != 400 {
				t.Errorf("filter: want status 400, got %v", err)
			}
			if err := c.Neutron(ctx, tc.method, path+tc.path, tc.body, nil); raw.Status(err) != tc.want {
				t.Errorf("want status %d, got %v", tc.want, err)
			}
		})
	}
}

func TestWithMaxPageSize(t *testing.T) {
	c := serve(t, sim.New(sim.WithMaxPageSize(1)))("demo")
	newGroup(t, c)
	newGroup(t, c)
	for _, query := range []string{"", "?limit=10"} {
		var page struct {
			Groups []raw.Group `json:"security_groups"`
		}
		if err := c.Neutron(t.Context(), http.MethodGet, "/security-groups"+query, nil, &page); err != nil || len(page.Groups) != 1 || len(page.Groups[0].Rules) < 2 {
			t.Errorf("%q: want one group with all its rules, got %v, %v", query, page.Groups, err)
		}
	}
	if all, err := c.ListGroups(t.Context(), nil); err != nil || len(all) != 3 {
		t.Errorf("want 3 groups over all pages, got %d, %v", len(all), err)
	}
}

func TestRulePagesAreCutBeforeOthersRulesAreDropped(t *testing.T) {
	login := serve(t, sim.New())
	demo, other := login("demo"), login("other")
	for range 50 {
		newGroup(t, other)
	}
	newGroup(t, demo)
	// Ids are random: all six would have to come before a hundred others.
	if got, err := demo.ListRules(t.Context(), url.Values{"limit": {"3"}}); err != nil || len(got) >= 6 {
		t.Errorf("want the list to end early, got %d rules, %v", len(got), err)
	}
}

func TestTagsThatCollide(t *testing.T) {
	c := serve(t, sim.New())("demo")
	g := newGroup(t, c)
	for _, tags := range [][]string{{"web", "WEB"}, {"cafe", "café"}, {"db", "db "}} {
		if err := c.SetGroupTags(t.Context(), g.ID, tags...); raw.Status(err) != 409 {
			t.Errorf("%q: want status 409, got %v", tags, err)
		}
	}
}
