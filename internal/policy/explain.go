package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Model answers questions about a compiled policy, from its rules. It is for
// one goroutine at a time.
type Model struct {
	scope     *scope
	tiers     []*tier
	families  families
	elsewhere func() *byFamily[traffic.Addresses]
	rules     map[*tier][]entryRule
}

// An entryRule is a Neutron rule and the entry that it comes from.
type entryRule struct {
	rule  rule.Rule
	entry *Entry
}

func newModel(c *compiler) *Model {
	policy, platform := c.policy, c.platform
	return &Model{
		scope: policy, tiers: c.tiers, families: c.families, rules: map[*tier][]entryRule{},
		elsewhere: sync.OnceValue(func() *byFamily[traffic.Addresses] { return unnamed(policy, platform) }),
	}
}

// Groups returns the group of each tier, sorted by tier. Only Result.Groups may be applied.
func (m *Model) Groups() []Group {
	groups := make([]Group, len(m.tiers))
	for i, t := range m.tiers {
		groups[i] = t.group
	}
	return groups
}

// A Question asks about the connections from one host to another. Hosts and the
// service are written as in a policy's tests.
type Question struct {
	From, To, Service string
	// Families narrows the question, if it is set.
	Families []rule.Family
}

// An Answer has a case for each family and protocol asked about, and two for one
// in which only some connections pass.
type Answer struct {
	Cases []Case
	// Assumed are the hosts whose address the policy does not tell. They were taken
	// to be at none that a flow singles out.
	Assumed []string
}

// All reports whether every connection has the given verdict.
func (a Answer) All(allowed bool) bool {
	return !slices.ContainsFunc(a.Cases, func(c Case) bool { return c.Allowed != allowed })
}

// A Case is some connections with one verdict, and why one of them has it.
type Case struct {
	Family  rule.Family
	Service traffic.Span
	Allowed bool
	// Partly is true when the rest of Service, or of the hosts' addresses, has the other verdict.
	Partly bool

	// Example is the connection that Egress and Ingress speak of. An assumed address is not set.
	Example         traffic.Packet
	Egress, Ingress Decision
}

// A Decision is what one end does with a packet.
type Decision struct {
	Allowed bool
	// Tier decides. It is empty for a host outside every tier.
	Tier string
	// Flow decides, and may be OpenEgress. It is empty if none matches.
	Flow string
	// Reply is true when only a stateless tier's rule for the flow's replies matches.
	Reply bool
	// Entry and Rule let the packet through. Merging may have left them to another flow.
	Entry *Entry
	Rule  rule.Rule
}

// String gives the reason, as in `tier "db": flow "app-db" allows it`.
func (d Decision) String() string {
	f := &flow{name: d.Flow}
	switch {
	case d.Tier == "":
		return "outside every tier"
	case d.Reply:
		return fmt.Sprintf("tier %q: the rule for replies to %s allows it", d.Tier, f)
	case d.Allowed:
		return fmt.Sprintf("tier %q: %s allows it", d.Tier, f)
	case d.Flow != "":
		return fmt.Sprintf("tier %q: %s denies it", d.Tier, f)
	}
	return fmt.Sprintf("tier %q: no flow allows it", d.Tier)
}

// A QuestionError is a fault in one field of a question.
type QuestionError struct {
	// Field is "from", "to" or "service".
	Field string
	Err   error
}

func (e QuestionError) Error() string { return e.Field + ": " + e.Err.Error() }

// A question is a Question with its names resolved.
type question struct {
	from, to *host
	spans    byFamily[[]traffic.Span]
	// asked are the families that count, and extra those that count only where
	// something passes: a flow may open a family that the policy does not have.
	asked, extra families
}

func (m *Model) resolve(r *reporter, given Question) (question, []QuestionError) {
	var errs []QuestionError
	note := func(field string, err error) {
		if err != nil {
			errs = append(errs, QuestionError{field, err})
		}
	}
	from, err := m.resolveHost(r, given.From)
	note("from", err)
	to, err := m.resolveHost(r, given.To)
	note("to", err)
	services, err := r.lookUpService(m.scope, given.Service)
	note("service", err)
	if errs != nil {
		return question{}, errs
	}

	q := question{from: from, to: to, spans: spansOf(services)}
	for _, f := range bothFamilies() {
		switch {
		case from.Addresses.In(f).IsEmpty(), to.Addresses.In(f).IsEmpty(), len(*q.spans.in(f)) == 0,
			given.Families != nil && !slices.Contains(given.Families, f):
		case given.Families != nil || from.written || to.written || m.families.has(f):
			q.asked = append(q.asked, f)
		default:
			q.extra = append(q.extra, f)
		}
	}
	if q.asked == nil {
		q.asked, q.extra = q.extra, nil
	}
	if !from.Filtered && !to.Filtered {
		note("to", errors.New("neither end is a tier, so the policy has no say: name a tier at one end"))
	} else if q.asked == nil {
		note("service", errors.New("the two ends and the service share no IP family: ask about IPv4 and IPv6 addresses separately"))
	}
	return q, errs
}

// Explain answers a question. Its error joins a QuestionError for each bad field.
func (m *Model) Explain(given Question) (Answer, error) {
	q, faults := m.resolve(&reporter{}, given)
	errs := make([]error, len(faults))
	for i, f := range faults {
		errs[i] = f
	}
	if len(errs) > 0 {
		return Answer{}, errors.Join(errs...)
	}
	return m.answer(q)
}

func (m *Model) answer(q question) (Answer, error) {
	var a Answer
	if err := errors.Join(m.loadRules(q.from), m.loadRules(q.to)); err != nil {
		return a, err
	}
	for _, f := range slices.Concat(q.asked, q.extra) {
		for _, span := range *q.spans.in(f) {
			passes, fails := traffic.Probe(q.from.Host, q.to.Host, f, span)
			partly := passes != nil && fails != nil
			if passes != nil {
				a.Cases = append(a.Cases, m.newCase(q, span, *passes, partly))
			}
			if fails != nil && q.asked.has(f) {
				a.Cases = append(a.Cases, m.newCase(q, span, *fails, partly))
			}
		}
	}
	for _, h := range []*host{q.from, q.to} {
		if slices.ContainsFunc(q.asked, func(f rule.Family) bool { return !h.assumed.In(f).IsEmpty() }) {
			a.Assumed = append(a.Assumed, h.text)
		}
	}
	a.Assumed = slices.Compact(a.Assumed)
	return a, nil
}

func (m *Model) loadRules(h *host) error {
	for _, t := range h.tiers {
		if _, ok := m.rules[t]; !ok {
			for i := range t.group.Entries {
				rules, err := t.group.Entries[i].Rules()
				if err != nil {
					return err
				}
				for _, r := range rules {
					m.rules[t] = append(m.rules[t], entryRule{r, &t.group.Entries[i]})
				}
			}
		}
		for _, r := range m.rules[t] {
			h.Rules = append(h.Rules, r.rule)
		}
	}
	return nil
}

func (m *Model) newCase(q question, span traffic.Span, p traffic.Packet, partly bool) Case {
	c := Case{
		Family: p.Family(), Service: span, Partly: partly, Example: p,
		Egress: m.decide(q.from, rule.Egress, q.to, p), Ingress: m.decide(q.to, rule.Ingress, q.from, p),
	}
	c.Allowed = c.Egress.Allowed && c.Ingress.Allowed
	if q.from.assumed.Contains(p.From) {
		c.Example.From = netip.Addr{}
	}
	if q.to.assumed.Contains(p.To) {
		c.Example.To = netip.Addr{}
	}
	return c
}

// decide takes the verdict from the rules, and only the reason from the flows.
func (m *Model) decide(h *host, d rule.Direction, far *host, p traffic.Packet) Decision {
	if !h.Filtered {
		return Decision{Allowed: true}
	}
	for _, t := range h.tiers {
		i := slices.IndexFunc(m.rules[t], func(r entryRule) bool { return traffic.Admits(r.rule, d, far.Host, p) })
		if i < 0 {
			continue
		}
		r := m.rules[t][i]
		out := Decision{Allowed: true, Tier: t.group.Tier, Flow: r.entry.Flows[0], Reply: r.entry.Reply, Entry: r.entry, Rule: r.rule}
		if cl := t.side(d, p.Family()).firstMatch(false, far, p); cl != nil {
			out.Flow, out.Reply = cl.flow.name, false
		}
		return out
	}
	for _, t := range h.tiers {
		if cl := t.side(d, p.Family()).firstMatch(true, far, p); cl != nil {
			return Decision{Tier: t.group.Tier, Flow: cl.flow.name}
		}
	}
	return Decision{Tier: h.text}
}

// firstMatch returns the side's first Deny, or first Allow, that a packet matches.
func (s *side) firstMatch(deny bool, far *host, p traffic.Packet) *clause {
	for i := range s.clauses {
		cl := &s.clauses[i]
		if cl.flow.deny == deny && !cl.reply && traffic.Overlap(cl.spans, []traffic.Span{p.Service}) &&
			(cl.addresses.Contains(p.Remote(s.direction)) || slices.ContainsFunc(far.peers, cl.holds)) {
			return cl
		}
	}
	return nil
}
