package rollout

import (
	"cmp"
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// The default group lets a host reach DHCP, DNS and metadata, and so must the groups that
// replace it. That traffic is told by what it is, and not by an entry's name: the compiler
// merges it into other entries, or leaves it to them.

// essentials returns the traffic that a host on some subnets needs in order to boot.
func essentials(subnets ...neutron.SubnetObservation) []rule.Rule {
	var rules []rule.Rule
	add := func(protocol rule.Protocol, port uint16, servers ...string) {
		for _, server := range servers {
			addr, err := netip.ParseAddr(server)
			if err != nil {
				continue
			}
			prefix := netip.PrefixFrom(addr, addr.BitLen())
			if r, err := rule.New(rule.Spec{
				Direction: rule.Egress, Family: rule.FamilyOf(prefix), Protocol: protocol,
				Ports: rule.PortRange{First: port, Last: port}, Remote: rule.FromPrefix(prefix),
			}); err == nil {
				rules = append(rules, r)
			}
		}
	}
	add(rule.UDP, 67, "255.255.255.255")
	add(rule.UDP, 547, "ff02::1:2")
	add(rule.TCP, 80, "169.254.169.254", "fe80::a9fe:a9fe")
	for _, s := range subnets {
		resolvers := s.Resolvers
		if len(resolvers) == 0 {
			resolvers = s.DHCPAgents
		}
		add(rule.UDP, 67, s.DHCPServers...)
		add(rule.UDP, 53, resolvers...)
		add(rule.TCP, 53, resolvers...)
	}
	return rules
}

// ReadySubnetIDs returns those of the subnets for which Neutron has the group's wanted
// rules for essentials. How its other rules stand does not matter.
func (g Group) ReadySubnetIDs(subnets []neutron.SubnetObservation) []string {
	t := newTier(g, g.Wanted.Name)
	wanted, made := t.places(t.Wanted), inPlace(t.places(t.Found), t.states())
	// carriers counts the wanted rules for some traffic.
	carriers := func(traffic rule.Rule) (there, missing int) {
		for _, at := range wanted {
			switch {
			case !byAddress(at.rule) || !rule.MayOverlap(at.rule, traffic):
			case made[at.rule]:
				there++
			default:
				missing++
			}
		}
		return there, missing
	}
	lacks := func(request rule.Rule) bool {
		// A request is one port of one address, so any one rule will do. Its replies may take several.
		there, missing := carriers(request)
		if there > 0 && t.stateless() {
			_, missing = carriers(request.Replies())
			return missing > 0
		}
		return there == 0 && missing > 0
	}
	var ids []string
	for _, s := range subnets {
		if !slices.ContainsFunc(essentials(s), lacks) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// AwaitsSubnets reports whether a tier is to follow subnets that the provider has yet to
// report under the present spec of the found attachment, which may be nil.
func AwaitsSubnets(wanted, found *neutron.PortAttachment, tier string) bool {
	if !policyTier(wanted, tier).FollowsSubnets {
		return false
	}
	if !policyTier(found, tier).FollowsSubnets || found.Status.AtProvider.Policy == nil {
		return true
	}
	c := found.GetCondition(neutron.TypeSubResourcesReady)
	return c.Status == corev1.ConditionUnknown || c.ObservedGeneration != found.Generation
}

// anyEssentials returns those of any subnet, whose servers may be at any address.
var anyEssentials = sync.OnceValue(func() []rule.Rule {
	var rules []rule.Rule
	for _, r := range essentials(neutron.SubnetObservation{Resolvers: []string{"0.0.0.0", "::"}, DHCPServers: []string{"0.0.0.0"}}) {
		s := r.Spec()
		if prefix, _ := s.Remote.Prefix(); prefix.Addr().IsUnspecified() {
			s.Remote = rule.FromPrefix(s.Family.Everything())
			r, _ = rule.New(s) // Only the prefix differs from a valid one.
		}
		rules = append(rules, r)
	}
	return rules
})

// awaitEssentials adds rule classes for the essentials of a tier whose ports are on their way. Its
// own rules for them come only once the provider has seen the subnets of those ports.
func (p *policy) awaitEssentials(t *tier, starting *ruleClasses) {
	if t.progress == attached || !policyTier(p.Wanted, t.Tier).FollowsSubnets {
		return
	}
	for _, r := range anyEssentials() {
		starting.add(ruleClass{in: t}, place{rule: r})
		starting.add(ruleClass{in: t, replies: true}, place{rule: r.Replies()})
	}
}

// holdForSubnets holds the rules that essentials may succeed, in a tier that begins to follow
// subnets: until they are reported, the successors are not among the wanted rules.
func (p *policy) holdForSubnets() {
	for _, t := range p.tiers {
		if t.Wanted == nil || t.Found == nil || t.revokesFirst() || !AwaitsSubnets(p.Wanted, p.Found, t.Tier) {
			continue
		}
		begins, wanted, states := !policyTier(p.Found, t.Tier).FollowsSubnets, t.wantedRules(), t.states()
		for _, at := range t.places(t.Found) {
			if (begins || isKept(at.entry)) && !wanted[at.rule] && !t.neverMade(states[at.entry]) && t.carries(at.rule, anyEssentials()) {
				t.held[at] = cmp.Or(t.held[at], "the subnets of its ports are known")
			}
		}
	}
}

// carries reports whether one of a tier's found rules may carry some requests, or their replies.
func (t *tier) carries(r rule.Rule, requests []rule.Rule) bool {
	return slices.ContainsFunc(requests, func(request rule.Rule) bool {
		return rule.MayOverlap(r, request) || t.wasStateless() && rule.MayOverlap(r, request.Replies())
	})
}

func byAddress(r rule.Rule) bool {
	_, ok := r.Spec().Remote.Prefix()
	return ok
}
