package rule

import (
	"cmp"
	"errors"
	"math"
	"strings"
)

// Fields is a rule as Neutron's API spells it. Numbers are pointers because 0
// is an ICMP type and code, and differs from leaving them out.
type Fields struct {
	Direction            string `json:"direction"`
	Ethertype            string `json:"ethertype"`
	Protocol             string `json:"protocol,omitempty"`
	PortRangeMin         *int   `json:"port_range_min,omitempty"`
	PortRangeMax         *int   `json:"port_range_max,omitempty"`
	RemoteIPPrefix       string `json:"remote_ip_prefix,omitempty"`
	RemoteGroupID        string `json:"remote_group_id,omitempty"`
	RemoteAddressGroupID string `json:"remote_address_group_id,omitempty"`
}

// Fields returns the spelling of the rule that is sent to Neutron.
func (r Rule) Fields() Fields {
	s := r.s
	f := Fields{
		Direction: string(s.Direction), Ethertype: string(s.Family),
		PortRangeMin: s.ICMP.Type(), PortRangeMax: s.ICMP.Code(),
	}
	if s.Protocol != AnyProtocol {
		f.Protocol = s.Protocol.String()
	}
	if s.Ports != AllPorts() {
		f.PortRangeMin, f.PortRangeMax = new(int(s.Ports.First)), new(int(s.Ports.Last))
	}
	switch s.Remote.kind {
	case byPrefix:
		f.RemoteIPPrefix = s.Remote.prefix.String()
	case byGroup:
		f.RemoteGroupID = s.Remote.id
	case byAddressGroup:
		f.RemoteAddressGroupID = s.Remote.id
	case byGroupRef, byTierRef, byFQDN, placeholder: // It is never sent. Neutron would refuse this, and take no remote for anywhere.
		f.RemoteGroupID = "stand-in"
	}
	return f
}

// Rule returns what the fields mean, in the spelling of any backend.
func (f Fields) Rule() (Rule, error) {
	s := Spec{Direction: Direction(strings.ToLower(f.Direction))}
	var err error
	if s.Family, err = ParseFamily(cmp.Or(f.Ethertype, string(IPv4))); err != nil {
		return Rule{}, err
	}
	if s.Protocol, err = lookUpProtocol(cmp.Or(f.Protocol, "any")); err != nil {
		return Rule{}, err
	}
	if s.Remote, err = f.remote(s.Family); err != nil {
		return Rule{}, err
	}
	switch {
	case f.unbounded():
	case s.Protocol.IsICMP():
		s.ICMP, err = NewICMP(f.PortRangeMin, f.PortRangeMax)
	default:
		s.Ports, err = f.ports()
	}
	if err != nil {
		return Rule{}, err
	}
	return New(s)
}

// unbounded reports whether the port fields are absent, or hold the full range
// that some backends return in their place, with any protocol.
func (f Fields) unbounded() bool {
	lo, hi := f.PortRangeMin, f.PortRangeMax
	if lo == nil || hi == nil {
		return lo == hi
	}
	return (*lo == 0 || *lo == 1) && *hi == math.MaxUint16
}

func (f Fields) ports() (PortRange, error) {
	if f.PortRangeMin == nil || f.PortRangeMax == nil {
		return PortRange{}, errors.New("a port range needs both ends")
	}
	lo, hi := *f.PortRangeMin, *f.PortRangeMax
	if lo < 1 || lo > math.MaxUint16 || hi < 1 || hi > math.MaxUint16 {
		return PortRange{}, errors.New("ports run from 1 to 65535")
	}
	return PortRange{uint16(lo), uint16(hi)}, nil
}

func (f Fields) remote(family Family) (Remote, error) {
	var remotes []Remote
	if f.RemoteGroupID != "" {
		remotes = append(remotes, FromGroup(f.RemoteGroupID))
	}
	if f.RemoteAddressGroupID != "" {
		remotes = append(remotes, FromAddressGroup(f.RemoteAddressGroupID))
	}
	if f.RemoteIPPrefix != "" {
		p, err := ParsePrefix(f.RemoteIPPrefix)
		if err != nil {
			return Remote{}, err
		}
		// Some backends fill in an any-prefix, not always of the rule's family.
		if p.Bits() > 0 {
			remotes = append(remotes, FromPrefix(p))
		}
	}
	switch len(remotes) {
	case 0:
		return FromPrefix(family.Everything()), nil
	case 1:
		return remotes[0], nil
	}
	return Remote{}, errors.New("a rule has one remote at most")
}
