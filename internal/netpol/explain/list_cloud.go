package explain

import (
	"cmp"
	"fmt"
	"iter"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// ListInCloud returns all that can reach some addresses of ports, or with Egress all that they can reach.
func ListInCloud(c *secgroup.Cloud, ends []Endpoint, d rule.Direction, service Service) (Listing, error) {
	l, classes := Listing{Direction: d, Peers: []Row{}}, c.Classes()
	s := cloudSurvey{cloud: c, network: reach.Narrowest(c), direction: d}
	for _, e := range ends {
		if e.Port == nil {
			return l, fmt.Errorf("%s is not a port that this login can see: name a port or a server, or give both --from and --to", e)
		}
		s.end, s.family, s.host = e, rule.FamilyOf(e.Prefix), reach.HostOf(c, *e.Port, e.Prefix)
		if s.asked = service[s.family]; e.Port.Down {
			l.Notes = append(l.Notes, fmt.Sprintf("Nothing passes at %s, since its admin state is down.", e))
			continue
		}
		if why := e.Port.Unfiltered(); why != "" {
			l.Notes = append(l.Notes, fmt.Sprintf("At %s, %s.", e, why))
		}
		l.Peers = append(l.Peers, s.outside()...)
		for _, cl := range classes {
			l.Peers = append(l.Peers, s.ports(cl)...)
		}
		l.Notes = append(l.Notes, s.doubts()...)
	}
	slices.Sort(l.Notes)
	l.Notes = slices.Compact(l.Notes)
	return l, nil
}

// A cloudSurvey is about one address of a port.
type cloudSurvey struct {
	cloud     *secgroup.Cloud
	network   reach.Network
	direction rule.Direction

	end    Endpoint
	host   reach.Host
	family rule.Family
	asked  []traffic.ServiceRange
}

func (s cloudSurvey) row(peer string, ports []secgroup.Port, at traffic.Addresses, spans []traffic.ServiceRange, status Status) Row {
	r := Row{Peer: peer, At: s.end.String(), Families: []rule.Family{s.family}, Status: status}
	for _, p := range ports {
		r.PortIDs = append(r.PortIDs, p.ID)
	}
	for _, span := range traffic.Merge(spans) {
		r.Services = append(r.Services, span.String())
	}
	for m := range s.network.Matches(s.host, s.direction, at, s.family, reach.ServicesOf(spans...)) {
		if name := cmp.Or(m.Group.Name, m.Group.ID); !slices.Contains(r.Groups, name) && (ports != nil || !m.ByGroup()) {
			r.Groups = append(r.Groups, name)
		}
	}
	return r
}

// outside has a row for each prefix and address group that the rules name, and for each group with members elsewhere.
func (s cloudSurvey) outside() []Row {
	side, names := s.network.List(s.host, s.direction, s.family), placesOf(&v1alpha1.PolicySpec{}, s.family)
	asked := traffic.Product(traffic.Everywhere(s.family), s.asked...)
	open := side.Addresses
	var rows []Row
	for remote, spans := range side.Remotes {
		id, byGroup := remote.Group()
		if !byGroup {
			open = open.Union(traffic.Product(s.network.Members[remote].In(s.family), traffic.Merge(spans)...))
		} else if spans = reach.ServicesOf(spans...).Intersect(reach.ServicesOf(s.asked...)).Spans(); len(spans) > 0 && (s.cloud.Shared.Has(id) || s.cloud.Groups[id] == nil) {
			g := cmp.Or(s.cloud.Groups[id], &secgroup.Group{ID: id})
			rows = append(rows, s.row(fmt.Sprintf("ports of other projects in group %s", g), nil, traffic.Addresses{}, spans, Passes))
		}
	}
	type key struct {
		peer   string
		status Status
	}
	spans, where := map[key][]traffic.ServiceRange{}, map[key]traffic.Addresses{}
	for span, at := range open.Intersect(asked).All() {
		muted := s.network.Unanswered(s.host, s.direction, reach.Host{Addresses: at}, s.family, span, traffic.LinuxPorts())
		for status, part := range map[Status]traffic.Addresses{Passes: at.Subtract(muted), OneWay: muted} {
			if !part.IsEmpty() {
				k := key{names.describe(part), status}
				spans[k], where[k] = append(spans[k], span), part
			}
		}
	}
	for k := range spans {
		rows = append(rows, s.row(k.peer, nil, where[k], spans[k], k.status))
	}
	slices.SortFunc(rows, compareRows)
	return rows
}

// ports has a row for the ports of a class with which the same passes both ends.
func (s cloudSurvey) ports(cl *secgroup.Class) []Row {
	type key struct {
		services string
		status   Status
	}
	type peers struct {
		ports []secgroup.Port
		at    []netip.Prefix
		spans []traffic.ServiceRange
	}
	var order []key
	found := map[key]*peers{}
	for _, p := range cl.Ports {
		at := slices.DeleteFunc(p.Fixed(), func(a netip.Prefix) bool { return rule.FamilyOf(a) != s.family || p.ID == s.end.Port.ID })
		far := reach.Host{Addresses: traffic.AddressesOf(at...), Filtered: !cl.Unfiltered, Groups: cl.Groups}
		for status, spans := range s.between(far) {
			k := key{fmt.Sprint(spans), status}
			if found[k] == nil {
				found[k], order = &peers{spans: spans}, append(order, k)
			}
			found[k].ports, found[k].at = append(found[k].ports, p), append(found[k].at, at...)
		}
	}
	var rows []Row
	for _, k := range order {
		some := found[k]
		peer := fmt.Sprintf("%s (%s)", textfmt.List(secgroup.Labels(some.ports), 3), cl.Name())
		rows = append(rows, s.row(peer, some.ports, traffic.AddressesOf(some.at...), some.spans, k.status))
	}
	return rows
}

// between yields what passes with one host, and then what passes only one way.
func (s cloudSurvey) between(far reach.Host) iter.Seq2[Status, []traffic.ServiceRange] {
	from, to := far, s.host
	if s.direction == rule.Egress {
		from, to = to, from
	}
	spans := map[Status][]traffic.ServiceRange{}
	for i := 0; !far.Addresses.IsEmpty() && i < len(s.asked); i++ {
		for _, span := range s.network.Passing(from, to, s.family, s.asked[i]) {
			status := Passes
			if !s.network.Unanswered(to, rule.Ingress, from, s.family, span, traffic.LinuxPorts()).IsEmpty() ||
				!s.network.Unanswered(from, rule.Egress, to, s.family, span, traffic.LinuxPorts()).IsEmpty() {
				status = OneWay
			}
			spans[status] = append(spans[status], span)
		}
	}
	return func(yield func(Status, []traffic.ServiceRange) bool) {
		for _, status := range []Status{Passes, OneWay} {
			if spans[status] != nil && !yield(status, spans[status]) {
				return
			}
		}
	}
}

// doubts names the rules that some backend takes for more than the rows say.
func (s cloudSurvey) doubts() (notes []string) {
	lenient := reach.Widest(s.cloud)
	for _, g := range s.host.Groups {
		for _, r := range g.Rules {
			spec := r.Meaning.Spec()
			if r.Meaning.IsValid() && (spec.Direction != s.direction || spec.Family != s.family) {
				continue
			}
			if !r.Meaning.IsValid() || lenient.Read(r.Meaning) != s.network.Read(r.Meaning) || !lenient.Members[spec.Remote].Equal(s.network.Members[spec.Remote]) {
				notes = append(notes, fmt.Sprintf("Some backends let more through by rule %s of group %s: netpol audit says why, or ask about one peer.", r.ID, g))
			}
		}
	}
	return notes
}
