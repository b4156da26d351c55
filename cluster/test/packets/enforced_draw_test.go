//go:build e2e

package packets

import (
	"cmp"
	"fmt"
	"net/netip"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

// draw gives a spec the site's tiers, and a random stance on each connection.
func (x *mix) draw(spec *v1alpha1.PolicySpec) {
	stranger := x.residents[len(x.residents)-1]
	spec.Tests = []v1alpha1.Test{{From: v1alpha1.Host(stranger.endpoint()), To: "db", Service: v1alpha1.ServiceReference(fmt.Sprint("tcp/", markerPort)), Expect: v1alpha1.ActionDeny}}
	for _, from := range x.residents {
		if from.tiers != "" {
			spec.Tiers = append(spec.Tiers, v1alpha1.Tier{
				Name: v1alpha1.Name(from.tiers), Essentials: []v1alpha1.Essential{},
				Subnets:  []v1alpha1.CIDR{v1alpha1.CIDR(netip.PrefixFrom(from.Address(false), 24).Masked().String())},
				AttachTo: &neutron.PortSelector{PortTags: []neutron.Tag{neutron.Tag("shop-" + from.tiers)}},
			})
		}
		for _, to := range x.residents {
			if from == to || from.tiers+to.tiers == "" {
				continue
			}
			for _, service := range x.services[1:] {
				c := cell{from: from, to: to, service: service}
				s := x.drawStance(spec, c, from != stranger && to != stranger)
				x.cells[s] = append(x.cells[s], c)
			}
		}
	}
}

func (x *mix) drawStance(spec *v1alpha1.PolicySpec, c cell, mayAllow bool) stance {
	from, to, service := c.from.endpoint(), c.to.endpoint(), v1alpha1.ServiceReference(c.service.String())
	flow := v1alpha1.Flow{
		Name: v1alpha1.Name(fmt.Sprint("flow-", len(spec.Flows))),
		From: commaList[v1alpha1.Endpoint](from), To: commaList[v1alpha1.Endpoint](to), Services: []v1alpha1.ServiceReference{service},
	}
	switch n := x.random.IntN(8); {
	case n < 2 && mayAllow:
		spec.Flows = append(spec.Flows, flow)
		return allowed
	case n < 4:
		spec.Tests = append(spec.Tests, v1alpha1.Test{From: v1alpha1.Host(from), To: v1alpha1.Host(to), Service: service, Expect: v1alpha1.ActionDeny})
		return forbidden
	case n < 6:
		flow.Action = v1alpha1.ActionDeny
		spec.Flows = append(spec.Flows, flow)
		return forbidden
	}
	return unmentioned
}

// endpoint is the host's tier, or else its address.
func (r *resident) endpoint() string { return cmp.Or(r.tiers, r.Address(false).String()) }

// open gives the ends of a random connection new groups that let it through, and
// describes them.
func (x *mix) open(name string) string {
	x.Helper()
	among := x.cells[stance(x.random.IntN(int(stances)))]
	c := among[x.random.IntN(len(among))]
	text := c.String()
	for _, end := range []struct {
		direction  string
		host, peer *resident
	}{{"egress", c.from, c.to}, {"ingress", c.to, c.from}} {
		// One open end alone breaks a strict policy, but no packet would show it.
		if end.host.tiers == "" || !x.strict && x.random.IntN(5) == 0 {
			continue
		}
		r, remote := opening(end.direction, int(c.service.Port)), "anywhere"
		switch n := x.random.IntN(5); {
		case n < 2 && end.peer.tiers != "":
			r.RemoteGroupID, remote = new(x.own[end.peer.tiers]), "group"
		case n < 4:
			r.RemoteIPPrefix, remote = new(end.peer.Address(false).String()+"/32"), "address"
		}
		x.foreign[end.host] = append(x.foreign[end.host], x.foreignGroup(name+"-"+end.direction, r))
		text = fmt.Sprintf("%s, %s by %s", text, end.direction, remote)
	}
	return text
}

func opening(direction string, port int) raw.Rule {
	return raw.Rule{Direction: direction, Protocol: new("tcp"), PortMin: &port, PortMax: &port}
}

// foreignGroup creates a group that has just one rule.
func (x *mix) foreignGroup(name string, r raw.Rule) string {
	x.Helper()
	g, err := x.Project.CreateEmptyGroup(x.Context(), raw.Group{Name: name})
	x.Must(err)
	r.GroupID = g.ID
	_, err = x.Project.CreateRule(x.Context(), r)
	x.Must(err)
	return g.ID
}
