package reach

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Stage is a point at which a connection can be stopped.
type Stage string

// The stages, in order. Only a stateless host looks at replies.
const (
	Egress       Stage = "egress"
	Ingress      Stage = "ingress"
	ReplyEgress  Stage = "reply egress"
	ReplyIngress Stage = "reply ingress"
)

// Direction returns that of the rules which decide at the stage.
func (s Stage) Direction() rule.Direction {
	if s == Egress || s == ReplyEgress {
		return rule.Egress
	}
	return rule.Ingress
}

// Ends returns the end of a connection that decides at a stage, and then the other.
func Ends[T any](s Stage, from, to T) (near, far T) {
	if s == Egress || s == ReplyIngress {
		return from, to
	}
	return to, from
}

// A Question asks about the connections from one host to another.
type Question struct {
	From, To Host
	Family   rule.Family
	Service  traffic.ServiceRange
	// ClientPorts are those that From connects from.
	ClientPorts rule.PortRange
	// Afford, if set, is told how many address ranges the next piece of work handles, and may refuse it.
	Afford func(ranges int) bool
}

// A Case is some connections with one verdict. D is the caller's account of what one
// end does with a packet.
type Case[D any] struct {
	Family  rule.Family
	Service traffic.ServiceRange
	// Allowed is the verdict on the packet that opens a connection.
	Allowed bool
	// Partly is true when the rest of Service, or of the hosts' addresses, has the other verdict.
	Partly bool
	// Passing are the services of a case that is Partly Allowed.
	Passing []traffic.ServiceRange

	// Example is the connection that Egress and Ingress speak of.
	Example         traffic.Packet
	Egress, Ingress D
	// Replies are set if the case is Allowed, and an end is stateless.
	Replies []Reply[D]
}

// A Reply is what a stateless end does with the replies of one protocol.
type Reply[D any] struct {
	Stage   Stage
	Service traffic.ServiceRange
	// Allowed is true only if every reply passes.
	Allowed bool
	// Partly is true when some are stopped, and those to other ports or addresses pass.
	Partly bool
	// Example is the reply that Decision speaks of.
	Example  traffic.Packet
	Decision D
}

// Unanswered returns a reply that is stopped, or nil.
func (c Case[D]) Unanswered() *Reply[D] {
	if i := slices.IndexFunc(c.Replies, func(r Reply[D]) bool { return !r.Allowed }); i >= 0 {
		return &c.Replies[i]
	}
	return nil
}

// Query returns a case that passes and then one that fails, where there are such. decide
// gives the account of each example. It reports false if some work was refused.
func Query[D any](n Network, q Question, decide func(Stage, traffic.Packet) D) ([]Case[D], bool) {
	if !q.affords(n, q.Service, Egress, Ingress) {
		return nil, false
	}
	var cases []Case[D]
	passes, fails := n.Probe(q.From, q.To, q.Family, q.Service)
	for _, p := range []*traffic.Packet{passes, fails} {
		if p != nil {
			cases = append(cases, Case[D]{
				Family: q.Family, Service: q.Service, Allowed: p == passes, Partly: passes != nil && fails != nil,
				Example: *p, Egress: decide(Egress, *p), Ingress: decide(Ingress, *p),
			})
		}
	}
	if passes == nil {
		return cases, true
	}
	// What does not pass needs no reply, so of a mixed span only the example's are judged.
	if fails != nil {
		cases[0].Passing = n.Passing(q.From, q.To, q.Family, q.Service)
		q.From, q.To, q.Service = q.From.at(passes.From), q.To.at(passes.To), passes.Service
	}
	var ok bool
	cases[0].Replies, ok = replies(n, q, decide)
	return cases, ok
}

func (h Host) at(a netip.Addr) Host {
	h.Addresses = traffic.AddressesOf(netip.PrefixFrom(a, a.BitLen()))
	return h
}

func (q Question) affords(n Network, span traffic.ServiceRange, stages ...Stage) bool {
	if q.Afford == nil {
		return true
	}
	ranges := 0
	for _, s := range stages {
		near, far := Ends(s, q.From, q.To)
		ranges += n.cost(near, s.Direction(), far, q.Family, span)
	}
	return q.Afford(ranges)
}

// neededReplies returns the replies to a span that a host's rules must allow.
func (h Host) neededReplies(span traffic.ServiceRange, f rule.Family, clientPorts rule.PortRange) []traffic.ServiceRange {
	if !h.Stateless() {
		return nil
	}
	return traffic.NeededReplies(span, f, clientPorts)
}

// replies judges those to every connection of a question, at each stateless end.
func replies[D any](n Network, q Question, decide func(Stage, traffic.Packet) D) ([]Reply[D], bool) {
	var out []Reply[D]
	for _, stage := range []Stage{ReplyEgress, ReplyIngress} {
		near, _ := Ends(stage, q.From, q.To)
		for _, span := range near.neededReplies(q.Service, q.Family, q.ClientPorts) {
			if !q.affords(n, span, stage) {
				return nil, false
			}
			passes, fails := n.ProbeAt(stage, q.From, q.To, q.Family, span)
			p := *cmp.Or(fails, passes)
			out = append(out, Reply[D]{
				Stage: stage, Service: span, Allowed: fails == nil, Partly: passes != nil && fails != nil, Example: p, Decision: decide(stage, p),
			})
		}
	}
	return out, true
}

// ProbeAt is Probe for the packets that meet one stage of the connections from one host to
// another, judged at that stage alone.
func (n Network) ProbeAt(s Stage, from, to Host, f rule.Family, span traffic.ServiceRange) (passes, fails *traffic.Packet) {
	near, far := Ends(s, from, to)
	if far.Filtered = false; s.Direction() == rule.Ingress {
		return n.Probe(far, near, f, span)
	}
	return n.Probe(near, far, f, span)
}

// Unanswered returns the peer's addresses at which a host stops some reply to the
// connections of a span, which come in to it or go out of it.
func (n Network) Unanswered(h Host, d rule.Direction, peer Host, f rule.Family, span traffic.ServiceRange, clientPorts rule.PortRange) traffic.Addresses {
	var stopped traffic.Addresses
	for _, reply := range h.neededReplies(span, f, clientPorts) {
		stopped = stopped.Union(traffic.Product(peer.Addresses.In(f), reply).Subtract(n.Allows(h, d.Opposite(), peer, f, reply)).Addresses())
	}
	return stopped
}
