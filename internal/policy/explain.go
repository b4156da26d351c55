package policy

import (
	"errors"
	"net/netip"
	"slices"
	"sync"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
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
	env        Env
	name       string
	blocks     guardrail.Blocks
	networks   []v1alpha1.Network
	peers      map[string]*peer
	linked     []*Model
	view
}

// A view is which of the entries count.
type view struct {
	// onlyWritten leaves the implied rules out.
	onlyWritten, withExpired bool
}

func newModel(c *compiler, a *Attachment, blocks guardrail.Blocks) *Model {
	scopes := []*scope{c.policy}
	for _, p := range c.platforms {
		scopes = append(scopes, p.scope)
	}
	return &Model{
		blocks: blocks, attachment: a, env: c.Env, name: c.name, peers: c.peers, scope: c.policy, tiers: c.tiers, families: c.families, rules: map[*tier]*secgroup.Group{},
		elsewhere: sync.OnceValue(func() *byFamily[traffic.Addresses] { return unnamed(scopes, blocks) }),
	}
}

// Groups returns the group of each tier, sorted by tier. Only Result.Groups may be applied.
func (m *Model) Groups() []Group {
	groups := make([]Group, len(m.tiers))
	for i, t := range m.tiers {
		groups[i] = t.group
		groups[i].Entries = m.entriesOf(t)
	}
	return groups
}

// entriesOf returns those of a tier that are in the model's view, less what is blocked.
func (m *Model) entriesOf(t *tier) []Entry {
	entries := t.group.Entries
	switch {
	case m.onlyWritten && !m.withExpired && t.group.Expired != nil:
		entries = slices.DeleteFunc(slices.Clone(t.written), func(e Entry) bool { return m.env.past(e.ExpiresAt) })
	case m.onlyWritten:
		entries = t.written
	case m.withExpired:
		entries = t.group.all()
	}
	if len(m.blocks) == 0 {
		return entries
	}
	var left []Entry
	for _, e := range entries {
		whole := e.Prefixes
		e.Prefixes = nil
		for _, p := range whole {
			e.Prefixes = append(e.Prefixes, m.blocks.Remainder(p)...)
		}
		if len(whole) == 0 || len(e.Prefixes) > 0 {
			left = append(left, e)
		}
	}
	return left
}

// Env returns what the policy was compiled in.
func (m *Model) Env() Env { return m.env }

// Networks returns the policy's, and then those that guardrails share with it.
func (m *Model) Networks() []v1alpha1.Network { return m.networks }

// Attachment has no targets if no tier has attachTo. Only Result.Attachment may be applied.
func (m *Model) Attachment() *Attachment { return m.attachment }

// A question is a Question with its names resolved.
type question struct {
	from, to *host
	spans    byFamily[[]traffic.ServiceRange]
	// asked are the families that count, and extra those that count only where
	// something passes: a flow may open a family that the policy does not have.
	asked, extra families
	notes        []string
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
	for _, h := range []*host{from, to} {
		if err != nil && h != nil && h.model != m {
			services, err = r.lookUpService(h.model.scope, given.Service)
		}
	}
	note("service", err)
	if errs != nil {
		return question{}, errs
	}

	from.model.avoidVirtualIPs(from)
	to.model.avoidVirtualIPs(to)
	q := question{from: from, to: to, spans: spansOf(services)}
	if from.model != to.model {
		q.notes = append(from.meet(to.model), to.meet(from.model)...)
	}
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
	a := Answer{Notes: q.notes, ClientPorts: clientPortsOf(q.from.tiers...)}
	if err := errors.Join(q.from.model.loadRules(q.from), q.to.model.loadRules(q.to)); err != nil {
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
		d := near.model.decide(near, s.Direction(), far, p)
		if near.model != m && d.Tier != "" {
			d.Tier = near.model.Ref(d.Tier).String()
		}
		return d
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
		entries := t.group.all()
		e := &entries[slices.IndexFunc(entries, func(e Entry) bool { return e.Name == match.Rule.ID })]
		out := Decision{Allowed: true, Tier: t.group.Tier, Flow: e.Flows[0], Reply: e.Reply, Entry: e, Rule: match.Rule.Meaning}
		if cl := t.side(d, p.Family()).firstMatch(m.allows, far, p); cl != nil {
			out.Flow, out.Reply = cl.flow.name, false
		}
		return out
	}
	if remote := p.Remote(d); m.blocks.Cut(netip.PrefixFrom(remote, remote.BitLen())) {
		return Decision{Tier: h.local, Block: m.blocks.Overlapping(traffic.AddressesOf(netip.PrefixFrom(remote, remote.BitLen())))[0].Name}
	}
	for _, match := range []func(*flow) bool{func(f *flow) bool { return f.deny }, func(f *flow) bool { return m.env.past(f.expires) }} {
		for _, t := range h.tiers {
			if cl := t.side(d, p.Family()).firstMatch(match, far, p); cl != nil {
				return Decision{Tier: t.group.Tier, Flow: cl.flow.name, Expired: cl.flow.expires}
			}
		}
	}
	return Decision{Tier: h.local}
}

func (m *Model) allows(f *flow) bool { return !f.deny && (m.withExpired || !m.env.past(f.expires)) }

// firstMatch returns the side's first clause of some sort that a packet matches.
func (s *side) firstMatch(wanted func(*flow) bool, far *host, p traffic.Packet) *clause {
	for i := range s.clauses {
		cl := &s.clauses[i]
		if wanted(cl.flow) && !cl.reply && traffic.Overlap(cl.spans, []traffic.ServiceRange{p.Service}) &&
			(cl.addresses.Contains(p.Remote(s.direction)) || slices.ContainsFunc(far.peers, cl.holds)) {
			return cl
		}
	}
	return nil
}
