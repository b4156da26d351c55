package sim

import "slices"

// A portAddress is a fixed IP or an allowed address pair.
type portAddress struct {
	IP string `json:"ip_address"`
}

func (p *port) hasFixedIP(filter string) bool {
	return slices.ContainsFunc(p.FixedIPs, func(a portAddress) bool { return filter == "ip_address="+a.IP })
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
		out = append(out, portAddress{text})
	}
	*into = out
	return nil
}

var subnetSchema = schema{name: "subnet", required: []string{"network_id", "cidr", "ip_version"}, mutable: []string{"enable_dhcp"}}

// createSubnet keeps nothing, since the simulator neither hands out addresses nor
// checks them. It lets one test set up ports here and in Neutron.
func (c *Cloud) createSubnet(r *call) (reply, error) {
	a, err := c.readOne(r, subnetSchema)
	if err != nil {
		return reply{}, err
	}
	if _, err := c.findNetwork(r.caller, python(a["network_id"])); err != nil {
		return reply{}, err
	}
	return created(object{"subnet": a})
}
