package controller_test

import (
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// A composite's children are deleted in no set order.
func TestAnAttachmentThatGoesFirstStillFreesItsSiblings(t *testing.T) {
	r := withPorts(t, rig.New(t))
	const child = "ownerReferences: [{apiVersion: example.org/v1, kind: Policy, name: shop, uid: 6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0, controller: true}]"
	g := r.Group("web").Metadata(child).Apply().Await(rig.Settled)
	other := r.plainGroup("other")
	port := r.portWith(g.ID(), other)
	a := r.attachment("ports").Metadata(child).Apply(portTargets(refOnPorts("web", port))).Await(rig.Settled)

	a.Delete()
	// One reconcile is head start enough, and far less than the attachment's patience.
	g.Reconcile().Delete().AwaitGone()
	a.AwaitGone()
	r.carries(port, other)
}
