package policy

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// resolveBaselines returns the guardrails' flows, each with every tier at one end.
func (c *compiler) resolveBaselines(declared bool) []*flow {
	var flows []*flow
	for _, p := range c.platforms {
		seen := map[v1alpha1.Name]bool{}
		for i, spec := range p.Baseline {
			at, before := p.root.Child("baseline").Index(i), c.errors
			c.checkName(at.Child("name"), spec.Name, seen)
			f := c.newFlow(at, p.prefix()+string(spec.Name), spec.Action, spec.Priority)
			f.baseline, f.cluster = true, p.Name != ""
			how := reading{families: c.resolveFamilies(at.Child("ipFamilies"), spec.IPFamilies, c.familiesOf(f)), strict: true, deny: f.deny}
			switch {
			case (spec.From == nil) == (spec.To == nil):
				c.errorf(at, "%s needs exactly one of from and to, since every tier is at its other end", f)
			case spec.From != nil:
				f.ingress, f.to, f.from = true, &end{tiers: c.tiers}, c.resolveEnd(p.scope, at.Child("from"), f.String(), how, spec.From)
			default:
				f.egress, f.from, f.to = true, &end{tiers: c.tiers}, c.resolveEnd(p.scope, at.Child("to"), f.String(), how, spec.To)
			}
			services := c.resolveServices(p.scope, at.Child("services"), f.String(), spec.Services)
			if declared && !c.exhausted && c.errors == before {
				c.setServices(f, services)
				flows = append(flows, f)
			}
		}
	}
	return flows
}

// asFound reports whether a tier only mirrors a group that exists. A baseline would make it differ from that.
func (t *tier) asFound() bool { return t.observed() && t.group.Import != nil }

// binding returns the baseline flows to write, and leaves them only the tiers that get them.
func (c *compiler) binding(baseline []*flow) []*flow {
	tiers := slices.DeleteFunc(slices.Clone(c.tiers), (*tier).asFound)
	var flows []*flow
	for _, f := range baseline {
		if f.ingress {
			f.to.tiers = tiers
		} else {
			f.from.tiers = tiers
		}
		if c.denies || !f.deny {
			flows = append(flows, f)
		}
	}
	return flows
}

// reportBaseline says what each Deny takes away, and how the tiers that get no baseline differ from it.
func (c *compiler) reportBaseline(baseline []*flow) {
	for _, f := range baseline {
		if len(f.cuts) > 0 {
			c.restrict(v1alpha1.RestrictionDenied, "%s takes its traffic out of %s", f, strings.Join(distinct(f.cuts), ", "))
		}
		for _, t := range c.tiers {
			switch {
			case !t.asFound() || c.follow(t, f):
			case f.deny:
				c.restrict(v1alpha1.RestrictionBroken, "tier %q allows some of what %s denies, and loses that once it is managed", t.group.Tier, f)
			default:
				c.restrict(v1alpha1.RestrictionBroken, "tier %q lacks some of what %s allows, and gets that once it is managed", t.group.Tier, f)
			}
		}
	}
}

// follow reports whether a tier's own rules already do as a baseline flow says.
func (c *compiler) follow(t *tier, f *flow) bool {
	far, s := f.to, &t.egress
	if f.ingress {
		far, s = f.from, &t.ingress
	}
	return !slices.ContainsFunc(bothFamilies(), func(family rule.Family) bool {
		rules, spans, ps := s.in(family).rules, *f.spans.in(family), far.peers.in(family)
		if !c.spend(t.at, len(rules)*(1+len(spans)*(ps.addresses.Size()+len(ps.named)))) {
			return false
		}
		if f.deny {
			return slices.ContainsFunc(rules, func(g grant) bool {
				return traffic.Overlap(spans, []traffic.ServiceRange{g.span}) && (g.peer == nil && ps.addresses.OverlapsPrefix(g.prefix) || g.peer != nil && ps.holds(g.peer))
			})
		}
		return slices.ContainsFunc(spans, func(span traffic.ServiceRange) bool {
			lacks := func(g grant) bool { g.span, g.flows = span, []*flow{f}; return !covers(rules, g, family) }
			return slices.ContainsFunc(ps.named, func(p *peer) bool { return lacks(grant{peer: p}) }) ||
				slices.ContainsFunc(slices.Collect(ps.addresses.Prefixes()), func(p netip.Prefix) bool { return lacks(grant{prefix: p}) })
		})
	})
}
