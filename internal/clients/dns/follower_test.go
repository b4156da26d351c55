package dns

import (
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/dnstest"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
)

func TestAFollowerTellsOfChangesAndDropsOldNames(t *testing.T) {
	server := dnstest.Start(t)
	server.Set("a.test", "192.0.2.1")
	server.Fail("b.test", dnstest.ServFail)
	r := resolverFor(server)
	r.MinTTL = time.Millisecond
	both, changed := []fqdn.Question{v4("a.test"), v4("b.test")}, make(chan struct{}, 1)
	f := r.NewFollower(fqdn.Load(`{"b.test/A":"192.0.2.9"}`, both), func() { changed <- struct{}{} })
	defer f.Stop()
	expect := func(questions []fqdn.Question, want string) {
		t.Helper()
		if got := f.Follow(t.Context(), questions).Save(); got != want {
			t.Fatalf("want %s, got %s", want, got)
		}
	}

	expect(both, `{"a.test/A":"192.0.2.1","b.test/A":"192.0.2.9"}`)
	server.Set("a.test", "192.0.2.2")
	select {
	case <-changed:
	case <-time.After(time.Minute):
		t.Fatal("the change was never told")
	}
	expect(both[:1], `{"a.test/A":"192.0.2.2"}`)
}
