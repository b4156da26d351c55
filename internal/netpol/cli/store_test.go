package cli

import (
	"encoding/json"
	"fmt"
	"net/url"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

const (
	storeTiers = "tiers: [{name: web, attachTo: {portTags: [web]}}, {name: db, attachTo: {portTags: [db]}}], "
	storeFlows = "flows: [{name: sql, from: [web], to: [db], services: [postgres]}]"
	storeSpec  = storeTiers + storeFlows
)

// A store is a project with the ports web and db, as Nova makes them.
type store struct {
	planCloud

	// ports and groups have ids by name.
	ports, groups map[string]string
	network       string
}

func newStore(t *testing.T) *store {
	t.Helper()
	s := &store{planCloud: newPlanCloud(t), ports: map[string]string{}, groups: map[string]string{}}
	s.network = s.addNetwork("front", raw.Subnet{CIDR: "10.1.0.0/24", Resolvers: []string{"192.0.2.53"}})
	s.addPort(raw.Port{Name: "web", NetworkID: s.network}, "web")
	s.addPort(raw.Port{Name: "db", NetworkID: s.network}, "db")
	groups, err := s.hand.ListGroups(t.Context(), url.Values{"name": {"default"}})
	s.must(err)
	s.groups["default"] = groups[0].ID
	return s
}

func (s *store) addNetwork(name string, subnet raw.Subnet) string {
	network, err := s.hand.CreateNetwork(s.t.Context(), name)
	s.must(err)
	subnet.NetworkID = network.ID
	_, err = s.hand.CreateSubnetWith(s.t.Context(), subnet)
	s.must(err)
	return network.ID
}

func (s *store) addPort(p raw.Port, tags ...string) {
	p, err := s.hand.CreatePort(s.t.Context(), p)
	s.must(err)
	s.must(s.hand.SetPortTags(s.t.Context(), p.ID, tags...))
	s.ports[p.Name] = p.ID
}

func (s *store) addGroup(name string, rules ...string) { s.groups[name] = s.group(name, rules...) }

func (s *store) carry(port string, groups ...string) {
	ids := make([]string, len(groups))
	for i, name := range groups {
		ids[i] = s.groups[name]
	}
	_, err := s.hand.SetPortGroups(s.t.Context(), s.ports[port], ids...)
	s.must(err)
}

// apply makes the groups and the rules that a first plan lists, and gives each port its tier's group alone.
func (s *store) apply(spec string) {
	s.t.Helper()
	var p planResult
	out := s.plan(spec, "-o", "json")
	if err := json.Unmarshal([]byte(out.Stdout), &p); err != nil {
		s.t.Fatal(out)
	}
	for _, step := range p.Policies[0].Steps {
		if step.Action == preview.CreateGroup {
			s.addGroup("shop-" + step.Tier)
		}
	}
	type newRule struct {
		rule.Fields

		GroupID     string `json:"security_group_id"`
		Description string `json:"description"`
	}
	for i, step := range p.Policies[0].Steps {
		if step.Action != preview.AddRule {
			continue
		}
		r := newRule{step.Rule.Fields, s.groups["shop-"+step.Tier], fmt.Sprintf("[xp:r%d]", i)}
		if step.Rule.RemoteTier != "" {
			r.RemoteGroupID = s.groups["shop-"+step.Rule.RemoteTier]
		}
		s.must(s.hand.Neutron(s.t.Context(), "POST", "/security-group-rules", map[string]newRule{"security_group_rule": r}, nil))
	}
	s.carry("web", "shop-web")
	s.carry("db", "shop-db")
}

// otherPolicy lets SSH in to the db ports, with a group named ops-ssh.
func otherPolicy(namespace, mode string) string {
	return fmt.Sprintf(`---
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata: {name: ops, namespace: %s}
spec: {attachmentMode: %s, tiers: [{name: ssh, essentials: [], attachTo: {portTags: [db]}}], flows: [{name: ssh, from: [anywhere], to: [ssh], services: [ssh]}]}
`, namespace, mode)
}

const otherSSH = "ingress 22 0.0.0.0/0 [xp:ssh]"
