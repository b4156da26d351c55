package sim

import (
	"cmp"
	"net/netip"
	"slices"
)

type subnet struct {
	record

	NetworkID string       `json:"network_id"`
	Name      string       `json:"name"`
	CIDR      netip.Prefix `json:"cidr"`
	IPVersion int          `json:"ip_version"`
	Gateway   *netip.Addr  `json:"gateway_ip"`
	DHCP      bool         `json:"enable_dhcp"`
	Resolvers []netip.Addr `json:"dns_nameservers"` // replaced, never changed in place
}

var subnetSchema = schema{
	name:     "subnet",
	required: []string{"network_id", "cidr", "ip_version"},
	mutable:  []string{"name", "gateway_ip", "enable_dhcp", "dns_nameservers"},
}

var subnetFilters = map[string]filter[*subnet]{
	"name":       equals(func(s *subnet) string { return s.Name }),
	"network_id": equals(func(s *subnet) string { return s.NetworkID }),
}

func parseIP(key string, v any) (netip.Addr, error) {
	addr, err := netip.ParseAddr(python(v))
	if err != nil {
		return addr, badRequest("Invalid input for %s. Reason: '%s' is not a valid IP address.", key, python(v))
	}
	return addr, nil
}

// edit applies the attributes to the subnet, which must be a copy or not yet stored.
func (s *subnet) edit(a attributes) error {
	if v, sent := a["gateway_ip"]; sent {
		s.Gateway = nil
		if v != nil {
			addr, err := parseIP("gateway_ip", v)
			if err != nil {
				return err
			}
			s.Gateway = &addr
		}
	}
	if v, sent := a["dns_nameservers"]; sent {
		items, _ := v.([]any)
		s.Resolvers = []netip.Addr{}
		for _, item := range items {
			addr, err := parseIP("dns_nameservers", item)
			if err != nil {
				return err
			}
			s.Resolvers = append(s.Resolvers, addr)
		}
	}
	return cmp.Or(a.text("name", &s.Name), a.flag("enable_dhcp", &s.DHCP))
}

func (c *Cloud) findSubnet(r *call) (*subnet, error) {
	s := c.subnets[r.PathValue("id")]
	if s == nil || !r.caller.sees(s.ProjectID) {
		return nil, notFound("SubnetNotFound", "Subnet %s could not be found.", r.PathValue("id"))
	}
	return s, nil
}

func (c *Cloud) createSubnet(r *call) (reply, error) {
	a, err := c.readOne(r, subnetSchema)
	if err != nil {
		return reply{}, err
	}
	n, err := c.findNetwork(r.caller, python(a["network_id"]))
	if err != nil {
		return reply{}, err
	}
	cidr, valid := parsePrefix(python(a["cidr"]))
	if !valid {
		return reply{}, badRequest("Invalid input for cidr. Reason: '%s' is not a valid IP subnet.", python(a["cidr"]))
	}
	s := &subnet{record: c.newRecord(a.projectID(), 0), NetworkID: n.ID, CIDR: cidr.Masked(), DHCP: true, Resolvers: []netip.Addr{}}
	s.IPVersion, s.Gateway = 6, new(s.CIDR.Addr())
	if s.CIDR.Addr().Is4() {
		s.IPVersion, s.Gateway = 4, new(s.CIDR.Addr().Next())
	}
	if err := s.edit(a); err != nil {
		return reply{}, err
	}
	c.subnets[s.ID] = s
	n.Subnets = append(slices.Clone(n.Subnets), s.ID)
	return created(object{"subnet": c.shape(*s, nil)})
}

func (c *Cloud) listSubnets(r *call) (reply, error) {
	var subnets []*subnet
	for _, s := range c.subnets {
		if r.caller.sees(s.ProjectID) {
			subnets = append(subnets, s)
		}
	}
	return list(c, r, listing[*subnet]{key: "subnets", items: subnets, filters: subnetFilters, view: func(s *subnet) any { return *s }})
}

func (c *Cloud) showSubnet(r *call) (reply, error) {
	s, err := c.findSubnet(r)
	if err != nil {
		return reply{}, err
	}
	return ok(object{"subnet": c.shape(*s, r.URL.Query()["fields"])})
}

func (c *Cloud) updateSubnet(r *call) (reply, error) {
	a, err := c.readOne(r, subnetSchema)
	if err != nil {
		return reply{}, err
	}
	s, err := c.findSubnet(r)
	if err != nil {
		return reply{}, err
	}
	next := *s
	if err := next.edit(a); err != nil {
		return reply{}, err
	}
	*s = next
	c.touch(&s.record)
	return ok(object{"subnet": c.shape(*s, nil)})
}
