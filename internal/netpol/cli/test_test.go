package cli

import (
	"encoding/json"
	"testing"

	api "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

func (s *store) test(spec string, flags ...string) outcome {
	s.stdin = planDocument("shop", spec)
	return s.run(s.t, append([]string{"test", "-"}, flags...)...)
}

func TestTestJudgesRealPorts(t *testing.T) {
	s := newStore(t)
	spec := storeSpec + ", tests: [{name: no-ssh, from: web, to: db, service: ssh, expect: Deny}]"
	planSays(t, s.test(spec), 1, "UNKNOWN", "Tier db has no group in this project")

	s.apply(spec)
	planSays(t, s.test(spec), 0, "ENFORCED on 2 ports")

	s.carry("web", "shop-web", "default")
	s.carry("db", "shop-db", "default")
	planSays(t, s.test(spec), 1, "NOT ENFORCED", `TestFailed: test "no-ssh" fails: tcp/22 from port `+s.ports["web"], s.groups["default"])

	s.carry("web", "shop-web")
	s.addGroup("debug", "ingress 22 0.0.0.0/0")
	s.carry("db", "shop-db", "debug")
	var r testReport
	got := s.test(spec, "-o", "json")
	if err := json.Unmarshal([]byte(got.Stdout), &r); err != nil || r.Enforced || len(r.Policies[0].Violations) != 1 {
		t.Fatalf("want one violation, got %v", got)
	}
	if v := r.Policies[0].Violations[0]; v.Reason != api.ViolationOpen || v.PortID != s.ports["db"] || v.GroupID != s.groups["debug"] || v.RuleID == "" {
		t.Errorf("want the port, the group and the rule, got %+v", v)
	}
	planSays(t, s.test("keepGroups: [{name: debug}], "+spec), 0, "ENFORCED")
}

func TestTestLetsANamespaceShareItsPorts(t *testing.T) {
	s := newStore(t)
	s.apply(storeSpec)
	s.addGroup("ops-ssh", otherSSH)
	s.carry("db", "shop-db", "ops-ssh")
	planSays(t, s.test(storeSpec), 1, "PortOpen", "add that policy to the file")
	for namespace, code := range map[string]int{"shop": 0, "ops": 1} {
		s.stdin = planDocument("shop", storeSpec) + otherPolicy(namespace, "Additive")
		planSays(t, s.run(t, "test", "-", "--policy", "shop"), code, "ENFORCED")
	}
}
