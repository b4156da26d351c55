package enforce

import (
	"fmt"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A test is a PolicyTest, resolved.
type test struct {
	headline string
	family   rule.Family
	spans    []traffic.ServiceRange
	from, to hosts
	except   traffic.Set
}

// hosts are one end of a test: some populations, at some addresses.
type hosts struct {
	populations []*population
	at          traffic.Addresses
	// narrowed is set if the test names the addresses.
	narrowed bool
}

func (c *checker) resolveHosts(h v1alpha1.PolicyHost, f rule.Family) hosts {
	out := hosts{at: traffic.Everywhere(f), narrowed: h.At != ""}
	if out.narrowed {
		out.at = c.peer(h.At).addresses.In(f)
	}
	if len(h.Tiers) == 0 {
		if out.populations = []*population{c.outside}; c.peer(h.At).elsewhere != nil {
			out.populations = append(out.populations, c.peer(h.At).elsewhere)
		}
		return out
	}
	out.populations = slices.DeleteFunc(slices.Clone(c.populations), func(pop *population) bool {
		return slices.ContainsFunc(h.Tiers, func(name string) bool { return !slices.Contains(pop.tiers, c.peer(name).tier) })
	})
	return out
}

func (h hosts) classes() []*class {
	var classes []*class
	for _, pop := range h.populations {
		classes = append(classes, pop.classes...)
	}
	return classes
}

// tests yields a violation for each test that fails. One with no port at either end holds.
func (c *checker) tests(yield func(v1alpha1.Violation) bool) {
	failed := map[string]bool{}
	for _, spec := range c.Tests {
		if failed[spec.Name] || spec.ExpiresAt != nil && !c.Now.Before(spec.ExpiresAt.Time) {
			continue
		}
		f := rule.Family(spec.Ethertype)
		t := test{
			headline: fmt.Sprintf("test %q fails", spec.Name), family: f, spans: policy.LiteralSpans(spec.Services)[f],
			from: c.resolveHosts(spec.From, f), to: c.resolveHosts(spec.To, f),
		}
		for _, e := range spec.Except {
			t.except = t.except.Union(traffic.Product(addressesOf(e.Peers...), policy.LiteralSpans(e.Services)[f]...))
		}
		check := c.checkAllow
		if spec.Deny {
			check = c.checkDeny
		}
		v, fails := check(t)
		if failed[spec.Name] = fails; fails && !yield(v) {
			return
		}
	}
}

func (c *checker) checkDeny(t test) (v1alpha1.Violation, bool) {
	near, far, s := t.from, t.to, side{rule.Egress, t.family}
	if len(near.classes()) == 0 {
		near, far, s = far, near, s.opposite()
	}
	for _, pop := range far.populations {
		asked := traffic.Product(pop.Addresses.Intersect(far.at), t.spans...).Subtract(t.except)
		if pop.Unlocated {
			asked = traffic.Product(traffic.Everywhere(t.family), t.spans...)
		}
		for _, cl := range near.classes() {
			if x, ok := c.connect(cl, cl.Addresses.Intersect(near.at), s, pop, asked.Intersect(c.opens(cl, s, pop))); ok {
				return c.blame(v1alpha1.ViolationTest, t.headline, x), true
			}
		}
	}
	return v1alpha1.Violation{}, false
}

// certain returns the addresses of a class at which an Allow test must hold.
func (h hosts) certain(cl *class) traffic.Addresses {
	if h.narrowed {
		return cl.Addresses.Intersect(h.at)
	}
	return cl.certain.Intersect(h.at)
}

// host returns a population as the far end of an Allow test.
func (h hosts) host(pop *population) reach.Host {
	host := pop.Host
	switch {
	case len(pop.classes) > 0:
		var all []traffic.Addresses
		for _, cl := range pop.classes {
			all = append(all, h.certain(cl))
		}
		host.Addresses = traffic.UnionOf(all...)
	case !pop.Unlocated:
		host.Addresses = host.Addresses.Intersect(h.at)
	case len(pop.MemberOf) == 0: // A DNS name is reached at its answers.
		host.Addresses = traffic.Addresses{}
	}
	return host
}

// checkAllow judges each end alone, since every connection must pass both.
func (c *checker) checkAllow(t test) (v1alpha1.Violation, bool) {
	for _, s := range []side{{rule.Egress, t.family}, {rule.Ingress, t.family}} {
		near, far := t.from, t.to
		if s.direction == rule.Ingress {
			near, far = far, near
		}
		for _, pop := range far.populations {
			host := far.host(pop)
			// What is blocked is no fault of the policy's.
			for i := 0; !host.Unlocated && i < len(c.Limits.Blocks); i++ {
				host.Addresses = host.Addresses.Subtract(c.Limits.Blocks[i].Addresses)
			}
			if v, ok := c.checkEnd(t, near, s, pop, host); ok {
				return v, true
			}
		}
	}
	return v1alpha1.Violation{}, false
}

func (c *checker) checkEnd(t test, near hosts, s side, far *population, host reach.Host) (v1alpha1.Violation, bool) {
	if host.Addresses.In(s.family).IsEmpty() {
		return v1alpha1.Violation{}, false
	}
	for _, pop := range near.populations {
		if v, ok := c.checkVirtualIPs(t, pop, near.at); ok {
			return v, true
		}
	}
	for _, cl := range near.classes() {
		ports := end{population: cl.population, class: cl}.options(near.certain(cl))
		for i := 0; len(ports) > 0 && i < len(t.spans); i++ {
			asked := traffic.Product(host.Addresses.In(s.family), t.spans[i])
			for span, at := range asked.Subtract(c.narrow.Allows(cl.Host, s.direction, host, s.family, t.spans[i])).All() {
				return c.blocked(t.headline, s, ports[0], far.endAt(at), span.Example(), "it"), true
			}
			if at := c.unanswered(cl, s, host, t.spans[i]); !at.IsEmpty() {
				return c.blocked(t.headline, s, ports[0], far.endAt(at), t.spans[i].Example(), "its replies"), true
			}
		}
	}
	return v1alpha1.Violation{}, false
}

// unanswered returns the far addresses for which a stateless class lacks rules for replies
// that its tiers have. The compiler has judged whether those are enough.
func (c *checker) unanswered(cl *class, s side, far reach.Host, span traffic.ServiceRange) traffic.Addresses {
	if !cl.Stateless() {
		return traffic.Addresses{}
	}
	var lacking traffic.Set
	for _, reply := range traffic.NeededReplies(span, s.family, rule.UnprivilegedPorts()) {
		allows := func(h reach.Host) traffic.Set {
			return c.narrow.Allows(h, s.direction.Opposite(), far, s.family, reply)
		}
		lacking = lacking.Union(allows(c.asWritten(cl)).Subtract(allows(cl.Host)))
	}
	return lacking.Addresses()
}

// asWritten returns a class with just the rules that its tiers' specs have.
func (c *checker) asWritten(cl *class) reach.Host {
	h := reach.Host{Addresses: cl.Addresses, Filtered: true}
	for _, i := range cl.population.tiers {
		h.Groups = append(h.Groups, c.tiers[i].wanted)
	}
	return h
}

// endAt returns a host of the population at one of some addresses.
func (pop *population) endAt(among traffic.Addresses) end {
	for _, cl := range pop.classes {
		if ends := (end{population: pop, class: cl}).options(among); len(ends) > 0 {
			return ends[0]
		}
	}
	return end{population: pop, address: example(among)}
}

// checkVirtualIPs fails a test of an address that Neutron lets no port of its tier use.
func (c *checker) checkVirtualIPs(t test, pop *population, at traffic.Addresses) (v1alpha1.Violation, bool) {
	for _, i := range pop.tiers {
		missing := c.tiers[i].virtual.Intersect(at)
		for _, cl := range c.classes {
			if slices.Contains(cl.population.tiers, i) {
				missing = missing.Subtract(cl.Addresses)
			}
		}
		if port := pop.classes[0].ports[0]; !missing.IsEmpty() {
			return violation(v1alpha1.ViolationTest, port.Port, "%s: no port of tier %s has virtual IP %s among its allowed address pairs, so Neutron drops its packets: add it to %s and the others that may hold it",
				t.headline, c.tiers[i].name, missing.First(), port), true
		}
	}
	return v1alpha1.Violation{}, false
}

func violation(reason v1alpha1.ViolationReason, p secgroup.Port, format string, args ...any) v1alpha1.Violation {
	return v1alpha1.Violation{Reason: reason, PortID: p.ID, Message: fmt.Sprintf(format, args...)}
}
