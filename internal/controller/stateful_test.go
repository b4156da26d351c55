package controller_test

import (
	"slices"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

func TestRepliesOutlastAStatelessGroup(t *testing.T) {
	r := rig.New(t)
	const reply = "{name: reply, direction: egress, protocol: tcp, ports: ['1024-65535'], remote: {cidrs: [192.0.2.0/24]}}"
	https, ssh := rig.TCP("https", "443", "192.0.2.0/24"), rig.TCP("ssh", "22", "192.0.2.0/24")
	g := r.Group("edge").Apply("stateful: false", rig.Rules(https, ssh, reply)).Await(rig.Settled)
	before := rig.Spell(g.InCloud().Rules)
	port := r.HandPort("vm", g.ID())

	// What has nothing to do with replies is still revoked.
	g.Apply(rig.Rules(https)).Await("Ready=True SubResourcesReady=False/RevocationBlocked Synced=False", `"reply"`, `replies to rule "https"`, port.ID)
	g.Holds(slices.DeleteFunc(before, func(rule string) bool { return rule == rig.In(22, "192.0.2.0/24") })...)

	r.Must(r.Project.Neutron(t.Context(), "DELETE", "/ports/"+port.ID, nil, nil))
	g.Await(rig.Settled).Holds(rig.In(443, "192.0.2.0/24"))
	if stateful := g.AtProvider().Stateful; stateful == nil || !*stateful {
		t.Error("want the group stateful once no port has it")
	}
}
