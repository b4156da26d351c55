// Package replay holds logged connections against a policy, as it would be on a project's ports. It does no I/O.
package replay

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Connection is all that one client opened to one service of a server.
type Connection struct {
	traffic.Packet

	// FromPort and ToPort are nil for an end outside the project.
	FromPort, ToPort *secgroup.Port
	// Count is the number of the client's ports.
	Count int
	// Guessed is set if no packet told which end is the client.
	Guessed bool
}

// A Fate is what a policy makes of a connection that was accepted. A later one is worse.
type Fate int

// The fates.
const (
	Passes Fate = iota
	// Carried passes only through a group that the policy lets stay on the port.
	Carried
	// Unknown passes if the far end is in a network whose members cannot be seen.
	Unknown
	Dropped
)

// A Side is what one end does with a connection.
type Side struct {
	Fate Fate
	// Tiers are those of its port, the one with the fewest ports first.
	Tiers []string
	policy.Match
	// Reason is set unless it Passes.
	Reason string
}

// A Verdict is what becomes of a connection at both ends.
type Verdict struct {
	Connection

	Egress, Ingress Side
}

// Worse returns the side that decides.
func (v Verdict) Worse() Side {
	if v.Egress.Fate > v.Ingress.Fate {
		return v.Egress
	}
	return v.Ingress
}

// Judge holds connections against a policy. now is the cloud that they were placed in.
func Judge(now *secgroup.Cloud, future preview.Future, m *policy.Model, connections []Connection) []Verdict {
	j := judge{Future: future, now: now, model: m, blocks: m.Env().Blocks(), before: reach.Narrowest(now), after: reach.Narrowest(future.Cloud), hosts: map[string]*host{}}
	sizes := map[string]int{}
	for _, p := range future.Ports {
		for id := range p.Groups {
			sizes[future.Tiers[id]]++
		}
	}
	for i, p := range future.Ports {
		h := j.newHost(now.Ports[i], p)
		slices.SortFunc(h.tiers, func(a, b string) int { return cmp.Or(sizes[a]-sizes[b], cmp.Compare(a, b)) })
		j.hosts[p.ID] = h
	}
	verdicts := make([]Verdict, len(connections))
	for i, c := range connections {
		from, to := j.hostOf(c.FromPort), j.hostOf(c.ToPort)
		verdicts[i] = Verdict{c, j.side(from, rule.Egress, to, c.Packet), j.side(to, rule.Ingress, from, c.Packet)}
	}
	return verdicts
}

type judge struct {
	preview.Future

	now           *secgroup.Cloud
	model         *policy.Model
	blocks        guardrail.Blocks
	before, after reach.Network
	hosts         map[string]*host
}

// A host is a port with its groups before the policy, and after it: its tiers', and the others.
type host struct {
	port             *secgroup.Port
	tiers            []string
	old, own, others reach.Host
}

func (j judge) newHost(was, is secgroup.Port) *host {
	h := &host{port: &is, old: reach.HostOf(j.now, was), own: reach.Host{Filtered: true}, others: reach.Host{Filtered: true}}
	for _, g := range j.GroupsOf(is) {
		if tier := j.Tiers[g.ID]; tier != "" {
			h.tiers, h.own.Groups = append(h.tiers, tier), append(h.own.Groups, g)
		} else {
			h.others.Groups = append(h.others.Groups, g)
		}
	}
	return h
}

func (j judge) hostOf(p *secgroup.Port) *host {
	if p == nil {
		return &host{}
	}
	return j.hosts[p.ID]
}

func (j judge) side(h *host, d rule.Direction, far *host, p traffic.Packet) Side {
	s := Side{Tiers: h.tiers}
	if !h.old.Filtered {
		return s
	}
	if h.tiers == nil { // Its rules may name a group that the far end loses.
		was, passed := j.before.Admits(h.old, d, reach.Host{}, p)
		if _, passes := j.after.Admits(h.others, d, reach.Host{}, p); passed && !passes {
			s.Fate, s.Reason = Dropped, fmt.Sprintf("%s is in no tier, and its %s by rule %s of group %s ends", h.port.Label(), d, was.Rule.ID, was.Group)
		}
		return s
	}
	s.Match = j.model.Match(h.tiers, d, far.tiers, p)
	if _, ok := j.after.Admits(h.own, d, reach.Host{}, p); ok {
		remote := p.Remote(d)
		if h.own.Stateless() && !j.after.Unanswered(h.own, d, reach.Host{Addresses: traffic.AddressesOf(netip.PrefixFrom(remote, remote.BitLen()))}, p.Family(), p.Service, traffic.LinuxPorts()).IsEmpty() {
			s.Fate, s.Reason = Dropped, fmt.Sprintf("tier %s is stateless, and stops the replies", strings.Join(h.tiers, "+"))
		}
		return s
	}
	if remote := p.Remote(d); j.blocks.Cut(netip.PrefixFrom(remote, remote.BitLen())) {
		s.Match = policy.Match{Deny: true}
	}
	s.Fate, s.Reason = whyNot(s, d, far)
	return j.withOthers(s, h, d, p)
}

func whyNot(s Side, d rule.Direction, far *host) (Fate, string) {
	where := fmt.Sprintf("%s of tier %s", d, strings.Join(s.Tiers, "+"))
	switch {
	case s.Deny && s.Flow == "":
		return Dropped, where + ": the guardrails block the address"
	case s.Deny:
		return Dropped, fmt.Sprintf("%s: flow %s denies it", where, s.Flow)
	case s.ByName || s.Network != "" && far.port == nil:
		return Unknown, fmt.Sprintf("%s: flow %s allows it only if the address is in network %s", where, s.Flow, s.Network)
	case s.Flow != "" && s.Network == "":
		return Dropped, fmt.Sprintf("%s: flow %s matches only fixed addresses, so list this one in the tier's virtualIPs", where, s.Flow)
	}
	return Dropped, where + ": no flow allows it"
}

// withOthers looks at the groups that stay on the port. The policy is not Ready until one that it does not accept is gone.
func (j judge) withOthers(s Side, h *host, d rule.Direction, p traffic.Packet) Side {
	reason := s.Reason
	for _, g := range h.others.Groups {
		switch _, ok := j.after.Admits(reach.Host{Filtered: true, Groups: []*secgroup.Group{g}}, d, reach.Host{}, p); {
		case ok && j.Accepted.Has(g.ID):
			s.Fate, s.Reason = Carried, fmt.Sprintf("%s, and group %s does", reason, cmp.Or(g.Name, g.ID))
			return s
		case ok:
			s.Reason = fmt.Sprintf("%s, once group %s is off the port", reason, cmp.Or(g.Name, g.ID))
		}
	}
	return s
}
