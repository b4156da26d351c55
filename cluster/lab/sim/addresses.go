package sim

import "slices"

// A portAddress is a fixed IP or an allowed address pair.
type portAddress struct {
	IP       string `json:"ip_address"`
	SubnetID string `json:"subnet_id,omitempty"`
}

func (p *port) hasFixedIP(filter string) bool {
	return slices.ContainsFunc(p.FixedIPs, func(a portAddress) bool { return filter == "ip_address="+a.IP || filter == "subnet_id="+a.SubnetID })
}

// addresses sets *into if the attribute was sent.
func (a attributes) addresses(key string, into *[]portAddress) error {
	v, sent := a[key]
	if !sent {
		return nil
	}
	items, _ := v.([]any)
	out := []portAddress{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		text := python(fields["ip_address"])
		if _, valid := parsePrefix(text); !valid {
			return badRequest("Invalid input for %s. Reason: '%s' is not a valid IP address.", key, text)
		}
		out = append(out, portAddress{IP: text})
	}
	*into = out
	return nil
}

// allocate gives a port the fixed IPs that were sent. A new port that names none
// gets one of each family that its network has.
func (c *Cloud) allocate(p *port, a attributes) error {
	n := c.networks[p.NetworkID]
	v, sent := a["fixed_ips"]
	if !sent && p.FixedIPs != nil {
		return nil
	}
	items, _ := v.([]any)
	if !sent {
		for _, version := range []int{4, 6} {
			if i := slices.IndexFunc(n.Subnets, func(id string) bool { return c.subnets[id].IPVersion == version }); i >= 0 {
				items = append(items, map[string]any{"subnet_id": n.Subnets[i]})
			}
		}
	}
	p.FixedIPs = []portAddress{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		fixed, err := c.fixedIP(n, p, fields)
		if err != nil {
			return err
		}
		p.FixedIPs = append(p.FixedIPs, fixed)
	}
	return nil
}

func (c *Cloud) fixedIP(n *network, p *port, fields attributes) (portAddress, error) {
	v, named := fields["ip_address"]
	if !named {
		s := c.subnets[python(fields["subnet_id"])]
		if s == nil || s.NetworkID != n.ID {
			return portAddress{}, notFound("SubnetNotFound", "Subnet %s could not be found.", python(fields["subnet_id"]))
		}
		return n.freeAddress(s, p)
	}
	addr, err := parseIP("fixed_ips", v)
	if err != nil {
		return portAddress{}, err
	}
	i := slices.IndexFunc(n.Subnets, func(id string) bool { return c.subnets[id].CIDR.Contains(addr) })
	if i < 0 {
		return portAddress{}, invalid("InvalidIpForNetwork", "IP address %s is not a valid IP for any of the subnets on the specified network.", addr)
	}
	if holder := n.holders[addr.String()]; holder != "" && holder != p.ID {
		return portAddress{}, conflict("IpAddressAlreadyAllocated", "IP address %s already allocated in subnet %s", addr, n.Subnets[i])
	}
	return portAddress{IP: addr.String(), SubnetID: n.Subnets[i]}, nil
}

// freeAddress returns the lowest that no port has. Neutron picks one at random.
func (n *network) freeAddress(s *subnet, p *port) (portAddress, error) {
	for addr := s.CIDR.Addr().Next(); s.CIDR.Contains(addr.Next()); addr = addr.Next() {
		fixed := portAddress{IP: addr.String(), SubnetID: s.ID}
		if n.holders[fixed.IP] == "" && (s.Gateway == nil || addr != *s.Gateway) && !slices.Contains(p.FixedIPs, fixed) {
			return fixed, nil
		}
	}
	return portAddress{}, conflict("IpAddressGenerationFailure", "No more IP addresses available on network %s.", n.ID)
}
