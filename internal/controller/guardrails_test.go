package controller_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

const loginLimit = "exposure: [{name: login, services: [ssh], widestIPv4: 24}]"

func TestANewRuleMayNotExceedAnExposure(t *testing.T) {
	r := rig.New(t)
	g := r.Guardrails("g").Apply(loginLimit)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	const rejected = "SubResourcesReady=False/Rejected"

	t.Log("what the group opens is added up, whoever writes it")
	rule := r.Rule("more").Apply(inWeb, rig.AllowTCP("20-25", "cidrs: ["+vpn+"]")).Await(rejected, `guardrail "`+g.Name+`/login"`, "512 IPv4 addresses")
	web.Apply(rig.Rules(ssh, rig.TCP("vpn", "22", vpn), rig.TCP("http", "80", lan))).Await(rejected, `"vpn"`, "narrow the rule")
	web.AwaitRules(rig.In(22, office), rig.In(80, lan))
	neverSent(t, r, vpn)
	g.Await(enforced)

	g.Delete()
	web.Await(rig.Settled)
	rule.Await(rig.Settled)
}

func TestARuleFromBeforeAnExposureIsReportedAndMayBeNarrowed(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(rig.TCP("ssh", "22", lan))).Await(rig.Settled)
	g := r.Guardrails("g").Apply(loginLimit)
	g.Await("ExposureExceeded", "SecurityGroup "+r.Namespace+"/web", "tcp/22 in from "+lan)
	web.Holds(rig.In(22, lan))

	t.Log("a block cuts it, and is undone")
	incident := r.Guardrails("incident").Apply(rig.Block("10.0.0.0/9"))
	web.AwaitRules(rig.In(22, "10.128.0.0/9"))
	r.AwaitQuiet()
	incident.Delete()
	web.AwaitRules(rig.In(22, lan))

	web.Apply(rig.Rules(rig.TCP("ssh", "22", "10.1.0.0/16"))).Await(rig.Settled).Holds(rig.In(22, "10.1.0.0/16"))
	web.Apply(rig.Rules(rig.TCP("ssh", "22", "10.1.1.0/24"))).Await(rig.Settled)
	g.Await(enforced)
}

func TestGuardrailsSayWhereTheyAreNotInForce(t *testing.T) {
	t.Parallel()
	for reason, tc := range map[string]struct {
		// open returns what closes the gap again.
		open func(portRig, *rig.Object) func()
		says string
	}{
		"Observed": {says: "managementPolicies", open: func(_ portRig, web *rig.Object) func() {
			web.Patch("spec: {managementPolicies: [Observe]}").Await(rig.Settled)
			return func() { web.Patch(`spec: {managementPolicies: ["*"]}`) }
		}},
		"Paused": {says: "is paused", open: func(_ portRig, web *rig.Object) func() {
			web.Patch(`metadata: {annotations: {crossplane.io/paused: "true"}}`).Await("Synced=False/ReconcilePaused")
			return func() { web.Patch("metadata: {annotations: {crossplane.io/paused: null}}") }
		}},
		"ForeignGroup": {says: "legacy", open: func(r portRig, web *rig.Object) func() {
			r.withSubnet()
			port := r.portWith(web.ID(), r.HandGroup("legacy", rig.RawTCP(23, "0.0.0.0/0")).ID)
			return func() { r.setGroups(port, web.ID()) }
		}},
		"PeerAtBlockedAddress": {says: "203.0.113.", open: func(r portRig, web *rig.Object) func() {
			_, err := r.Project.CreateSubnetWith(r.t.Context(), raw.Subnet{NetworkID: r.network, CIDR: intruder})
			r.Must(err)
			port := r.portWith(r.Group("peer").Apply().Await(rig.Settled).ID())
			web.Apply(rig.Rules(fromGroup("peer", 22))).Await(rig.Settled)
			return func() { r.setGroups(port, r.HandGroup("quarantine").ID) }
		}},
	} {
		t.Run(reason, func(t *testing.T) {
			r := withPorts(t, rig.New(t, rig.Poll(time.Second)))
			closeGap := tc.open(r, r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled))
			g := r.Guardrails("g").Apply(rig.Block(intruder))
			if s := g.Await(reason, tc.says, g.Name+"/incident"); s.GapCount != 1 || string(s.Gaps[0].Reason) != reason {
				t.Errorf("want that one gap, got %+v", s)
			}
			closeGap()
			g.Await(enforced)
		})
	}
}

func TestGuardrailsThatCannotReadAProjectAreNotEnforced(t *testing.T) {
	r := rig.New(t, rig.Poll(time.Second))
	r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	r.Neutron.Before(func(proxy.Request) proxy.Action { return proxy.Respond(http.StatusForbidden, nil, "{}") })
	g := r.Guardrails("g").Apply(rig.Block(intruder))
	g.Await("Unreachable")
	r.Neutron.Before(nil)
	g.Await(enforced)
}

func TestGuardrailsBindTheNamespacesThatTheySelect(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	other := r.Neighbour()
	r.Start()
	r.Label("stage", "production")
	web, others := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled), other.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	if s := r.Guardrails("g").Apply("namespaceSelector: {matchLabels: {stage: production}}", rig.Block(intruder)).Await(enforced); s.Groups != 1 {
		t.Errorf("want one group bound, got %+v", s)
	}
	web.Holds(aroundIntruder(22)...)
	others.Holds(rig.In(22, office))

	other.Label("stage", "production")
	r.Label("stage", "test")
	others.AwaitRules(aroundIntruder(22)...)
	web.AwaitRules(rig.In(22, office))

	t.Log("every object that matches applies")
	r.Guardrails("all").Apply(rig.Block("203.0.113.0/26")).Await(enforced)
	others.Holds(rig.In(22, "203.0.113.128/25"))
}

func TestTheSoundPartOfInvalidGuardrailsApplies(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	r.Guardrails("g").Apply(rig.Block(intruder), "exposure: [{name: login, services: [shh]}]").Await("Invalid", "spec.exposure[0].services[0]", `"shh"`)
	web.AwaitRules(aroundIntruder(22)...)
}
