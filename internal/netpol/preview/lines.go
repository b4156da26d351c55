package preview

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A place is a tier, some addresses of a tier, a peer, or addresses outside every tier.
type place struct {
	tier, peer string
	addresses  traffic.Addresses
	// whole are all the addresses of a tier, if it has just some.
	whole traffic.Addresses
	// ports are the ids of a tier's real ports that it stands for.
	ports []string
}

// A line is some connections in one family.
type line struct {
	from, to place
	family   rule.Family
	services reach.Services
	implied  bool
	// through are the groups that bring it about as ports get or lose them.
	through []string
}

func (l line) of(s reach.Services, implied bool) line {
	l.services, l.implied = s, implied
	return l
}

type lines []line

func (ls *lines) add(l line) {
	if !l.services.IsEmpty() {
		*ls = append(*ls, l)
	}
}

// joinPorts makes one line of those that differ only in the ports at one end.
func (ls *lines) joinPorts(end func(*line) *place) {
	var out lines
	index := map[string]int{}
	for _, l := range *ls {
		ports := end(&l).ports
		if ports == nil {
			out = append(out, l)
			continue
		}
		end(&l).ports = nil
		key := fmt.Sprintf("%q %q %q %q %s %v %t %q", l.from.key(), cidrs(l.from.addresses), l.to.key(), cidrs(l.to.addresses), l.family, l.services.Spans(), l.implied, l.through)
		if _, ok := index[key]; !ok {
			index[key], out = len(out), append(out, l)
		}
		joined := end(&out[index[key]])
		joined.ports = slices.Compact(sorted(slices.Concat(joined.ports, ports)))
	}
	*ls = out
}

// connections puts the lines into words, with as few as it can for both families.
func (ls *lines) connections(words *symbols) []Connection {
	type merged struct {
		Connection

		from, to place
	}
	ls.joinPorts(func(l *line) *place { return &l.to })
	ls.joinPorts(func(l *line) *place { return &l.from })
	var all []*merged
	byKey := map[string]*merged{}
	for _, l := range *ls {
		names := words.serviceWords(l.services, l.family)
		key := fmt.Sprintf("%q %q %q %t %q", l.from.key(), l.to.key(), names, l.implied, l.through)
		m := byKey[key]
		if m == nil {
			m = &merged{Connection{Services: names, Implied: l.implied, Through: l.through, Spans: map[rule.Family][]traffic.ServiceRange{}}, l.from, l.to}
			byKey[key], all = m, append(all, m)
		}
		m.from.addresses, m.to.addresses = m.from.addresses.Union(l.from.addresses), m.to.addresses.Union(l.to.addresses)
		m.Families, m.Ports = distinct(append(m.Families, l.family)), distinct(append(m.Ports, (&symbols{}).serviceWords(l.services, l.family)...))
		m.Spans[l.family] = l.services.Spans()
	}
	out := make([]Connection, len(all))
	ends := spelt{}
	for i, m := range all {
		from, to := ends.of(words, m.from, m.Families), ends.of(words, m.to, m.Families)
		m.From, m.To = from.End, to.End
		if len(m.Families) == 1 && from.wide && to.wide && words.usesOtherThan(m.Families[0]) {
			m.Only = m.Families[0]
		}
		out[i] = m.Connection
	}
	slices.SortFunc(out, compareConnections)
	return out
}

// key is the same for places whose lines may be merged.
func (p place) key() []string {
	if p.tier != "" {
		return append([]string{p.tier, strings.Join(p.ports, " ")}, cidrs(p.addresses)...)
	}
	return []string{"", p.peer}
}

func distinct[T comparable](list []T) []T {
	var out []T
	for _, item := range list {
		if !slices.Contains(out, item) {
			out = append(out, item)
		}
	}
	return out
}

func cidrs(a traffic.Addresses) []string {
	var out []string
	for p := range a.Prefixes() {
		out = append(out, p.String())
	}
	return out
}

// spelt has ends that are in words already, as the same addresses often face many tiers.
type spelt map[netip.Addr][]spelling

type spelling struct {
	End

	wide      bool
	addresses traffic.Addresses
	in        []rule.Family
}

func (s spelt) of(words *symbols, p place, in []rule.Family) spelling {
	fresh := func() spelling {
		e, wide := words.end(p, in)
		return spelling{e, wide, p.addresses, in}
	}
	if p.tier != "" || p.peer != "" || p.ports != nil || p.addresses.IsEmpty() {
		return fresh()
	}
	first := p.addresses.First()
	i := slices.IndexFunc(s[first], func(known spelling) bool { return known.addresses.Equal(p.addresses) && slices.Equal(known.in, in) })
	if i < 0 {
		i, s[first] = len(s[first]), append(s[first], fresh())
	}
	return s[first][i]
}

// end puts a place into words, and reports whether those could be read as meaning
// another family too.
func (v *symbols) end(p place, in []rule.Family) (End, bool) {
	e := End{Text: p.tier + p.peer, Tier: p.tier, CIDRs: cidrs(p.addresses)}
	switch all := v.portCounts[p.tier]; {
	case len(p.ports) == all:
	case len(p.ports) == 1:
		e.Text, e.PortIDs = fmt.Sprintf("%s (port %s)", p.tier, p.ports[0]), p.ports
	default:
		e.Text, e.PortIDs = fmt.Sprintf("%s (%d of %d ports, such as %s)", p.tier, len(p.ports), all, p.ports[0]), p.ports
	}
	switch {
	case p.addresses.IsEmpty():
		return e, true
	case p.tier != "":
		e.Text += v.partWords(p.addresses, p.whole)
		return e, false
	}
	var wide bool
	e.Text, wide = v.addressWords(p.addresses, in)
	return e, wide
}

func compareConnections(a, b Connection) int {
	rank := func(c Connection) int {
		if c.Implied {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(a.From.Text, b.From.Text), cmp.Compare(a.To.Text, b.To.Text),
		slices.Compare(a.Services, b.Services), slices.Compare(a.Families, b.Families), slices.Compare(a.Through, b.Through))
}
