package cli

import (
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func (o outcome) wantUnsaid(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(o.Stdout+o.Stderr, text) {
			t.Errorf("want no %q, got:\n%s%s", text, o.Stdout, o.Stderr)
		}
	}
}

func TestPlanTakesDefaultOff(t *testing.T) {
	s := newStore(t)
	got := s.plan(storeSpec)
	planSays(t, got, 1, `1 port gets tier db and loses group "default"`, "through group default", "web -> db: any except (postgres)",
		"db: add egress udp/53 to 192.0.2.53/32", "db: add egress udp/67 to 10.1.0.1/32")
	got.wantUnsaid(t, "Traffic gained")

	for _, setting := range []string{"attachmentMode: Additive, ", "keepGroups: [{name: default}], "} {
		got = s.plan(setting + storeSpec)
		planSays(t, got, 1, `Ports of tier db keep group "default"`)
		got.wantUnsaid(t, "loses", "192.0.2.53")
	}

	s.apply(storeSpec)
	planSays(t, s.plan(storeSpec), 0, "No changes.")
}

func TestPlanFollowsSubnets(t *testing.T) {
	s := newStore(t)
	s.apply(storeSpec)
	s.addPort(raw.Port{Name: "db-1", NetworkID: s.addNetwork("back", raw.Subnet{CIDR: "10.2.0.0/24"})}, "db")
	got := s.plan(storeSpec)
	planSays(t, got, 1, "db: add egress udp/67 to 10.2.0.1/32", "(10.2.0.0/24) names no resolver", s.ports["db-1"])
	got.wantUnsaid(t, "web: add")

	planSays(t, s.plan(strings.Replace(storeSpec, "[db]}", "[db], networks: [front]}", 1)), 0, "No changes.")
}

func TestPlanKeepsGroups(t *testing.T) {
	s := newStore(t)
	spec := "attachmentMode: Exclusive, " + storeSpec
	s.apply(spec)
	s.addGroup("lb-sg-1", planHTTPS)
	s.carry("web", "shop-web", "lb-sg-1")
	planSays(t, s.plan(spec), 1, "- anywhere -> web: https, through group lb-sg-1")
	planSays(t, s.plan(`keepGroups: [{name: "lb-sg-*"}], `+spec), 0, "No changes.")
	s.carry("web", "shop-web")

	s.addGroup("ops-ssh", otherSSH)
	s.carry("db", "shop-db", "ops-ssh")
	spec = "keepGroups: [{namespace: ops}], " + spec
	planSays(t, s.plan(spec), 1, `loses group "ops-ssh"`, "a namespace that Neutron does not record")
	s.stdin = planDocument("shop", spec) + otherPolicy("ops", "Additive")
	planSays(t, s.run(t, "plan", "-", "--policy", "shop"), 0, "No changes.")
}

func TestPlanSeesAnotherNamespaceHoldAPort(t *testing.T) {
	s := newStore(t)
	s.addGroup("ops-ssh", otherSSH)
	s.carry("db", "ops-ssh")
	s.stdin = planDocument("shop", storeSpec) + otherPolicy("ops", "ReplaceDefault")
	got := s.run(t, "plan", "-", "--policy", "shop")
	planSays(t, got, 1, "1 port gets tier web", "is held by PortAttachment ops/ops")
	got.wantUnsaid(t, "gets tier db")
}

func TestPlanTellsAMisspeltSelectorFromARelease(t *testing.T) {
	s := newStore(t)
	s.apply(storeSpec)
	retagged := strings.Replace(storeSpec, "portTags: [db]", "portTags: [bd]", 1)
	got := s.plan(retagged)
	planSays(t, got, 1, "the provider holds the edit", `portTags ["bd"] matches no port`, s.ports["db"])
	got.wantUnsaid(t, "comes off", "gets back", "revoke")

	s.addPort(raw.Port{Name: "bd", NetworkID: s.network}, "bd")
	got = s.plan(retagged)
	planSays(t, got, 1, "Tier db comes off the ports", s.ports["db"], "gets back the groups")
	got.wantUnsaid(t, "holds the edit")
}
