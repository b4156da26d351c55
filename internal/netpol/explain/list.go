package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Survey asks for all that can reach a tier, or with Egress for all that it can reach.
type Survey struct {
	Tier      string
	Direction rule.Direction
	// Service narrows the survey.
	Service Service
}

// A Listing is the answer to a survey.
type Listing struct {
	Tier      string         `json:"tier,omitempty"`
	Direction rule.Direction `json:"direction"`
	Peers     []Row          `json:"peers"`
	// Notes say what may pass beside the rows.
	Notes []string `json:"notes,omitempty"`
}

// List answers a survey from the compiled rules. The spec only lends its names.
func List(m *policy.Model, spec *v1alpha1.PolicySpec, s Survey) (Listing, error) {
	groups := m.Groups()
	i := slices.IndexFunc(groups, func(g policy.Group) bool { return g.Tier == s.Tier })
	host, err := m.Host(s.Tier)
	if err != nil {
		return Listing{}, fmt.Errorf("%w: name one, or give both --from and --to", err)
	}
	rows, unsure := []Row{}, map[string]bool{}
	for _, f := range rule.Families() {
		near := grantsOf(groups[i], s.Direction, f, s.Service[f])
		found := outsiders(near, placesOf(spec, f), s.mute(m, host, f))
		s.askOtherSides(m, f, found)
		for _, far := range groups {
			more, err := s.between(m, f, near, far, unsure)
			if err != nil {
				return Listing{}, err
			}
			found = append(found, more...)
		}
		rows = addRows(rows, f, found)
	}
	slices.SortStableFunc(rows, compareRows)
	out := Listing{Tier: s.Tier, Direction: s.Direction, Peers: rows}
	if len(unsure) > 0 {
		out.Notes = []string{fmt.Sprintf("More may pass to or from tier %s, by a rule for addresses. The policy does not tell where the hosts are: give the tiers their subnets.",
			strings.Join(slices.Sorted(maps.Keys(unsure)), " or "))}
	}
	return out.withEssentials(m, s), nil
}

// withEssentials notes the rules that only the cloud has.
func (l Listing) withEssentials(m *policy.Model, s Survey) Listing {
	for _, span := range slices.Concat(s.Service[rule.IPv4], s.Service[rule.IPv6]) {
		if s.Direction == rule.Egress && m.SubnetServers(s.Tier, span) != "" {
			l.Notes = append(l.Notes, fmt.Sprintf("The essentials of tier %s also let it out to the %s of its ports' subnets.", s.Tier, m.SubnetServers(s.Tier, traffic.Any())))
			break
		}
	}
	return l
}

// outsiders returns what the rules grant to networks and addresses.
func outsiders(grants []grant, names places, mute func(grant) traffic.Addresses) []finding {
	type key struct {
		span   traffic.ServiceRange
		status Status
	}
	var out []finding
	addresses, flows := map[key]traffic.Addresses{}, map[key][]string{}
	add := func(g grant, status Status, a traffic.Addresses) {
		if k := (key{g.span, status}); !a.IsEmpty() {
			addresses[k], flows[k] = addresses[k].Union(a), append(flows[k], g.Flows...)
		}
	}
	for _, g := range grants {
		status, stopped := Replies, traffic.Addresses{}
		if !g.Reply {
			status, stopped = Passes, mute(g)
		}
		switch {
		case g.Peer.Name == "":
			add(g, status, traffic.AddressesOf(g.Prefixes...).Subtract(stopped))
			add(g, OneWay, stopped)
		case g.Peer.Remote == nil:
		case stopped.IsEmpty():
			out = append(out, finding{g.Peer.Name, false, status, g.span, g.Flows})
		default:
			out = append(out, finding{g.Peer.Name, false, OneWay, g.span, g.Flows})
		}
	}
	for k, a := range addresses {
		out = append(out, finding{names.describe(a), false, k.status, k.span, flows[k]})
	}
	return out
}

// askOtherSides marks what another policy's tier stops, where that policy is known.
func (s Survey) askOtherSides(m *policy.Model, f rule.Family, found []finding) {
	for i, one := range found {
		if one.status != Passes || !m.IsLinked(one.peer) {
			continue
		}
		q := policy.Question{From: one.peer, To: s.Tier, Service: one.span.String(), Families: []rule.Family{f}}
		if s.Direction == rule.Egress {
			q.From, q.To = q.To, q.From
		}
		switch a, err := m.Explain(q); {
		case err != nil, a.All(true):
		case a.All(false):
			found[i].status = Stopped
		default:
			found[i].status = Partly
		}
	}
}

// candidates returns each span that both tiers may allow, or that the near one grants the far
// one by name. named has the flows of the latter, and hinges the tiers whose addresses decide.
func (s Survey) candidates(f rule.Family, near []grant, far policy.Group) (spans map[traffic.ServiceRange]bool, named, hinges map[traffic.ServiceRange][]string) {
	spans, named, hinges = map[traffic.ServiceRange]bool{}, map[traffic.ServiceRange][]string{}, map[traffic.ServiceRange][]string{}
	for _, g := range near {
		if !g.mayHold(far.Tier) {
			continue
		}
		if g.names(far.Tier) {
			spans[g.span] = true
			if !g.Reply {
				named[g.span] = g.Flows
			}
		}
		for _, other := range grantsOf(far, s.Direction.Opposite(), f, []traffic.ServiceRange{g.span}) {
			if !other.mayHold(s.Tier) {
				continue
			}
			if spans[other.span] = true; g.singlesOut() {
				hinges[other.span] = append(hinges[other.span], far.Tier)
			}
			if other.singlesOut() {
				hinges[other.span] = append(hinges[other.span], s.Tier)
			}
		}
	}
	return spans, named, hinges
}

// between asks about each candidate. It adds the far tier to unsure if a span may be
// stopped only for want of a known address.
func (s Survey) between(m *policy.Model, f rule.Family, near []grant, far policy.Group, unsure map[string]bool) ([]finding, error) {
	spans, named, hinges := s.candidates(f, near, far)
	var out []finding
	for span := range spans {
		q := policy.Question{From: far.Tier, To: s.Tier, Service: span.String(), Families: []rule.Family{f}}
		if s.Direction == rule.Egress {
			q.From, q.To = q.To, q.From
		}
		a, err := m.Explain(q)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(a.Cases, func(c policy.Case) bool { return c.Allowed }); i >= 0 {
			c := a.Cases[i]
			out = append(out, finding{far.Tier, true, statusOf(c), span, []string{c.Egress.Flow, c.Ingress.Flow}})
			continue
		}
		if named[span] != nil {
			out = append(out, finding{far.Tier, true, Stopped, span, named[span]})
		}
		if slices.ContainsFunc(hinges[span], func(tier string) bool { return slices.Contains(a.Assumed, tier) }) {
			unsure[far.Tier] = true
		}
	}
	return out, nil
}

func statusOf(c policy.Case) Status {
	switch {
	case c.Egress.Reply || c.Ingress.Reply:
		return Replies
	case c.Unanswered() != nil:
		return OneWay
	case c.Partly:
		return Partly
	}
	return Passes
}
