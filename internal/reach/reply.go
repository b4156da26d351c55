package reach

import (
	"fmt"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// clientPorts are those that Linux connects from.
var clientPorts = rule.PortRange{First: 32768, Last: 60999}

// replies returns what each stateless end does with the replies to connections that pass.
func (q *inquiry) replies(from, to Endpoint, span traffic.Span) []Step {
	var steps []Step
	for _, reply := range replySpans(span, rule.FamilyOf(from.Prefix)) {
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

// reply allows only if every reply passes.
func (q *inquiry) reply(stage Stage, e, peer Endpoint, span traffic.Span) Step {
	sender, receiver, f := q.host(e, peer), traffic.Host{Addresses: traffic.AddressesOf(peer.Prefix)}, rule.FamilyOf(e.Prefix)
	if stage == ReplyIngress {
		sender, receiver = receiver, sender
	}
	p, fails := traffic.Probe(sender, receiver, f, span)
	if fails != nil {
		p = fails
	}
	s := q.decide(stage, e, *p)
	s.Reason += fmt.Sprintf("; stateless, so a reply such as %s needs a rule", example(*p, "", ""))
	if !s.Allowed && span.IsPorts() {
		service, _ := span.Service()
		service.Ports = rule.UnprivilegedPorts()
		if some, _ := traffic.Probe(sender, receiver, f, service.Span()); some != nil {
			q.doubt("Some replies do pass, such as %s: it depends on the client's port, which was taken to be any of %s.", example(*some, "", ""), clientPorts)
		}
	}
	return s
}

// replySpans returns the services of replies. Of "any" it takes TCP, UDP and ping.
func replySpans(span traffic.Span, f rule.Family) []traffic.Span {
	icmp, request, reply := rule.ICMPv4, uint8(8), uint8(0)
	if f == rule.IPv6 {
		icmp, request, reply = rule.ICMPv6, 128, 129
	}
	var out []traffic.Span
	if span.Overlaps(traffic.Service{Protocol: icmp, ICMP: rule.ICMPType(request)}.Span()) {
		out = append(out, traffic.Service{Protocol: icmp, ICMP: rule.ICMPTypeCode(reply, 0)}.Span())
	}
	switch s, _ := span.Service(); {
	case s.Protocol == rule.AnyProtocol:
		out = append(out, traffic.Service{Protocol: rule.TCP, Ports: clientPorts}.Span(), traffic.Service{Protocol: rule.UDP, Ports: clientPorts}.Span())
	case s.Protocol.HasPorts():
		out = append(out, traffic.Service{Protocol: s.Protocol, Ports: clientPorts}.Span())
	case !s.Protocol.IsICMP():
		out = append(out, span)
	}
	return out
}
