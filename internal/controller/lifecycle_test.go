package controller_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

func TestAGroupsWholeLife(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply("name: shop-web, description: Web tier, tags: [team-shop]", rig.Rules(
		rig.TCP("https", "443", `0.0.0.0/0, "::/0"`),
		"{name: ping, direction: ingress, protocol: icmp, icmp: {type: 0, code: 0}, remote: {self: true}}",
	)).Await(rig.Settled)
	id := web.ID()
	web.Holds(rig.In(443, "0.0.0.0/0"), "ingress IPv6 tcp 443-443 ::/0", "ingress IPv4 icmp 0-0 group:"+id)
	g := web.InCloud()
	if diff := cmp.Diff([]string{"shop-web", "Web tier", "team-shop"}, append([]string{g.Name, g.Description}, g.Tags...)); diff != "" {
		t.Errorf("name, description and tags (-want +got):\n%s", diff)
	}

	web.Apply("stateful: false", rig.Rules(rig.TCP("ssh", "22", office))).Await(rig.Settled).Holds(rig.In(22, office))
	if g := web.InCloud(); g.ID != id || g.Name != "web" || g.Description != "" || len(g.Tags) != 0 || *g.Stateful {
		t.Errorf("want group %s changed in place to the defaults, and stateless; got %+v", id, g)
	}

	web.Delete().AwaitGone()
	if left := r.Groups(); len(left) != 0 {
		t.Errorf("groups left after deletion: %v", left)
	}
	if logins := r.Keystone.Requests(); len(logins) != 1 {
		t.Errorf("want one login, got %v", logins)
	}
}
