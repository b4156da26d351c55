package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

func (c *compiler) resolveExposures() {
	for _, p := range c.platforms {
		seen := map[v1alpha1.Name]bool{}
		for i, spec := range p.Exposure {
			at := p.root.Child("exposure").Index(i)
			c.checkName(at.Child("name"), spec.Name, seen)
			c.resolveExposure(p, at, spec)
		}
	}
}

func (c *compiler) resolveExposure(p platform, at *field.Path, spec v1alpha1.Exposure) {
	before, name := c.errors, p.qualify(spec.Name)
	owner := fmt.Sprintf("guardrail %q", name)
	checkEnum(c, at.Child("sides"), spec.Sides, v1alpha1.SidesIngress, v1alpha1.SidesEgress, v1alpha1.SidesBoth)
	spans := spansOf(slices.Concat(c.resolveServices(p.scope, at.Child("services"), owner, spec.Services)...))
	trusted := &end{}
	if len(spec.Trusted) > 0 {
		trusted = c.resolveEnd(p.scope, at.Child("trusted"), owner, reading{families: bothFamilies()}, spec.Trusted)
	}
	widest := byFamily[*int32]{spec.WidestIPv4, spec.WidestIPv6}
	for _, f := range bothFamilies() {
		c.checkLength(at.Child("widest"+string(f)), f, *widest.in(f))
	}
	if c.errors > before {
		return
	}
	for _, f := range bothFamilies() {
		e := guardrail.Exposure{Name: name, Family: f, Spans: *spans.in(f), Widest: *widest.in(f)}
		if e.Widest != nil && *e.Widest == 0 {
			continue
		}
		e.Counted = traffic.Everywhere(f).Subtract(trusted.peers.in(f).addresses)
		for _, peer := range trusted.peers.in(f).named {
			e.Trusted = append(e.Trusted, peer.remotes()...)
		}
		if spec.Sides != v1alpha1.SidesEgress {
			e.Direction = rule.Ingress
			c.exposures = append(c.exposures, e)
		}
		if spec.Sides == v1alpha1.SidesEgress || spec.Sides == v1alpha1.SidesBoth {
			e.Direction = rule.Egress
			c.exposures = append(c.exposures, e)
		}
	}
}

func (c *compiler) checkLength(at *field.Path, f rule.Family, length *int32) {
	if bits := f.Everything().Addr().BitLen(); length != nil && (*length < 0 || int(*length) > bits) {
		c.errorf(at, "%d is not the length of an %s prefix: write 0 to %d", *length, f, bits)
	}
}

// checkExposure judges what the rules allow, and not how flows spell it.
func (c *compiler) checkExposure() {
	for _, e := range c.exposures {
		for _, t := range c.tiers {
			if s := t.side(e.Direction, e.Family); c.spend(t.at, len(s.grants)) {
				c.checkSide(e, s)
			}
		}
	}
}

func (c *compiler) checkSide(e guardrail.Exposure, s *side) {
	var own, baseline traffic.Builder
	var counted []grant
	for _, g := range s.grants {
		switch f := g.flows[0]; {
		case !traffic.Overlap(e.Spans, []traffic.ServiceRange{g.span}), g.peer.isGroup(), c.past(f.expires):
		// Replies are the policy's doing even for a baseline flow, and it picks their ports.
		case g.peer == nil && f.baseline && !g.reply:
			baseline.Add(g.span, g.prefix)
		case g.peer == nil:
			own.Add(g.span, g.prefix)
			counted = append(counted, g)
		case (!f.baseline || g.reply) && slices.ContainsFunc(g.peer.remotes(), e.Uncountable):
			if c.spend(f.at, stepsPerFinding) {
				c.breaks([]*tier{s.tier}, s.blame(g), "%s opens a service of guardrail %q to %s, whose addresses cannot be counted: list them in cidrs", f, e.Name, g.peer)
			}
		}
	}
	if len(counted) == 0 || !c.spend(s.tier.at, stepsPerOperation*len(s.grants)+stepsPerRange*(own.Cost()+baseline.Cost()+len(e.Spans))) {
		return
	}
	open, guarded, exempt := own.Set(), traffic.Product(e.Counted, e.Spans...), baseline.Set()
	if !c.spend(s.tier.at, stepsPerRange*traffic.IntersectCost(open, guarded)) {
		return
	}
	if open = open.Intersect(guarded); !c.spend(s.tier.at, stepsPerRange*(traffic.SubtractCost(open, exempt)+open.Size())) {
		return
	}
	if x, ok := e.Exceeded(open.Subtract(exempt)); ok {
		c.reportExposure(x, s, counted)
	}
}

// blame returns the field of the policy that asks for a grant.
func (s *side) blame(g grant) *field.Path {
	if g.flows[0].baseline {
		return s.tier.at.Child("stateful")
	}
	return g.flows[0].at
}

func (c *compiler) reportExposure(x guardrail.Excess, s *side, counted []grant) {
	service, addresses := x.Service, x.Addresses
	var at *field.Path
	var names, hints []string
	for _, g := range counted {
		if g.span.Overlaps(service) && addresses.Overlaps(traffic.AddressesOf(g.prefix)) {
			name := g.flows[0].String()
			if g.reply {
				name = "the replies to " + name
			}
			if e := g.flows[0].essential; e != "" {
				hints = append(hints, fmt.Sprintf(", or leave %s out of the tier's essentials", e))
			}
			at, names = cmp.Or(at, s.blame(g)), append(names, name)
		}
	}
	if slices.ContainsFunc(s.clauses, func(cl clause) bool { return cl.virtual.Overlaps(addresses) }) {
		hints = append(hints, ", or list fewer virtualIPs")
	}
	const most = 5
	if names = distinct(names); len(names) > most {
		names = append(names[:most], fmt.Sprintf("%d more", len(names)-most))
	}
	c.breaks([]*tier{s.tier}, at, "tier %q lets %s: narrow %s%s", s.tier.group.Tier, x, strings.Join(names, ", "), strings.Join(distinct(hints), ""))
}
