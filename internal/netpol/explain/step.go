package explain

import (
	"fmt"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// decide says what one end does with a packet.
func (q *inquiry) decide(e Endpoint, d rule.Direction, p traffic.Packet) Step {
	if e.Port == nil && !e.Prefix.IsSingleIP() {
		return Step{Allowed: true, Reason: "a range, taken to be outside: the groups of ports in it were not looked at"}
	}
	if e.Port == nil {
		return Step{Allowed: true, Reason: "not a port that this login can see, so taken to be outside"}
	}
	port := "port " + e.Port.ID
	switch {
	case e.Port.Down:
		return Step{Reason: port + ": its admin state is down"}
	case e.Port.Unfiltered() != "":
		return Step{Allowed: true, Reason: port + ": " + e.Port.Unfiltered()}
	}
	h := q.host(e)
	if m, ok := q.network.Admits(h, d, reach.Host{}, p); ok {
		return Step{
			Allowed: true, Reason: fmt.Sprintf("%s: group %s allows it", port, m.Group),
			Group: m.Group.Name, GroupID: m.Group.ID, RuleID: m.Rule.ID, Rule: q.ruleText(m.Rule.Meaning),
		}
	}
	q.doubtDenial(d, h.Groups, p)
	if len(h.Groups) == 0 {
		return Step{Reason: port + ": it has port security and no security group"}
	}
	names := make([]string, len(h.Groups))
	for i, g := range h.Groups {
		names[i] = g.String()
	}
	return Step{Reason: port + ": no rule allows it in " + strings.Join(names, ", ")}
}

// ruleText gives a rule's remote its name, if it has one.
func (q *inquiry) ruleText(r rule.Rule) string {
	remote := r.Spec().Remote
	if name := q.cloud.Names[remote]; name != "" {
		id, _ := remote.Group() // It is the id of an address group too.
		return strings.Replace(r.String(), id, name, 1)
	}
	return r.String()
}

// doubtDenial notes whatever may let a packet through that no rule is known to allow.
func (q *inquiry) doubtDenial(d rule.Direction, groups []*secgroup.Group, p traffic.Packet) {
	q.doubtUpkeep(p.Service)
	for _, g := range groups {
		if g.Hidden {
			q.doubt("This login cannot read group %s, whose rules may allow it.", g.ID)
		}
		for _, r := range g.Rules {
			s := r.Meaning.Spec()
			_, byAddressGroup := s.Remote.AddressGroup()
			prefix, _ := s.Remote.Prefix()
			switch incomplete := q.cloud.Incomplete.Has(s.Remote); {
			case !r.Meaning.IsValid():
				q.doubt("Rule %s of group %s cannot be read, and may allow it.", r.ID, g)
			case s.Direction != d || s.Family != p.Family():
			case s.Protocol == 0 && (byAddressGroup || incomplete || prefix.Contains(p.Remote(d)) || q.network.Members[s.Remote].Contains(p.Remote(d))):
				q.doubt("Rule %s of group %s has protocol 0, which some backends take for every protocol.", r.ID, g)
			case !traffic.SpanOf(r.Meaning).Contains(p.Service):
			case q.lenient.Members[s.Remote].Contains(p.Remote(d)):
				q.doubt("Rule %s of group %s holds %s only as an allowed address pair of its remote group. OVN does not count those, and other backends may.", r.ID, g, p.Remote(d))
			case incomplete:
				q.doubt("Rule %s of group %s allows it if %s is in %s, which this login cannot see in full.", r.ID, g, p.Remote(d), s.Remote)
			case byAddressGroup:
				q.doubt("Rule %s of group %s names an address group, and OVN before Neutron 24.2 or 25.2 then lets every address through.", r.ID, g)
			}
		}
	}
}
