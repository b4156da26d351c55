package explain

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Cloud has the ports asked about, their groups, and all that those groups' remotes hold.
type Cloud struct {
	secgroup.Cloud

	// Names are those of the remote groups and address groups.
	Names map[rule.Remote]string
	// Incomplete are the remotes of which the login may not see all.
	Incomplete sets.Set[rule.Remote]
}

// An Endpoint is one address of a port, or with no port some addresses outside.
type Endpoint struct {
	Port   *secgroup.Port
	Prefix netip.Prefix
}

func (e Endpoint) String() string {
	if e.Port == nil {
		return textfmt.Prefix(e.Prefix)
	}
	return fmt.Sprintf("%s (%s)", cmp.Or(e.Port.Name, e.Port.ID), textfmt.Prefix(e.Prefix))
}

// An inquiry is an answer being made.
type inquiry struct {
	Answer

	cloud *Cloud
	// network gives the verdicts, and lenient tells where a backend may let more through.
	network, lenient reach.Network
}

// InCloud answers for every pair of endpoints of one family.
func InCloud(cloud *Cloud, from, to []Endpoint, service Service) (Answer, error) {
	q := inquiry{cloud: cloud, network: reach.Narrowest(&cloud.Cloud), lenient: reach.Widest(&cloud.Cloud)}
	looped := false
	for _, a := range from {
		for _, b := range to {
			f := rule.FamilyOf(a.Prefix)
			switch {
			case f != rule.FamilyOf(b.Prefix):
			case a.Port == nil && b.Port == nil:
				return Answer{}, errors.New("neither end is a port that this login can see, so no security group has a say: name a port or a server at one end")
			case a.Port != nil && b.Port != nil && a.Port.ID == b.Port.ID:
				looped = true
			default:
				for _, span := range service[f] {
					q.ask(a, b, span)
				}
			}
		}
	}
	switch {
	case q.Cases == nil && looped:
		return Answer{}, errors.New("both ends are one port, and no security group sees that traffic")
	case q.Cases == nil:
		return Answer{}, errors.New("the two ends and the service share no IP family")
	}
	return q.Answer, nil
}

// ask adds a case that passes and one that fails, where there are such.
func (q *inquiry) ask(from, to Endpoint, span traffic.ServiceRange) {
	asked := reach.Question{From: q.host(from), To: q.host(to), Family: rule.FamilyOf(from.Prefix), Service: span, ClientPorts: traffic.LinuxPorts()}
	cases, _ := reach.Query(q.network, asked, func(s reach.Stage, p traffic.Packet) Step { // No work is refused.
		near, _ := reach.Ends(s, from, to)
		return q.decide(near, s.Direction(), p)
	})
	stateful := func(h reach.Host) bool { return h.Filtered && !h.Stateless() }
	for _, k := range cases {
		if k.Allowed && (stateful(asked.From) || stateful(asked.To)) {
			q.doubtUnasked(span)
		}
		for _, r := range k.Replies {
			if q.doubtClientPorts(asked, r); !r.Allowed {
				q.doubt("Neutron's Open vSwitch firewall takes a stateless group for a stateful one, and lets the replies pass.")
			}
		}
		q.Cases = append(q.Cases, newCase(k, from.String(), to.String(), func(s Step) Step { return s }))
	}
}

// host stops everything at a port that is down.
func (q *inquiry) host(e Endpoint) reach.Host {
	if e.Port == nil || e.Port.Down {
		return reach.Host{Addresses: traffic.AddressesOf(e.Prefix), Filtered: e.Port != nil}
	}
	return reach.HostOf(&q.cloud.Cloud, *e.Port, e.Prefix)
}

// doubtClientPorts notes a stopped reply that would pass to some other port.
func (q *inquiry) doubtClientPorts(asked reach.Question, r reach.Reply[Step]) {
	service, _ := r.Service.Service()
	if r.Allowed || !r.Service.IsPorts() || service.Protocol.PortsIgnored() {
		return
	}
	service.Ports = rule.UnprivilegedPorts()
	if some, _ := q.network.ProbeAt(r.Stage, asked.From, asked.To, asked.Family, service.ServiceRange()); some != nil {
		q.doubt("Some replies do pass, such as %s: it depends on the client's port, which was taken to be any of %s.", example(*some, "", ""), asked.ClientPorts)
	}
}
