package policy

import (
	"errors"
	"net/netip"
	"slices"
	"sync"

	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Model answers questions about a compiled policy, from its rules. It is for
// one goroutine at a time.
type Model struct {
	attachment *Attachment
	scope      *scope
	tiers      []*tier
	families   families
	elsewhere  func() *byFamily[traffic.Addresses]
	rules      map[*tier]*secgroup.Group
	// onlyWritten leaves the implied rules out.
	onlyWritten bool
}

func newModel(c *compiler, a *Attachment) *Model {
	policy, platform := c.policy, c.platform
	return &Model{
		attachment: a, scope: policy, tiers: c.tiers, families: c.families, rules: map[*tier]*secgroup.Group{},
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

// Attachment has no targets if no tier has attachTo. Only Result.Attachment may be applied.
func (m *Model) Attachment() *Attachment { return m.attachment }

// A question is a Question with its names resolved.
type question struct {
	from, to *host
	spans    byFamily[[]traffic.ServiceRange]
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

	m.avoidVirtualIPs(from)
	m.avoidVirtualIPs(to)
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
	spent := 0
	a, err := m.answer(q, func(steps int) bool { spent += steps; return spent <= maxSteps })
	if spent > maxSteps {
		return Answer{}, QuestionError{"service", errors.New("there are too many connections to look at: ask about fewer ports or addresses")}
	}
	return a, err
}

// answer is empty if it cannot be afforded.
func (m *Model) answer(q question, afford func(steps int) bool) (Answer, error) {
	a := Answer{ClientPorts: clientPortsOf(q.from.tiers...)}
	if err := errors.Join(m.loadRules(q.from), m.loadRules(q.to)); err != nil {
		return a, err
	}
	for _, f := range slices.Concat(q.asked, q.extra) {
		for _, span := range *q.spans.in(f) {
			cases, ok := m.cases(q, f, span, afford)
			if !ok {
				return Answer{}, nil
			}
			a.Cases = append(a.Cases, cases...)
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

// cases returns one that passes and one that fails, where there are such.
func (m *Model) cases(q question, f rule.Family, span traffic.ServiceRange, afford func(steps int) bool) ([]Case, bool) {
	var passing, failing []Case
	for _, from := range q.from.each() {
		for _, to := range q.to.each() {
			cases, ok := m.query(from, to, f, span, afford)
			if !ok {
				return nil, false
			}
			for _, c := range cases {
				if c.Allowed {
					passing = preferUnanswered(passing, c)
				} else if failing == nil {
					failing = []Case{c}
				}
			}
		}
	}
	if passing != nil && failing != nil {
		passing[0].Partly, failing[0].Partly = true, true
	}
	if !q.asked.has(f) {
		return passing, true
	}
	return append(passing, failing...), true
}

// preferUnanswered returns the case to show: the first, unless only the new one loses replies.
func preferUnanswered(first []Case, c Case) []Case {
	if first == nil || first[0].Unanswered() == nil && c.Unanswered() != nil {
		return []Case{c}
	}
	return first
}

// query takes the verdicts from the rules, and only their reasons from the flows.
func (m *Model) query(from, to *host, f rule.Family, span traffic.ServiceRange, afford func(steps int) bool) ([]Case, bool) {
	q := reach.Question{
		From: from.Host, To: to.Host, Family: f, Service: span, ClientPorts: clientPortsOf(from.tiers...),
		Afford: func(ranges int) bool { return afford(stepsPerRange * ranges) },
	}
	cases, ok := reach.Query(reach.Network{}, q, func(s reach.Stage, p traffic.Packet) Decision {
		near, far := reach.Ends(s, from, to)
		return m.decide(near, s.Direction(), far, p)
	})
	for i, c := range cases {
		cases[i].Example = hideAssumed(c.Example, from, to)
		for j, r := range c.Replies {
			c.Replies[j].Example = hideAssumed(r.Example, to, from)
		}
	}
	return cases, ok
}

func hideAssumed(p traffic.Packet, from, to *host) traffic.Packet {
	if from.assumed.Contains(p.From) {
		p.From = netip.Addr{}
	}
	if to.assumed.Contains(p.To) {
		p.To = netip.Addr{}
	}
	return p
}

// decide names the flow by which a host lets a packet through, or stops it.
func (m *Model) decide(h *host, d rule.Direction, far *host, p traffic.Packet) Decision {
	if !h.Filtered {
		return Decision{Allowed: true}
	}
	if match, ok := (reach.Network{}).Admits(h.Host, d, far.Host, p); ok {
		t := m.scope.tiers[match.Group.ID]
		e := &t.group.Entries[slices.IndexFunc(t.group.Entries, func(e Entry) bool { return e.Name == match.Rule.ID })]
		out := Decision{Allowed: true, Tier: t.group.Tier, Flow: e.Flows[0], Reply: e.Reply, Entry: e, Rule: match.Rule.Meaning}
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
		if cl.flow.deny == deny && !cl.reply && traffic.Overlap(cl.spans, []traffic.ServiceRange{p.Service}) &&
			(cl.addresses.Contains(p.Remote(s.direction)) || slices.ContainsFunc(far.peers, cl.holds)) {
			return cl
		}
	}
	return nil
}
