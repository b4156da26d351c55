package policy

import (
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// A flow is a flow of the spec with its names resolved.
type flow struct {
	at       *field.Path
	name     string
	from, to end
	// services has what each item of the spec's list stands for.
	services [][]service
	// families are those in which a named peer is meant.
	families        families
	ingress, egress bool
}

// An end is all the sources of a flow, or all its targets.
type end struct {
	tiers []string
	// named are the tiers, and the networks that are not made of cidrs.
	named    map[string]Peer
	prefixes map[rule.Family][]netip.Prefix
}

// resolveFlows checks every flow, and returns the sound ones that are enabled.
func (c *compiler) resolveFlows(list *field.Path, specs []v1alpha1.Flow) []flow {
	// A faulty declaration stands for less than was meant, which would make the
	// flows that use it look empty.
	declarationsSound := len(c.findings.Of(Error)) == 0

	var flows []flow
	seen := map[v1alpha1.Name]bool{}
	for i, spec := range specs {
		before := len(c.findings)
		c.checkName(list.Index(i).Child("name"), spec.Name, seen)
		f := c.resolveFlow(list.Index(i), spec)
		if !declarationsSound || len(c.findings[before:].Of(Error)) > 0 {
			continue
		}
		c.checkEffect(f)
		if !spec.Disabled {
			flows = append(flows, f)
		}
	}
	return flows
}

func (c *compiler) resolveFlow(at *field.Path, spec v1alpha1.Flow) flow {
	checkEnum(c, at.Child("action"), spec.Action, v1alpha1.ActionAllow, v1alpha1.ActionDeny)
	checkEnum(c, at.Child("sides"), spec.Sides, v1alpha1.SidesBoth, v1alpha1.SidesIngress, v1alpha1.SidesEgress)
	f := flow{
		at:       at,
		name:     string(spec.Name),
		families: c.resolveFamilies(at.Child("ipFamilies"), spec.IPFamilies, c.families),
		ingress:  spec.Sides != v1alpha1.SidesEgress,
		egress:   spec.Sides != v1alpha1.SidesIngress,
	}
	f.from = c.resolveEnd(at.Child("from"), f, spec.From)
	f.to = c.resolveEnd(at.Child("to"), f, spec.To)
	for _, family := range bothFamilies() {
		if spec.IPFamilies != nil && !f.families.has(family) {
			delete(f.from.prefixes, family)
			delete(f.to.prefixes, family)
		}
	}

	if len(spec.Services) == 0 {
		c.errorf(at.Child("services"), "flow %q has no services: list at least one, or write \"any\"", f.name)
	}
	for i, text := range spec.Services {
		services, err := c.lookUpService(string(text))
		if err != nil {
			c.errorf(at.Child("services").Index(i), "in flow %q, %v", f.name, err)
		}
		f.services = append(f.services, services)
	}
	return f
}

func (c *compiler) resolveEnd(list *field.Path, f flow, endpoints []v1alpha1.Endpoint) end {
	if len(endpoints) == 0 {
		c.errorf(list, "flow %q names nothing here: list a tier, a network or an address, or write \"anywhere\"", f.name)
	}
	var tiers []string
	named := map[string]Peer{}
	var addresses netipx.IPSetBuilder
	for i, endpoint := range endpoints {
		text := strings.TrimSpace(string(endpoint))
		builtin, isBuiltin := builtinNetwork(text)
		switch {
		case c.tiers[text] != nil:
			tiers, named[text] = append(tiers, text), Peer{Name: text}
		case c.networks[text] != nil && c.networks[text].addresses != nil:
			addresses.AddSet(c.networks[text].addresses)
		case c.networks[text] != nil:
			named[text] = Peer{Name: text, Remote: &c.networks[text].remote}
		case isBuiltin:
			for _, family := range f.families {
				addresses.AddPrefix(builtin[family])
			}
		case strings.ContainsAny(text, ".:"): // No name has either.
			if p, ok := c.resolvePrefix(list.Index(i), text); ok {
				addresses.AddPrefix(p)
			}
		default:
			c.errorf(list.Index(i), "in flow %q, %q is not a tier or a network: correct the name, or declare it in spec.tiers or spec.networks", f.name, text)
		}
	}
	return end{tiers: distinct(tiers), named: named, prefixes: prefixesOf(setOf(&addresses))}
}

// checkEffect reports a flow, or a service of it, that can match no traffic.
func (c *compiler) checkEffect(f flow) {
	sides := f.sides()
	if len(sides) == 0 {
		c.errorf(f.at, "flow %q has no group to write to, since only tiers get rules, and networks never do: name a tier in to, for ingress, or in from, for egress", f.name)
		return
	}
	reachesPeer := func(s service) bool {
		return slices.ContainsFunc(sides, func(sd side) bool {
			return len(sd.peers.prefixes[s.family]) > 0 || len(sd.peers.named) > 0 && f.families.has(s.family)
		})
	}
	var idle []int
	for i, services := range f.services {
		if !slices.ContainsFunc(services, reachesPeer) {
			idle = append(idle, i)
		}
	}
	if len(idle) == len(f.services) {
		c.errorf(f.at, "flow %q allows nothing, since its services and its peers share no IP family: check ipFamilies", f.name)
		return
	}
	for _, i := range idle {
		c.warnf(f.at.Child("services").Index(i), "flow %q has no peer in this service's IP family: check ipFamilies", f.name)
	}
}
