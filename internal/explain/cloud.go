package explain

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"

	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/spell"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Port is a Neutron port, with every group that it carries.
type Port struct {
	ID, Name string
	Groups   []Group
	// Unfiltered says why no group applies to it, if none does.
	Unfiltered string
	Down       bool
}

// A Group is a security group.
type Group struct {
	ID, Name  string
	Stateless bool
	// Hidden is true if the login may not read it.
	Hidden bool
	Rules  []Rule
}

func (g Group) String() string { return fmt.Sprintf("%s (%s)", cmp.Or(g.Name, "group"), g.ID) }

// A Rule is a Neutron rule. Its meaning is the zero value if that cannot be told.
type Rule struct {
	ID      string
	Meaning rule.Rule
}

// A Remote is what a remote group or an address group holds. A backend knows it only as addresses.
type Remote struct {
	Name      string
	Addresses traffic.Addresses
	// Pairs are the allowed address pairs of a group's members, which OVN does not count.
	Pairs traffic.Addresses
	// Incomplete is true if the login may not see all of it.
	Incomplete bool
}

// An Endpoint is one address of a port, or with no port some addresses outside.
type Endpoint struct {
	Port   *Port
	Prefix netip.Prefix
}

func (e Endpoint) String() string {
	if e.Port == nil {
		return spell.Prefix(e.Prefix)
	}
	return fmt.Sprintf("%s (%s)", cmp.Or(e.Port.Name, e.Port.ID), spell.Prefix(e.Prefix))
}

// An inquiry is an answer being made.
type inquiry struct {
	Answer

	remotes map[string]Remote
}

// InCloud answers for every pair of endpoints of one family. The remotes are those that their rules name, by id.
func InCloud(from, to []Endpoint, service Service, remotes map[string]Remote) (Answer, error) {
	q := inquiry{remotes: remotes}
	looped := false
	for _, a := range from {
		for _, b := range to {
			f := rule.FamilyOf(a.Prefix)
			switch {
			case f != rule.FamilyOf(b.Prefix):
			case a.Port == nil && b.Port == nil:
				return Answer{}, errors.New("neither end is a port that this login can see, so no security group has a say: name a port or a server at one end")
			case a.Port != nil && b.Port != nil && a.Port.ID == b.Port.ID:
				looped = true
			default:
				for _, span := range service[f] {
					q.ask(a, b, span)
				}
			}
		}
	}
	switch {
	case q.Cases == nil && looped:
		return Answer{}, errors.New("both ends are one port, and no security group sees that traffic")
	case q.Cases == nil:
		return Answer{}, errors.New("the two ends and the service share no IP family")
	}
	return q.Answer, nil
}

// ask adds a case that passes and one that fails, where there are such.
func (q *inquiry) ask(from, to Endpoint, span traffic.Span) {
	f := rule.FamilyOf(from.Prefix)
	passes, fails := traffic.Probe(q.host(from, to), q.host(to, from), f, span)
	for _, p := range []*traffic.Packet{passes, fails} {
		if p == nil {
			continue
		}
		c := Case{Family: f, Service: span.String(), From: from.String(), To: to.String()}
		c.Steps = []Step{q.decide(Egress, from, *p), q.decide(Ingress, to, *p)}
		a, b, passing := from, to, span
		if passes != nil && fails != nil {
			c.Example = example(*p, "", "")
			a.Prefix, b.Prefix, passing = netip.PrefixFrom(p.From, p.From.BitLen()), netip.PrefixFrom(p.To, p.To.BitLen()), p.Service
		}
		if p == passes {
			if from.stateful() || to.stateful() {
				q.doubtUnasked(span)
			}
			c.Steps = append(c.Steps, q.replies(a, b, passing)...)
		}
		c.judge()
		q.Cases = append(q.Cases, c)
	}
}

// host returns an endpoint with its rules, whose remotes are turned into the peer's addresses that they hold.
func (q *inquiry) host(e, peer Endpoint) traffic.Host {
	h := traffic.Host{Addresses: traffic.AddressesOf(e.Prefix), Filtered: e.Port != nil && (e.Port.Down || e.Port.Unfiltered == "")}
	if !h.Filtered || e.Port.Down {
		return h
	}
	asked := traffic.AddressesOf(peer.Prefix)
	for _, g := range e.Port.Groups {
		for _, r := range g.Rules {
			if !certain(r.Meaning) {
				continue
			}
			s := r.Meaning.Spec()
			for p := range q.holds(s).Intersect(asked).Prefixes() {
				s.Remote = rule.FromPrefix(p)
				if narrowed, err := rule.New(s); err == nil { // A valid rule takes any prefix of its family.
					h.Rules = append(h.Rules, narrowed)
				}
			}
		}
	}
	return h
}

// certain reports whether every backend reads a rule alike.
func certain(r rule.Rule) bool { return r.IsValid() && r.Spec().Protocol != 0 }

// holds returns the addresses of a rule's remote.
func (q *inquiry) holds(s rule.Spec) traffic.Addresses {
	if p, ok := s.Remote.Prefix(); ok {
		return traffic.AddressesOf(p)
	}
	return q.remotes[RemoteID(s.Remote)].Addresses.In(s.Family)
}

// RemoteID returns the id of a remote group or an address group, and none for a prefix.
func RemoteID(r rule.Remote) string {
	if id, ok := r.Group(); ok {
		return id
	}
	if id, ok := r.AddressGroup(); ok {
		return id
	}
	return ""
}
