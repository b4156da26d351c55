package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A portWriter spells what must hold on the real ports, and tables the networks that it names.
type portWriter struct {
	c        *compiler
	networks map[string]neutron.PolicyNetwork
}

// portPolicy leaves out the tiers' groupRefs.
func (c *compiler) portPolicy(tests []test) *neutron.PortPolicy {
	w := portWriter{c, map[string]neutron.PolicyNetwork{}}
	p := &neutron.PortPolicy{Flows: w.flows(), References: c.references(), Guardrails: c.digests()}
	for _, t := range c.tiers {
		p.Tiers = append(p.Tiers, neutron.PolicyTier{
			Name: t.group.Tier, Subnets: spellPrefixes(t.subnets), VirtualIPs: spellPrefixes(t.virtual), FollowsSubnets: c.follows(t),
		})
	}
	for _, t := range tests {
		for _, f := range t.families() {
			p.Tests = append(p.Tests, neutron.PolicyTest{
				Name: cmp.Or(t.spec.Name, t.at.String()), Deny: t.deny(), Ethertype: neutron.Ethertype(f),
				From: w.host(t.from, f), To: w.host(t.to, f), Services: spellSpans(*t.spans.in(f)), Except: t.passedOver(f), ExpiresAt: apiTime(t.expires),
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.networks)) {
		p.Networks = append(p.Networks, w.networks[name])
	}
	return p
}

// A ruling is a clause, and all the tiers that have it in one direction and one family.
type ruling struct {
	clause
	direction rule.Direction
	family    rule.Family
	tiers     []string
}

// rulings returns those of all sides, in order of rank.
func (c *compiler) rulings() []*ruling {
	type key struct {
		flow      *flow
		peers     *peers
		direction rule.Direction
	}
	var out []*ruling
	index := map[key]*ruling{}
	for _, t := range c.tiers {
		for s := range t.eachSide() {
			for _, cl := range s.clauses {
				k := key{cl.flow, cl.peers, s.direction}
				if index[k] == nil {
					index[k] = &ruling{clause: cl, direction: s.direction, family: s.family}
					out = append(out, index[k])
				}
				index[k].tiers = append(index[k].tiers, t.group.Tier)
			}
		}
	}
	slices.SortStableFunc(out, func(a, b *ruling) int {
		return cmp.Or(compareClauses(a.clause, b.clause), trueFirst(b.reply, a.reply), cmp.Compare(a.direction, b.direction), cmp.Compare(a.family, b.family))
	})
	return out
}

// flows returns every Deny, and the Allows that may be exceptions to one.
func (w portWriter) flows() []neutron.PolicyFlow {
	var kept []*ruling
	var denied byFamily[[]*ruling]
	for _, r := range slices.Backward(w.c.rulings()) {
		later := denied.in(r.family)
		if r.flow.deny && (len(*later) == 0 || (*later)[len(*later)-1].flow != r.flow) {
			*later = append(*later, r)
		}
		if r.flow.deny || slices.ContainsFunc(*later, func(d *ruling) bool {
			return w.c.spend(r.flow.at, min(len(r.spans), len(d.spans))) && traffic.Overlap(r.spans, d.spans)
		}) {
			kept = append(kept, r)
		}
	}
	var out []neutron.PolicyFlow
	// Each tier has its own clauses for replies, and many are alike.
	index := map[string]int{}
	for _, r := range slices.Backward(kept) {
		f := neutron.PolicyFlow{
			Name: r.flow.name, Deny: r.flow.deny, Direction: neutron.Direction(r.direction), Ethertype: neutron.Ethertype(r.family),
			PolicyTraffic: neutron.PolicyTraffic{Peers: w.peers(r), Services: spellSpans(r.spans)},
		}
		if !w.c.spend(r.flow.at, stepsPerRange*(len(f.Peers)+len(f.Services))) {
			return nil
		}
		key := fmt.Sprint(r.reply, f)
		if _, ok := index[key]; !ok {
			index[key], out = len(out), append(out, f)
		}
		out[index[key]].Tiers = append(out[index[key]].Tiers, r.tiers...)
	}
	return out
}

// peers spells the far end of a ruling, with the flow's own names where they mean the same.
func (w portWriter) peers(r *ruling) []string {
	var out []string
	for _, p := range r.named {
		out = append(out, w.peer(p))
	}
	far := r.flow.from
	if (r.direction == rule.Egress) != r.reply {
		far = r.flow.to
	}
	if far == nil || r.addresses.IsEmpty() || !far.peers.in(r.family).addresses.Equal(r.addresses) {
		return append(out, spellPrefixes(r.addresses)...)
	}
	for _, n := range far.networks {
		if !n.addresses.In(r.family).IsEmpty() {
			out = append(out, w.network(n))
		}
	}
	for _, t := range far.tiers {
		if t.bySubnets && t.peer.hasSubnets(r.family) && far.meant.has(r.family) {
			out = append(out, t.group.Tier)
		}
	}
	return append(distinct(out), spellPrefixes(traffic.UnionOf(*far.loose.in(r.family)...))...)
}

func (w portWriter) peer(p *peer) string {
	if _, tabled := w.networks[p.Name]; p.tier == nil && !tabled {
		n := neutron.PolicyNetwork{Name: p.Name, TierRef: p.Remote.TierRef, GroupRef: p.Remote.GroupRef, GroupID: string(p.Remote.GroupID), AddressGroupID: string(p.Remote.AddressGroupID)}
		for _, name := range p.Remote.FQDNs {
			n.FQDNs = append(n.FQDNs, string(name))
		}
		w.networks[p.Name] = n
	}
	return p.Name
}

func (w portWriter) network(n *network) string {
	if n.peer != nil {
		return w.peer(n.peer)
	}
	if _, tabled := w.networks[n.name]; !tabled {
		w.networks[n.name] = neutron.PolicyNetwork{Name: n.name, CIDRs: spellPrefixes(n.addresses)}
	}
	return n.name
}

func (w portWriter) host(h *host, f rule.Family) neutron.PolicyHost {
	var out neutron.PolicyHost
	for _, t := range h.tiers {
		out.Tiers = append(out.Tiers, t.group.Tier)
	}
	out.Tiers = distinct(out.Tiers)
	_, address, hasAddress := strings.Cut(h.text, "@")
	builtin, isBuiltin := builtinNetworks[h.text]
	switch n := w.c.policy.networks[h.text]; {
	case len(h.tiers) > 0 && !hasAddress:
	case n != nil:
		out.At = w.network(n)
	case isBuiltin:
		out.At = firstPrefix(builtin.In(f)).String()
	default:
		p, _ := parsePrefix(cmp.Or(address, h.text)) // The host has been resolved.
		out.At = p.String()
	}
	return out
}

func spellPrefixes(a traffic.Addresses) []string {
	var out []string
	for p := range a.Prefixes() {
		out = append(out, p.String())
	}
	return out
}

func spellSpans(spans []traffic.ServiceRange) []string {
	out := make([]string, len(spans))
	for i, s := range spans {
		out[i] = s.String()
	}
	return out
}
