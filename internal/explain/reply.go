package explain

import (
	"fmt"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// replies returns what each stateless end does with the replies to connections that pass.
func (q *inquiry) replies(from, to Endpoint, span traffic.Span) []Step {
	var steps []Step
	for _, reply := range traffic.NeededReplies(span, rule.FamilyOf(from.Prefix), traffic.LinuxPorts()) {
		if to.stateless() {
			steps = append(steps, q.reply(ReplyEgress, to, from, reply))
		}
		if from.stateless() {
			steps = append(steps, q.reply(ReplyIngress, from, to, reply))
		}
	}
	return steps
}

func (e Endpoint) stateless() bool {
	return e.Port != nil && e.Port.Unfiltered == "" && slices.ContainsFunc(e.Port.Groups, func(g Group) bool { return g.Stateless })
}

func (e Endpoint) stateful() bool {
	return e.Port != nil && e.Port.Unfiltered == "" && !e.stateless()
}

// reply allows only if every reply passes.
func (q *inquiry) reply(stage Stage, e, peer Endpoint, span traffic.Span) Step {
	sender, receiver := traffic.OneSide(q.host(e, peer), stage.direction(), traffic.Host{Addresses: traffic.AddressesOf(peer.Prefix)})
	f := rule.FamilyOf(e.Prefix)
	p, fails := traffic.Probe(sender, receiver, f, span)
	if fails != nil {
		p = fails
	}
	s := q.decide(stage, e, *p)
	s.Reason += needsRule(example(*p, "", ""))
	if service, _ := span.Service(); !s.Allowed && span.IsPorts() && !service.Protocol.PortsIgnored() {
		service.Ports = rule.UnprivilegedPorts()
		if some, _ := traffic.Probe(sender, receiver, f, service.Span()); some != nil {
			q.doubt("Some replies do pass, such as %s: it depends on the client's port, which was taken to be any of %s.", example(*some, "", ""), traffic.LinuxPorts())
		}
	}
	return s
}

func needsRule(reply string) string {
	return fmt.Sprintf("; stateless, so a reply such as %s needs a rule", reply)
}
