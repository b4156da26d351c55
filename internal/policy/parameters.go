package policy

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// Parameters returns the group as a SecurityGroup's forProvider. objectName
// gives the name of another tier's SecurityGroup.
func (g Group) Parameters(objectName func(tier string) string) neutron.SecurityGroupParameters {
	p := neutron.SecurityGroupParameters{
		Name:           g.Name,
		Description:    g.Description,
		Tags:           g.Tags,
		Stateful:       new(!g.Stateless),
		Import:         g.Import,
		UnmanagedRules: g.UnmanagedRules,
		UpdateStrategy: g.UpdateStrategy,
		ExportTo:       g.ExportTo,
		Rules:          slices.Grow([]neutron.NamedRule(nil), len(g.Entries)),
	}
	if g.KeepsName {
		p.Name = ""
	}
	for _, e := range g.all() {
		r := e.apiRule()
		switch {
		case e.Peer.Remote != nil:
			r.Remote = *e.Peer.Remote
		case e.Peer.Name == "":
			for _, prefix := range e.Prefixes {
				r.Remote.CIDRs = append(r.Remote.CIDRs, neutron.CIDR(prefix.String()))
			}
		case e.Peer.Name == g.Tier:
			r.Remote.Self = new(true)
		default:
			r.Remote.GroupRef = &neutron.Reference{Name: objectName(e.Peer.Name)}
		}
		p.Rules = append(p.Rules, neutron.NamedRule{Name: e.Name, Rule: r})
	}
	return p
}

// LogParameters returns the group's log as a SecurityGroupLog's forProvider.
func (g Group) LogParameters(objectName func(tier string) string) neutron.SecurityGroupLogParameters {
	return neutron.SecurityGroupLogParameters{Name: g.Name, SecurityGroupRef: &neutron.Reference{Name: objectName(g.Tier)}, Event: g.Logging}
}

// apiRule returns all of the entry but its remote.
func (e Entry) apiRule() neutron.Rule {
	r := neutron.Rule{
		Description: e.Description(),
		Direction:   neutron.Direction(e.Direction),
		Ethertype:   neutron.Ethertype(e.Family),
		Protocol:    intstr.Parse(e.Protocol.String()),
		ExpiresAt:   apiTime(e.ExpiresAt),
	}
	for _, ports := range e.Ports {
		r.Ports = append(r.Ports, intstr.Parse(ports.String()))
	}
	if e.ICMP != (rule.ICMP{}) {
		r.ICMP = &neutron.ICMP{Type: octet(e.ICMP.Type()), Code: octet(e.ICMP.Code())}
	}
	return r
}

func octet(n *int) *int32 {
	if n == nil {
		return nil
	}
	return new(int32(*n)) //nolint:gosec // An ICMP type or code is below 256.
}

// apiTime returns nil for the zero value. It is local, as a time that is read from JSON is, so that they compare equal.
func apiTime(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return &metav1.Time{Time: t.Local()}
}
