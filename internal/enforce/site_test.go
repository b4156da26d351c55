package enforce_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policyv1 "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/enforce"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

type failer interface {
	Fatalf(format string, args ...any)
}

// A site is a policy whose groups are in place. A group's id is its name, and a tier's its group's.
type site struct {
	enforce.Policy
	portplan.World
}

func newSite(t failer, text string) *site {
	var spec policyv1.PolicySpec
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &spec); err != nil {
		t.Fatalf("%v", err)
	}
	result := policy.Compile("shop", &spec, policy.Env{})
	if errs := result.Findings.Of(policy.Error); len(errs) > 0 {
		t.Fatalf("%v", errs)
	}
	same := func(tier string) string { return tier }
	parameters := result.Attachment.Parameters(same)
	s := &site{
		enforce.Policy{PortPolicy: *parameters.Policy, Groups: map[string]enforce.Group{}, Siblings: sets.New("sibling")},
		portplan.World{Cloud: &secgroup.Cloud{ProjectID: "project", Groups: map[string]*secgroup.Group{}}},
	}
	s.Attachment = portplan.FromSpec(parameters, func(name string) portplan.Group { return portplan.Group{Ref: name, ID: name, Ready: true} })
	ids := map[string]string{}
	for _, g := range result.Groups {
		ids[g.Tier], s.Groups[g.Tier] = g.Tier, enforce.Group{ID: g.Tier, Rules: g.Parameters(same).Rules}
	}
	for name, g := range s.Groups {
		var sources []ruleplan.Source
		for _, r := range g.Rules {
			sources = append(sources, ruleplan.Source{Marker: ruleplan.Marker(r.Name), Rule: r.Rule})
		}
		entries, err := ruleplan.Expand(sources, ruleplan.Peers{Self: name, ByName: ids})
		if err != nil {
			t.Fatalf("%v", err)
		}
		s.allow(name)
		for _, e := range entries {
			s.allow(name, e.Rules...)
		}
	}
	s.allow("default", tcp(rule.Egress, 0, anywhere), tcp(rule.Ingress, 0, "default"))
	return s
}

// allow adds rules to a group, which it makes if need be.
func (s *site) allow(id string, rules ...rule.Rule) {
	if s.Cloud.Groups[id] == nil {
		s.Cloud.Groups[id] = &secgroup.Group{ID: id, Name: id, ProjectID: s.ProjectID}
	}
	g := s.Cloud.Groups[id]
	for _, r := range rules {
		g.Rules = append(g.Rules, secgroup.Rule{ID: fmt.Sprintf("%s-%d", id, len(g.Rules)), Meaning: r})
	}
}

// add makes a port with the next address. Its tag is its name up to any hyphen.
func (s *site) add(id string, groups ...string) *secgroup.Port {
	tag, _, _ := strings.Cut(id, "-")
	n := len(s.Ports) + 1
	address := netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)})
	s.Ports = append(s.Ports, secgroup.Port{ID: id, Tags: []string{tag}, Groups: sets.New(groups...), FixedIPs: []secgroup.FixedIP{{Address: address, SubnetID: "lan"}}})
	return &s.Ports[n-1]
}

func (s *site) port(id string) *secgroup.Port {
	return &s.Ports[slices.IndexFunc(s.Ports, func(p secgroup.Port) bool { return p.ID == id })]
}

// give puts a group with some rules on a port.
func (s *site) give(port, group string, rules ...rule.Rule) {
	s.allow(group, rules...)
	s.port(port).Groups.Insert(group)
}

func (s *site) violations() []v1alpha1.Violation { return slices.Collect(s.Violations(s.World)) }

// tcp returns a rule for one port, or with 0 for all. Its remote is a prefix or a group.
func tcp(d rule.Direction, port uint16, remote string) rule.Rule {
	s := rule.Spec{Direction: d, Family: rule.IPv4, Protocol: rule.TCP, Remote: rule.FromGroup(remote)}
	if port > 0 {
		s.Ports = rule.PortRange{First: port, Last: port}
	}
	if p, err := netip.ParsePrefix(remote); err == nil {
		s.Family, s.Remote = rule.FamilyOf(p), rule.FromPrefix(p)
	}
	r, err := rule.New(s)
	if err != nil {
		panic(err)
	}
	return r
}
