package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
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
	for _, other := range m.Linked() {
		for _, g := range other.Groups() {
			groups[other.Ref(g.Tier).String()] = g
		}
	}
	stateful := func(d policy.Decision) bool { return d.Tier != "" && !groups[d.Tier].Stateless }
	step := func(d policy.Decision) Step {
		s := Step{Allowed: d.Allowed, Reason: d.String(), Tier: d.Tier, Flow: d.Flow, Group: groups[d.Tier].Name}
		if d.Rule.IsValid() {
			s.Rule = ruleText(d)
		}
		return s
	}
	a := Answer{Notes: found.Notes}
	for _, k := range found.Cases {
		a.Cases = append(a.Cases, newCase(k, q.From, q.To, step))
		for _, r := range k.Replies {
			if r.Partly {
				a.doubt("Some replies do pass: it depends on the client's port, or on an address.")
			}
		}
		if !k.Allowed {
			a.doubtUpkeep(k.Example.Service)
			a.doubtEssentials(m, k)
		} else if stateful(k.Egress) || stateful(k.Ingress) {
			a.doubtUnasked(k.Service)
		}
	}
	if len(found.Assumed) > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("The policy does not tell the address of %s: it is assumed to be one that no flow mentions.", strings.Join(found.Assumed, " or ")))
	}
	if slices.ContainsFunc(found.Cases, func(k policy.Case) bool {
		return slices.ContainsFunc(k.Replies, func(r reach.Reply[policy.Decision]) bool { return r.Example.Service.IsPorts() })
	}) {
		a.Notes = append(a.Notes, fmt.Sprintf("A stateless tier knows a reply only by the client's port, which is assumed to be one of %s.", found.ClientPorts))
	}
	return a, nil
}

// doubtEssentials notes where a stopped connection passes if its target serves the source's subnet.
func (a *Answer) doubtEssentials(m *policy.Model, k policy.Case) {
	if k.Egress.Allowed || k.Egress.Flow != "" {
		return
	}
	hosts, _, _ := strings.Cut(k.Egress.Tier, "@")
	for tier := range strings.SplitSeq(hosts, "+") {
		if servers := m.SubnetServers(strings.TrimSpace(tier), k.Service); servers != "" {
			a.doubt("The essentials of tier %s let it out to the %s of its ports' subnets, which only the cloud knows: ask about a port with --cloud.", tier, servers)
		}
	}
}

// ruleText names a rule's remote as the policy does.
func ruleText(d policy.Decision) string {
	name := d.Entry.Peer.Name
	switch r := d.Entry.Peer.Remote; {
	case name == "" || r != nil && r.FQDNs != nil:
		return d.Rule.String()
	case r != nil && r.TierRef != nil:
		return d.Rule.String()
	case r == nil:
		name = "tier " + name
	default:
		name = "network " + name
	}
	return strings.Replace(d.Rule.String(), d.Rule.Spec().Remote.String(), name, 1)
}

// A Service is the spans that a name or a literal stands for in each family.
type Service map[rule.Family][]traffic.ServiceRange

// ParseService reads a service as a policy does. With no policy, it knows the built-in names.
func ParseService(m *policy.Model, text string, only []rule.Family) (Service, error) {
	if m == nil {
		m = policy.Compile("blank", &v1alpha1.PolicySpec{Tiers: []v1alpha1.Tier{{Name: "blank"}}}, policy.Env{}).Model
	}
	s, err := m.Service(text)
	maps.DeleteFunc(s, func(f rule.Family, spans []traffic.ServiceRange) bool {
		return len(spans) == 0 || only != nil && !slices.Contains(only, f)
	})
	if err == nil && len(s) == 0 {
		err = fmt.Errorf("service: %q does not exist in that IP family: ask about the other", text)
	}
	return s, err
}
