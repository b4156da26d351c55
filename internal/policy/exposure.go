package policy

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// An exposure is one guardrail's limit in one direction and one family.
type exposure struct {
	name      v1alpha1.Name
	direction rule.Direction
	family    rule.Family
	spans     []traffic.ServiceRange
	trusted   peers
	untrusted traffic.Addresses
	// widest is a prefix length, or nil for no address at all.
	widest *int32
}

func (c *compiler) resolveExposure(specs []v1alpha1.Exposure) []exposure {
	var out []exposure
	seen := map[v1alpha1.Name]bool{}
	for i, spec := range specs {
		at, before := c.platform.root.Child("exposure").Index(i), c.errors
		owner := fmt.Sprintf("guardrail %q", spec.Name)
		c.checkName(at.Child("name"), spec.Name, seen)
		checkEnum(c, at.Child("sides"), spec.Sides, v1alpha1.SidesIngress, v1alpha1.SidesEgress, v1alpha1.SidesBoth)
		spans := spansOf(slices.Concat(c.resolveServices(c.platform, at.Child("services"), owner, spec.Services)...))
		trusted := &end{}
		if len(spec.Trusted) > 0 {
			trusted = c.resolveEnd(c.platform, at.Child("trusted"), owner, reading{families: bothFamilies()}, spec.Trusted)
		}
		widest := byFamily[*int32]{spec.WidestIPv4, spec.WidestIPv6}
		for _, f := range bothFamilies() {
			c.checkLength(at.Child("widest"+string(f)), f, *widest.in(f))
		}
		if c.errors > before {
			continue
		}
		for _, f := range bothFamilies() {
			e := exposure{name: spec.Name, family: f, spans: *spans.in(f), trusted: *trusted.peers.in(f), widest: *widest.in(f)}
			e.untrusted = traffic.Everywhere(f).Subtract(e.trusted.addresses)
			if spec.Sides != v1alpha1.SidesEgress {
				e.direction = rule.Ingress
				out = append(out, e)
			}
			if spec.Sides == v1alpha1.SidesEgress || spec.Sides == v1alpha1.SidesBoth {
				e.direction = rule.Egress
				out = append(out, e)
			}
		}
	}
	return out
}

func (c *compiler) checkLength(at *field.Path, f rule.Family, length *int32) {
	if bits := f.Everything().Addr().BitLen(); length != nil && (*length < 0 || int(*length) > bits) {
		c.errorf(at, "%d is not the length of an %s prefix: write 0 to %d", *length, f, bits)
	}
}

// checkExposure judges what the rules allow, and not how flows spell it.
func (c *compiler) checkExposure(limits []exposure) {
	for _, e := range limits {
		if e.widest != nil && *e.widest == 0 {
			continue
		}
		for _, t := range c.tiers {
			if s := t.side(e.direction, e.family); c.spend(t.at, len(s.grants)) {
				c.checkSide(e, s)
			}
		}
	}
}

func (c *compiler) checkSide(e exposure, s *side) {
	var own, baseline traffic.Builder
	var counted []grant
	for _, g := range s.grants {
		switch f := g.flows[0]; {
		case !traffic.Overlap(e.spans, []traffic.ServiceRange{g.span}), g.peer.isGroup():
		// Replies are the policy's doing even for a baseline flow, and it picks their ports.
		case g.peer == nil && f.baseline && !g.reply:
			baseline.Add(g.span, g.prefix)
		case g.peer == nil:
			own.Add(g.span, g.prefix)
			counted = append(counted, g)
		// A DNS name is a few hosts, whereas an address group may be the world.
		case (!f.baseline || g.reply) && !e.trusted.holds(g.peer) && (e.widest == nil || g.peer.fqdns() == nil):
			if c.spend(f.at, stepsPerFinding) {
				c.errorf(s.blame(g), "%s opens a service of guardrail %q to %s, whose addresses cannot be counted: list them in cidrs", f, e.name, g.peer)
			}
		}
	}
	if len(counted) == 0 || !c.spend(s.tier.at, stepsPerOperation*len(s.grants)+stepsPerRange*(own.Cost()+baseline.Cost()+len(e.spans))) {
		return
	}
	open, guarded, exempt := own.Set(), traffic.Product(e.untrusted, e.spans...), baseline.Set()
	if !c.spend(s.tier.at, stepsPerRange*traffic.IntersectCost(open, guarded)) {
		return
	}
	if open = open.Intersect(guarded); !c.spend(s.tier.at, stepsPerRange*(traffic.SubtractCost(open, exempt)+open.Size())) {
		return
	}
	open = open.Subtract(exempt)
	for span, addresses := range open.All() {
		if addresses.Count().Cmp(e.most()) > 0 {
			c.reportExposure(e, s, span.Example(), addresses, counted)
			return
		}
	}
}

// blame returns the field of the policy that asks for a grant.
func (s *side) blame(g grant) *field.Path {
	if g.flows[0].baseline {
		return s.tier.at.Child("stateful")
	}
	return g.flows[0].at
}

// most returns the number of addresses that a service may be open to.
func (e exposure) most() *big.Int {
	if e.widest == nil {
		return new(big.Int)
	}
	return new(big.Int).Lsh(big.NewInt(1), uint(e.family.Everything().Addr().BitLen()-int(*e.widest)))
}

func (c *compiler) reportExposure(e exposure, s *side, service traffic.ServiceRange, addresses traffic.Addresses, counted []grant) {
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
	way, allowed := "in from", "none"
	if s.direction == rule.Egress {
		way = "out to"
	}
	if e.widest != nil {
		allowed = fmt.Sprintf("as many as a /%d has", *e.widest)
	}
	if !e.trusted.addresses.IsEmpty() {
		allowed += ", beside those that it trusts"
	}
	c.errorf(at, "tier %q lets %s %s %s, and guardrail %q allows %s: narrow %s%s",
		s.tier.group.Tier, service, way, describeCount(addresses, e.family), e.name, allowed, strings.Join(names, ", "), strings.Join(distinct(hints), ""))
}

func describeCount(a traffic.Addresses, f rule.Family) string {
	switch n := a.Count(); {
	case a.Equal(traffic.Everywhere(f)):
		return fmt.Sprintf("every %s address", f)
	case a.Equal(traffic.AddressesOf(firstPrefix(a))):
		return firstPrefix(a).String()
	case n.IsUint64():
		return fmt.Sprintf("%d %s addresses", n, f)
	default:
		return fmt.Sprintf("more %s addresses than a /%d has", f, a.First().BitLen()-new(big.Int).Sub(n, big.NewInt(1)).BitLen()+1)
	}
}
