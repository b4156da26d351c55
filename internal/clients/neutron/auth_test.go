package neutron

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

func TestCallersShareOneLoginAndOneRenewal(t *testing.T) {
	f := newFixture(t)
	for logins := 1; logins <= 3; logins++ {
		var wg sync.WaitGroup
		for range 20 {
			wg.Go(func() {
				_, err := f.GetGroup(t.Context(), someID)
				wantFault(t, err, ErrNotFound, someID)
			})
		}
		wg.Wait()
		f.wantLogins(t, logins)
		f.sim.ExpireTokens()
	}
}

func TestALoginOutlivesTheCallerThatBeganIt(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	gate := make(chan struct{})
	f.keystone.Before(func(proxy.Request) proxy.Action { cancel(); return proxy.Hold(gate) })
	_, err := f.Login(ctx)
	wantFault(t, err, ErrUnavailable, "did not answer")
	close(gate)
	must(f.Login(t.Context()))(t)
	f.wantLogins(t, 1)
}

func TestATokenRevokedBeforeItsFirstUseIsReplacedAtOnce(t *testing.T) {
	f := newFixture(t)
	must(f.Login(t.Context()))(t)
	f.sim.ExpireTokens()
	f.group(t)
	f.wantLogins(t, 2)
}

func TestATokenIsRenewedEarlyAndKeptWhileKeystoneIsDown(t *testing.T) {
	f := newFixture(t)
	f.group(t)
	f.keystone.Before(always(page(502)))
	f.skip(55 * time.Minute)
	f.group(t)
	f.wantLogins(t, 2)

	f.skip(10 * time.Minute)
	_, err := f.Login(t.Context())
	wantFault(t, err, ErrUnavailable, "Keystone answered 502")
	f.keystone.Before(nil)
	f.skip(outageWait)
	f.group(t)
}

func TestATokenWithAnOddExpiryIsStillReused(t *testing.T) {
	for _, expiry := range []string{"2001-01-01T00:00:00Z", "2070-01-01T00:00:00Z", "9999-12-31T23:59:59Z"} {
		f := newFixture(t)
		f.keystone.Before(always(proxy.Respond(201, http.Header{"X-Subject-Token": {"t"}}, `{"token": {"project": {"id": "p"}, "expires_at": "`+expiry+`"}}`)))
		for range 2 {
			must(f.Login(t.Context()))(t)
		}
		f.wantLogins(t, 1)
	}
}

func TestANeutronThatRefusesEveryTokenDoesNotCauseALoginEachTime(t *testing.T) {
	f := newFixture(t)
	f.neutron.Before(always(page(401)))
	for logins := 2; logins <= 3; logins++ {
		for range 5 {
			must(f.Login(t.Context()))(t)
			_, err := f.GetGroup(t.Context(), someID)
			wantFault(t, err, ErrUnauthorized, "refuses the token")
		}
		f.wantLogins(t, logins)
		f.skip(uselessTokenWait)
	}
}

func TestAWrongPasswordIsTriedLessAndLessOften(t *testing.T) {
	f := newFixture(t)
	f.use(t, time.Minute, func(c *credentials.Credentials) { c.Password = "wrong" })
	try := func(logins int) {
		t.Helper()
		_, err := f.Login(t.Context())
		wantFault(t, err, ErrUnauthorized, "the password is wrong")
		f.wantLogins(t, logins)
	}
	for i, minutes := range []int{1, 5, 25, 60, 60} {
		try(i + 1)
		f.skip(time.Duration(minutes)*time.Minute - 20*time.Second)
		try(i + 1)
		f.skip(20 * time.Second)
	}
	try(6)
	f.RetryLogin()
	try(7)
	try(7)
}

func TestABadKeystoneIsNotTakenForBadCredentials(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another origin got %s", r.URL) }))
	defer elsewhere.Close()
	cases := map[string]struct {
		answer proxy.Action
		words  string
	}{
		"Firewall":        {page(403), "403 Forbidden"},
		"WrongPath":       {page(404), "check the URL"},
		"Outage":          {page(503), "503 Service Unavailable"},
		"MaintenancePage": {page(201), "not what its API returns"},
		"EmptyObject":     {proxy.Respond(201, nil, "{}"), "not what its API returns"},
		"NotAnObject":     {proxy.Respond(201, nil, "[1]"), "not what its API returns"},
		"Null":            {proxy.Respond(201, nil, "null"), "not what its API returns"},
		"Cut":             {proxy.CutBody(), "was lost"},
		"Redirect":        {proxy.Respond(307, http.Header{"Location": {elsewhere.URL}}, ""), "307 Temporary Redirect"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.keystone.Before(always(tc.answer))
			_, err := f.CreateGroup(t.Context(), GroupFields{})
			wantFault(t, err, ErrUnavailable, tc.words)
			f.keystone.Before(nil)
			f.skip(outageWait)
			f.group(t)
		})
	}
}

func TestNetworkEndpoint(t *testing.T) {
	catalog := []tokens.CatalogEntry{
		{Type: "compute", Endpoints: []tokens.Endpoint{{Interface: "admin", RegionID: "a", URL: "https://nova"}}},
		{Type: "network", Endpoints: []tokens.Endpoint{
			{Interface: "public", RegionID: "b", URL: "https://b/v2.0"},
			{Interface: "public", RegionID: "a", URL: "https://a:9696/"},
			{Interface: "public", RegionID: "c", URL: "file:///c"},
			{Interface: "internal", Region: "a", URL: "http://inside/networking"},
		}},
	}
	cases := map[string]struct{ iface, region, want, refusal string }{
		"Region":        {iface: "public", region: "a", want: "https://a:9696/v2.0/"},
		"Versioned":     {iface: "public", region: "b", want: "https://b/v2.0/"},
		"OnlyRegion":    {iface: "internal", want: "http://inside/networking/v2.0/"},
		"Ambiguous":     {iface: "public", refusal: `["a" "b" "c"]: set spec.region`},
		"UnknownRegion": {iface: "internal", region: "b", refusal: `["a"]: set spec.region`},
		"NoInterface":   {iface: "admin", refusal: "no admin endpoint"},
		"NotHTTP":       {iface: "public", region: "c", refusal: "starts with https://"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, _, err := networkEndpoint(catalog, credentials.Credentials{Interface: tc.iface, Region: tc.region})
			if tc.refusal != "" {
				wantFault(t, err, ErrUnauthorized, tc.refusal)
			} else if err != nil || got != tc.want {
				t.Errorf("want %s, got %s and error %v", tc.want, got, err)
			}
		})
	}
}
