package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
)

type bench struct {
	keystone, neutron *proxy.Proxy
	direct, proxied   *raw.Client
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

func setUp(t *testing.T, options ...sim.Option) bench {
	t.Helper()
	cloud := sim.New(options...)
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	demo := must(raw.ParseCloud(cloud.CloudsYAML(server.URL), "demo"))(t)

	b := bench{direct: must(demo.Login(t.Context()))(t)}
	b.keystone, b.neutron = must(proxy.Start(b.direct.AuthURL))(t), must(proxy.Start(b.direct.NetworkURL))(t)
	t.Cleanup(b.keystone.Close)
	t.Cleanup(b.neutron.Close)
	b.proxied = must(demo.Via(raw.Endpoints{AuthURL: b.keystone.URL, NetworkURL: b.neutron.URL}).Login(t.Context()))(t)
	return b
}

func (b bench) create(ctx context.Context) error {
	_, err := b.proxied.CreateGroup(ctx, raw.Group{Name: "web"})
	return err
}

// made counts the groups in the cloud, less the default one.
func (b bench) made(t *testing.T) int {
	t.Helper()
	return len(must(b.direct.ListGroups(t.Context(), nil))(t)) - 1
}

func TestRecording(t *testing.T) {
	b := setUp(t, sim.WithMaxPageSize(2))
	g := must(b.proxied.CreateGroup(t.Context(), raw.Group{Name: "web"}))(t)
	must(b.proxied.ListGroups(t.Context(), nil))(t)

	want := []proxy.Request{{Method: "POST", Path: "/v2.0/security-groups", Query: map[string][]string{}, Body: []byte(`{"security_group":{"name":"web"}}`), Status: 201, Delivered: true}}
	if diff := cmp.Diff(want, b.neutron.Writes()); diff != "" {
		t.Errorf("writes: -want +got:\n%s", diff)
	}
	if got := b.neutron.Requests(); len(got) != 3 || !got[2].Query.Has("marker") {
		t.Errorf("want the second page to pass the proxy too, got %v", got)
	}

	must(b.proxied.CreateCredential(t.Context(), "x"))(t)
	got := b.keystone.Requests()
	if len(got) != 2 || got[0].String() != "POST /auth/tokens 201" || got[0].Body != nil || got[1].Body != nil {
		t.Errorf("want a login and a credential, without bodies, got %#v", got)
	}
	if all := fmt.Sprintf("%#v", append(got, b.neutron.Requests()...)); strings.Contains(all, b.proxied.Token()) {
		t.Error("the token was recorded")
	}

	b.neutron.Reset()
	must(b.proxied.GetGroup(t.Context(), g.ID))(t)
	if got := b.neutron.Requests(); len(got) != 1 {
		t.Errorf("want one request since Reset, got %v", got)
	}
}

func TestActions(t *testing.T) {
	broken := func(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) }
	cases := map[string]struct {
		action    proxy.Action
		outcome   func(error) bool
		status    int
		delivered int
	}{
		"Pass":      {proxy.Pass(), func(err error) bool { return err == nil }, 201, 1},
		"Nil":       {nil, func(err error) bool { return err == nil }, 201, 1},
		"Respond":   {proxy.Respond(503, nil, "later"), func(err error) bool { return raw.Status(err) == 503 }, 503, 0},
		"Drop":      {proxy.Drop(), broken, 0, 0},
		"LoseReply": {proxy.LoseReply(), broken, 201, 1},
		"CutBody":   {proxy.CutBody(), broken, 201, 1},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			b, after := setUp(t), make(chan proxy.Request, 2)
			b.neutron.Before(proxy.Once(proxy.Request.IsWrite, tc.action))
			b.neutron.After(func(r proxy.Request) { after <- r })
			if err := b.create(t.Context()); !tc.outcome(err) {
				t.Errorf("unexpected outcome: %v", err)
			}
			got := []int{b.neutron.Requests()[0].Status, b.made(t), len(after)}
			if diff := cmp.Diff([]int{tc.status, tc.delivered, tc.delivered}, got); diff != "" {
				t.Errorf("status, groups made and calls of the hook: -want +got:\n%s", diff)
			}
			if err := b.create(t.Context()); err != nil {
				t.Errorf("want the second request to pass, got %v", err)
			}
		})
	}
}

func TestRespondSendsHeaders(t *testing.T) {
	b := setUp(t)
	b.neutron.Before(func(proxy.Request) proxy.Action {
		return proxy.Respond(429, http.Header{"Retry-After": {"7"}}, "slow down")
	})
	resp, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, b.neutron.URL, nil))(t))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body := must(io.ReadAll(resp.Body))(t); resp.Header.Get("Retry-After") != "7" || string(body) != "slow down" {
		t.Errorf("got %v %q", resp.Header, body)
	}
}

func TestDroppedReadIsNotRepeatedUnseen(t *testing.T) {
	b := setUp(t)
	must(b.proxied.ListGroups(t.Context(), nil))(t) // Leaves a connection to reuse.
	b.neutron.Before(proxy.Once(func(proxy.Request) bool { return true }, proxy.Drop()))
	if _, err := b.proxied.ListGroups(t.Context(), nil); err == nil {
		t.Error("the client never saw the fault")
	}
}

func TestLateDelivery(t *testing.T) {
	cases := map[string]struct {
		action  func(<-chan struct{}) proxy.Action
		givesUp bool
	}{
		"Hold":        {proxy.Hold, true},
		"DeliverLate": {proxy.DeliverLate, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			b, release, landed := setUp(t), make(chan struct{}), make(chan struct{})
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			b.neutron.After(func(proxy.Request) { close(landed) })
			b.neutron.Before(func(proxy.Request) proxy.Action {
				if tc.givesUp {
					giveUp()
				}
				return tc.action(release)
			})
			if err := b.create(ctx); err == nil || b.made(t) != 0 {
				t.Fatalf("want an error and no group before the release, got %v", err)
			}
			close(release)
			<-landed
			if n := b.made(t); n != 1 {
				t.Errorf("want one group after the release, got %d", n)
			}
		})
	}
}

func TestCloseEndsWhatWaits(t *testing.T) {
	for name, action := range map[string]proxy.Action{"Hang": proxy.Hang(), "Hold": proxy.Hold(nil)} {
		t.Run(name, func(t *testing.T) {
			b, arrived, result := setUp(t), make(chan struct{}), make(chan error)
			b.neutron.Before(func(proxy.Request) proxy.Action { close(arrived); return action })
			go func() { result <- b.create(t.Context()) }()
			<-arrived
			b.neutron.Close()
			if err := <-result; err == nil || b.made(t) != 0 {
				t.Errorf("want an error and no group, got %v", err)
			}
		})
	}
}
