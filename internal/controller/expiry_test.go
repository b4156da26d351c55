package controller_test

import (
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// The poll is an hour in these tests, so only the expiry explains a revocation.

// visit is long enough for a slow cloud to make the rule.
func visit(port string) string {
	return rig.AllowTCP(port, "cidrs: ["+vpn+"]") + ", " + expiresIn(8*time.Second)
}

func TestARuleIsRevokedWhenItExpires(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	web.Apply(rig.Rules(ssh, "{name: visit, "+visit("22")+"}"))
	rule := r.Rule("visit").Apply(inWeb, visit("23"))
	web.AwaitRules(rig.In(22, office), rig.In(22, vpn), rig.In(23, vpn))
	web.AwaitRules(rig.In(22, office))
	r.AwaitQuiet()
	wantReason(t, web.Await(rig.Settled), 1, v1alpha1.ReasonExpired, false)
	rule.Await(rig.Settled).Delete().AwaitGone()
}

func TestNothingHoldsAnExpiredRule(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]string{
		"MissingPeer":  fromGroup("nobody", 22),
		"RejectedSpec": brokenNetmask,
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			web := r.Group("web").Apply(rig.Rules()).Await(rig.Settled)
			entry := "{name: visit, " + visit("22") + "}"
			web.Apply(rig.Rules(entry)).AwaitRules(rig.In(22, vpn))
			web.Apply(rig.Rules(entry, spoil)).Await("SubResourcesReady=False").AwaitRules()
		})
	}
}
