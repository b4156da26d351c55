package diagram

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// maxClasses bounds the work, which is for each pair of them.
const maxClasses = 500

// OfCloud draws a project as it is. An arrow from addresses stands for all hosts that have them, so one between
// two boxes of ports shows only what a rule for a group lets through. With a focus, it has only the arrows
// of the ports that have those groups.
func OfCloud(title string, c *secgroup.Cloud, focus []string) (*Diagram, error) {
	s := survey{Diagram: &Diagram{title: textfmt.Printable(title), live: true}, cloud: c, network: reach.Narrowest(c), outside: map[string]int{}, links: map[route]*passage{}}
	for _, cl := range c.Classes() {
		if n := s.newNode(cl, focus); !n.host.Addresses.IsEmpty() {
			s.nodes = append(s.nodes, n)
		}
	}
	switch {
	case !slices.ContainsFunc(s.nodes, func(n *node) bool { return n.focused }) && len(focus) > 0:
		return nil, fmt.Errorf("no port has a group named %s", strings.Join(focus, " or "))
	case len(s.nodes) == 0:
		return nil, errors.New("the project has no port with an address, so there is nothing to draw")
	case len(s.nodes) > maxClasses && len(focus) == 0:
		return nil, fmt.Errorf("%w, with %d sets of groups on its ports", ErrTooLarge, len(s.nodes))
	}
	slices.SortStableFunc(s.nodes, func(a, b *node) int { return cmp.Compare(a.Name(), b.Name()) })
	for _, n := range s.nodes {
		if n.focused {
			s.drawAddresses(n)
		}
	}
	for _, n := range s.nodes {
		s.drawPeers(n)
	}
	if len(s.links) > maxArrows {
		return nil, fmt.Errorf("%w, with over %d arrows", ErrTooLarge, maxArrows)
	}
	for _, r := range slices.SortedFunc(maps.Keys(s.links), func(a, b route) int { return cmp.Or(a.from-b.from, a.to-b.to, cmp.Compare(a.kind, b.kind)) }) {
		p := s.links[r]
		s.arrows = append(s.arrows, arrow{from: r.from, to: r.to, kind: r.kind, services: wrap(spell(p.services), labelColumns), flows: distinct(p.groups)})
	}
	return s.Diagram, nil
}

// A survey is a cloud's diagram being made.
type survey struct {
	*Diagram

	cloud   *secgroup.Cloud
	network reach.Network
	nodes   []*node
	// outside has the box of each network.
	outside map[string]int
	links   map[route]*passage
}

type route struct {
	from, to int
	kind     kind
}

type passage struct {
	services reach.Services
	groups   []string
}

// A node is a class of ports, with what each of its sides allows.
type node struct {
	*secgroup.Class

	host    reach.Host
	in, out map[rule.Family]reach.Side
	// memberOf are its groups, as remotes.
	memberOf []rule.Remote
	focused  bool
	// box is -1 until it is drawn.
	box int
}

func (s *survey) newNode(cl *secgroup.Class, focus []string) *node {
	n := &node{Class: cl, host: reach.HostOfClass(cl), in: map[rule.Family]reach.Side{}, out: map[rule.Family]reach.Side{}, focused: len(focus) == 0, box: -1}
	for _, g := range cl.Groups {
		n.memberOf, n.focused = append(n.memberOf, rule.FromGroup(g.ID)), n.focused || slices.Contains(focus, g.Name) || slices.Contains(focus, g.ID)
	}
	for _, f := range n.families() {
		n.in[f], n.out[f] = s.network.List(n.host, rule.Ingress, f), s.network.List(n.host, rule.Egress, f)
	}
	return n
}

func (n *node) families() []rule.Family {
	return slices.DeleteFunc(rule.Families(), func(f rule.Family) bool { return n.host.Addresses.In(f).IsEmpty() })
}

func spell(services reach.Services) string {
	return textfmt.List(policy.NameSpans(services.Spans()), maxServices)
}

// boxOf draws a node if it is not drawn yet.
func (s *survey) boxOf(n *node) int {
	if n.box >= 0 {
		return n.box
	}
	const mostNames = 3
	var labels []string
	for _, p := range n.Ports {
		labels = append(labels, shorten(p.Label(), boxColumns-6))
	}
	// The groups that did not fit in the heading follow it.
	names := wrap(shorten(n.Name(), 4*boxColumns), boxColumns+10)
	b := box{tier: true, name: cmp.Or(strings.Join(names[:min(len(names), 1)], ""), " "), stateless: n.host.Stateless(), lines: names[min(len(names), 1):]}
	b.lines = append(b.lines, wrap(textfmt.Count(len(n.Ports), "port")+": "+textfmt.List(distinct(labels), mostNames), boxColumns)...)
	n.box, s.boxes = len(s.boxes), append(s.boxes, b)
	return n.box
}

func (s *survey) note(n *node, text string) {
	b := &s.boxes[s.boxOf(n)]
	b.lines = append(b.lines, wrap(text, boxColumns)...)
}

func (s *survey) boxOfNetwork(name string) int {
	if _, drawn := s.outside[name]; !drawn {
		lines := wrap(name, boxColumns)
		s.outside[name], s.boxes = len(s.boxes), append(s.boxes, box{name: lines[0], lines: lines[1:]})
	}
	return s.outside[name]
}

func (s *survey) link(r route, n *node, d rule.Direction, far traffic.Addresses, services reach.Services) {
	if s.links[r] == nil {
		s.links[r] = &passage{}
	}
	p := s.links[r]
	p.services = p.services.Union(services)
	for _, f := range n.families() {
		for m := range s.network.Matches(n.host, d, far, f, services) {
			p.groups = append(p.groups, textfmt.Printable(cmp.Or(m.Group.Name, m.Group.ID)))
		}
	}
}

// drawAddresses draws what a node allows the Internet, and other addresses beyond that.
func (s *survey) drawAddresses(n *node) {
	at, open, exposed := s.boxOf(n), true, map[rule.Family]reach.Services{}
	for _, f := range n.families() {
		if exposed[f] = s.network.OpenToInternet(n.host, f); !exposed[f].IsEmpty() {
			s.link(route{s.boxOfNetwork("Internet"), at, public}, n, rule.Ingress, traffic.Public, exposed[f])
			s.boxes[at].exposed = true
		}
		open = open && n.out[f].AtAll(traffic.Everywhere(f)).Equal(reach.ServicesOf(traffic.Any()))
	}
	if s.boxes[at].exposed {
		s.note(n, "open to the Internet")
	}
	if s.boxes[at].open = open; open {
		s.note(n, "open egress")
	}
	for _, f := range n.families() {
		s.drawSide(n, rule.Ingress, f, n.in[f], exposed[f])
		if !open {
			s.drawSide(n, rule.Egress, f, n.out[f], reach.Services{})
		}
	}
}

func (s *survey) drawSide(n *node, d rule.Direction, f rule.Family, side reach.Side, drawn reach.Services) {
	draw := func(name string, at traffic.Addresses, services reach.Services) {
		if services = services.Subtract(drawn); services.IsEmpty() {
			return
		}
		r := route{from: s.boxOfNetwork(name), to: n.box}
		if d == rule.Egress {
			r.from, r.to = r.to, r.from
		}
		s.link(r, n, d, at, services)
	}
	for span, at := range side.Addresses.All() {
		var prefixes []string
		for p := range at.Prefixes() {
			prefixes = append(prefixes, textfmt.Prefix(p))
		}
		if at.Equal(traffic.Everywhere(f)) {
			prefixes = []string{"anywhere"}
		}
		draw(textfmt.List(prefixes, maxAddresses), at, reach.ServicesOf(span))
	}
	for _, remote := range slices.SortedFunc(maps.Keys(side.Remotes), func(a, b rule.Remote) int { return cmp.Compare(a.String(), b.String()) }) {
		switch id, byGroup := remote.Group(); {
		case !byGroup:
			draw(remote.String(), s.network.Members[remote], side.For(remote))
		case s.cloud.Groups[id] == nil || s.cloud.Groups[id].ProjectID != s.cloud.ProjectID:
			draw("group "+cmp.Or(cmp.Or(s.cloud.Groups[id], &secgroup.Group{}).Name, id)+" of another project", traffic.Addresses{}, side.For(remote))
		}
	}
}

// passing returns what passes from one node to another because a rule of either names a group of the other.
func passing(from, to *node) (all reach.Services) {
	for _, f := range to.families() {
		byOut, byIn := from.out[f].For(to.memberOf...), to.in[f].For(from.memberOf...)
		if byOut.IsEmpty() && byIn.IsEmpty() || from.host.Addresses.In(f).IsEmpty() {
			continue
		}
		out, in := byOut.Union(from.out[f].AtAny(to.host.Addresses)), byIn.Union(to.in[f].AtAny(from.host.Addresses))
		all = all.Union(byOut.Union(byIn).Intersect(out).Intersect(in))
	}
	return all
}

// drawPeers draws what a node lets in from other nodes. What it lets in from all that share one of
// its groups is written in its box, since that would take an arrow for each pair.
func (s *survey) drawPeers(n *node) {
	from := map[*node]reach.Services{}
	for _, peer := range s.nodes {
		if n.focused || peer.focused {
			from[peer] = passing(peer, n)
		}
	}
	left := maps.Clone(from)
	for i := 0; n.focused && i < len(n.Groups); i++ {
		members := slices.DeleteFunc(slices.Clone(s.nodes), func(peer *node) bool { return !slices.Contains(peer.memberOf, n.memberOf[i]) })
		shared := from[n]
		for _, peer := range members {
			shared = shared.Intersect(from[peer])
		}
		if len(members) < 2 || shared.Intersect(left[n]).IsEmpty() {
			continue
		}
		s.note(n, fmt.Sprintf("from all in %s: %s", shorten(cmp.Or(n.Groups[i].Name, n.Groups[i].ID), boxColumns), spell(shared)))
		for _, peer := range members {
			left[peer] = left[peer].Subtract(shared)
		}
	}
	for _, peer := range s.nodes {
		switch {
		case left[peer].IsEmpty():
		case peer == n:
			s.note(n, "among them: "+spell(left[n]))
		default:
			s.link(route{from: s.boxOf(peer), to: s.boxOf(n)}, n, rule.Ingress, peer.host.Addresses, from[peer])
		}
	}
}
