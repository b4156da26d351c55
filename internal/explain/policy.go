package explain

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// InPolicy answers a question from a policy's compiled rules.
func InPolicy(m *policy.Model, q policy.Question) (Answer, error) {
	found, err := m.Explain(q)
	if err != nil {
		return Answer{}, err
	}
	groups := map[string]policy.Group{}
	for _, g := range m.Groups() {
		groups[g.Tier] = g
	}
	stateful := func(d policy.Decision) bool { return d.Tier != "" && !groups[d.Tier].Stateless }
	step := func(d policy.Decision) Step {
		s := Step{Allowed: d.Allowed, Reason: d.String(), Tier: d.Tier, Flow: d.Flow, Group: groups[d.Tier].Name}
		if d.Rule.IsValid() {
			s.Rule = ruleText(d)
		}
		return s
	}
	var a Answer
	for _, k := range found.Cases {
		a.Cases = append(a.Cases, newCase(k, q.From, q.To, step))
		for _, r := range k.Replies {
			if r.Partly {
				a.doubt("Some replies do pass: it depends on the client's port, or on an address.")
			}
		}
		if !k.Allowed {
			a.doubtUpkeep(k.Example.Service)
		} else if stateful(k.Egress) || stateful(k.Ingress) {
			a.doubtUnasked(k.Service)
		}
	}
	if len(found.Assumed) > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("The policy does not tell the address of %s: it is assumed to be one that no flow singles out.", strings.Join(found.Assumed, " or ")))
	}
	if slices.ContainsFunc(found.Cases, func(k policy.Case) bool {
		return slices.ContainsFunc(k.Replies, func(r reach.Reply[policy.Decision]) bool { return r.Example.Service.IsPorts() })
	}) {
		a.Notes = append(a.Notes, fmt.Sprintf("A stateless tier knows a reply only by the client's port, which is assumed to be one of %s.", found.ClientPorts))
	}
	return a, nil
}

// ruleText names a rule's remote as the policy does.
func ruleText(d policy.Decision) string {
	name := d.Entry.Peer.Name
	switch r := d.Entry.Peer.Remote; {
	case name == "" || r != nil && r.FQDNs != nil:
		return d.Rule.String()
	case r == nil:
		name = "tier " + name
	default:
		name = "network " + name
	}
	return strings.Replace(d.Rule.String(), d.Rule.Spec().Remote.String(), name, 1)
}

// A Service is the spans that a name or a literal stands for in each family.
type Service map[rule.Family][]traffic.Span

// ParseService reads a service as a policy with those declarations would, by asking one.
func ParseService(text string, declared []v1alpha1.Service, only []rule.Family) (Service, error) {
	m := policy.Compile("probe", &v1alpha1.PolicySpec{Services: declared, Tiers: []v1alpha1.Tier{{Name: "probe"}}}, nil).Model
	if m == nil {
		return nil, errors.New("the declared services have errors")
	}
	if only == nil {
		only = rule.Families()
	}
	a, err := m.Explain(policy.Question{From: "probe", To: "probe", Service: text, Families: only})
	s := Service{}
	for _, c := range a.Cases {
		s[c.Family] = append(s[c.Family], c.Service)
	}
	return s, err
}
