package explain

import (
	"fmt"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

func (s Stage) direction() rule.Direction {
	if s == Egress || s == ReplyEgress {
		return rule.Egress
	}
	return rule.Ingress
}

// decide says what one end does with a packet.
func (q *inquiry) decide(stage Stage, e Endpoint, p traffic.Packet) Step {
	if e.Port == nil && !e.Prefix.IsSingleIP() {
		return Step{Stage: stage, Allowed: true, Reason: "a range, taken to be outside: the groups of ports in it were not looked at"}
	}
	if e.Port == nil {
		return Step{Stage: stage, Allowed: true, Reason: "not a port that this login can see, so taken to be outside"}
	}
	port := "port " + e.Port.ID
	switch {
	case e.Port.Down:
		return Step{Stage: stage, Reason: port + ": its admin state is down"}
	case e.Port.Unfiltered != "":
		return Step{Stage: stage, Allowed: true, Reason: port + ": " + e.Port.Unfiltered}
	}
	if s, ok := q.admit(stage, e.Port, p); ok {
		return s
	}
	q.doubtDenial(stage.direction(), e.Port, p)
	if len(e.Port.Groups) == 0 {
		return Step{Stage: stage, Reason: port + ": it has port security and no security group"}
	}
	names := make([]string, len(e.Port.Groups))
	for i, g := range e.Port.Groups {
		names[i] = g.String()
	}
	return Step{Stage: stage, Reason: port + ": no rule allows it in " + strings.Join(names, ", ")}
}

// admit finds a rule that lets a packet through.
func (q *inquiry) admit(stage Stage, port *Port, p traffic.Packet) (Step, bool) {
	far := p.Remote(stage.direction())
	for _, g := range port.Groups {
		for _, r := range g.Rules {
			s := r.Meaning.Spec()
			if !certain(r.Meaning) || s.Direction != stage.direction() || !traffic.SpanOf(r.Meaning).Contains(p.Service) || !q.holds(s).Contains(far) {
				continue
			}
			step := Step{
				Stage: stage, Allowed: true, Reason: fmt.Sprintf("port %s: group %s allows it", port.ID, g),
				Group: g.Name, GroupID: g.ID, RuleID: r.ID, Rule: r.Meaning.String(),
			}
			if name := q.remotes[RemoteID(s.Remote)].Name; name != "" {
				step.Rule = strings.Replace(step.Rule, RemoteID(s.Remote), name, 1)
			}
			return step, true
		}
	}
	return Step{}, false
}

// doubtDenial notes whatever may let a packet through that no rule is known to allow.
func (q *inquiry) doubtDenial(d rule.Direction, port *Port, p traffic.Packet) {
	q.doubtUpkeep(p.Service)
	for _, g := range port.Groups {
		if g.Hidden {
			q.doubt("This login cannot read group %s, whose rules may allow it.", g.ID)
		}
		for _, r := range g.Rules {
			s := r.Meaning.Spec()
			_, byAddressGroup := s.Remote.AddressGroup()
			switch id := RemoteID(s.Remote); {
			case !r.Meaning.IsValid():
				q.doubt("Rule %s of group %s cannot be read, and may allow it.", r.ID, g)
			case s.Direction != d || s.Family != p.Family():
			case s.Protocol == 0 && (byAddressGroup || q.remotes[id].Incomplete || q.holds(s).Contains(p.Remote(d))):
				q.doubt("Rule %s of group %s has protocol 0, which some backends take for every protocol.", r.ID, g)
			case !traffic.SpanOf(r.Meaning).Contains(p.Service):
			case q.remotes[id].Pairs.Contains(p.Remote(d)):
				q.doubt("Rule %s of group %s holds %s only as an allowed address pair of its remote group. OVN does not count those, and other backends may.", r.ID, g, p.Remote(d))
			case q.remotes[id].Incomplete:
				q.doubt("Rule %s of group %s allows it if %s is in %s, which this login cannot see in full.", r.ID, g, p.Remote(d), s.Remote)
			case byAddressGroup:
				q.doubt("Rule %s of group %s names an address group, and OVN before Neutron 26 then lets every address through.", r.ID, g)
			}
		}
	}
}
