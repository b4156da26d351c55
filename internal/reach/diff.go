package reach

import (
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// Services is a set of services: a traffic.Set whose addresses are always the same.
type Services = traffic.Set

// ServicesOf returns the services of some spans.
func ServicesOf(spans ...traffic.ServiceRange) Services {
	return traffic.Product(traffic.Everywhere(rule.IPv4), traffic.Merge(spans)...)
}

// A Side lists all that a host allows in one direction and one family. It answers for
// many peers with one reading of the rules.
type Side struct {
	// Addresses is what its rules for prefixes allow, and Remotes what each other remote gets.
	Addresses traffic.Set
	Remotes   map[rule.Remote][]traffic.ServiceRange
}

// List returns one side of a host. It does not look up what a remote holds.
func (n Network) List(h Host, d rule.Direction, f rule.Family) Side {
	if !h.Filtered {
		return Side{Addresses: traffic.Product(traffic.Everywhere(f), traffic.Any())}
	}
	var byPrefix traffic.Builder
	remotes := map[rule.Remote][]traffic.ServiceRange{}
	for _, r := range n.rules(h, d, f) {
		remote := r.Spec().Remote
		if p, ok := remote.Prefix(); ok {
			byPrefix.Add(traffic.SpanOf(r), p)
		} else {
			remotes[remote] = append(remotes[remote], traffic.SpanOf(r))
		}
	}
	return Side{byPrefix.Set(), remotes}
}

// AtAll returns what the rules for prefixes allow every one of some addresses.
func (s Side) AtAll(all traffic.Addresses) Services { return s.where(all.Within) }

// AtAny returns what the rules for prefixes allow at least one of some addresses.
func (s Side) AtAny(some traffic.Addresses) Services { return s.where(some.Overlaps) }

func (s Side) where(holds func(traffic.Addresses) bool) Services {
	var spans []traffic.ServiceRange
	for span, a := range s.Addresses.All() {
		if holds(a) {
			spans = append(spans, span)
		}
	}
	return ServicesOf(spans...)
}

// For returns what the other rules allow a member of some remotes.
func (s Side) For(remotes ...rule.Remote) Services {
	var spans []traffic.ServiceRange
	for _, r := range remotes {
		spans = append(spans, s.Remotes[r]...)
	}
	return ServicesOf(spans...)
}

// Versions are something with a change and without it. Swapped, gains become losses.
type Versions[T any] struct {
	With, Without T
	// Own is the part of With that is asked about. What only the rest accounts for is left out.
	Own T
}

// A Verdict is what one side allows some hosts, with a change and without it.
type Verdict struct {
	// At are the hosts' addresses.
	At            traffic.Addresses
	With, Without Services
	// New is what only the side's Own rules with the change allow, and ByGroup the part of
	// it that no rule for a prefix accounts for.
	New, ByGroup Services
}

// VerdictAt judges the hosts at some addresses that a side treats alike. They are members of the remotes.
func VerdictAt(s Versions[Side], at traffic.Addresses, memberOf Versions[[]rule.Remote]) Verdict {
	byPrefix := s.With.AtAll(at)
	v := Verdict{At: at, With: byPrefix.Union(s.With.For(memberOf.With...)), Without: s.Without.AtAll(at).Union(s.Without.For(memberOf.Without...))}
	v.New = s.Own.AtAll(at).Union(s.Own.For(memberOf.Own...)).Subtract(v.Without)
	v.ByGroup = v.New.Subtract(byPrefix)
	return v
}

// Parts cuts addresses wherever a side treats them differently.
func Parts(s Versions[Side], whole traffic.Addresses) []traffic.Addresses {
	parts := []traffic.Addresses{whole}
	for _, side := range []Side{s.With, s.Without, s.Own} {
		for _, a := range side.Addresses.All() {
			for i, part := range parts {
				if part.Overlaps(a) && !part.Within(a) {
					parts = append(parts, part.Subtract(a))
					parts[i] = part.Intersect(a)
				}
			}
		}
	}
	return parts
}

// A Difference is what a change does to the connections between two sets of hosts.
type Difference struct {
	// ByGroup and ByPrefix pass both ends with the change, and not without it. Only rules
	// for prefixes bring about the latter.
	ByGroup, ByPrefix Services
	// OnlyOut and OnlyIn are opened by a rule for a group at one end, and stopped at the other.
	OnlyOut, OnlyIn Services
}

// Diff joins the source's verdict on the target with the target's on the source.
func Diff(out, in Verdict) Difference {
	passes := out.New.Union(in.New).Intersect(out.With).Intersect(in.With)
	byGroup := passes.Intersect(out.ByGroup.Union(in.ByGroup))
	return Difference{ByGroup: byGroup, ByPrefix: passes.Subtract(byGroup), OnlyOut: out.ByGroup.Subtract(in.With), OnlyIn: in.ByGroup.Subtract(out.With)}
}
