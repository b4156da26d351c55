package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
)

type port struct {
	record

	NetworkID    string   `json:"network_id"`
	Name         string   `json:"name"`
	Description  string   `json:"description"`
	DeviceID     string   `json:"device_id"`
	DeviceOwner  string   `json:"device_owner"`
	Status       string   `json:"status"`
	PortSecurity bool     `json:"port_security_enabled"`
	Groups       []string `json:"security_groups"` // sorted; replaced, never changed in place

	AdminStateUp bool          `json:"admin_state_up"`
	FixedIPs     []portAddress `json:"fixed_ips"`
	AddressPairs []portAddress `json:"allowed_address_pairs"`

	VNICType string        `json:"binding:vnic_type"`
	Trunk    *trunkDetails `json:"trunk_details,omitempty"` // replaced, never changed in place

	host    string // the hypervisor that it is bound to
	carrier string // the id of the trunk that it is a subport of
}

var portSchema = schema{
	name:     "port",
	required: []string{"network_id"},
	mutable: []string{
		"name", "description", "device_id", "device_owner", "port_security_enabled", "security_groups",
		"admin_state_up", "fixed_ips", "allowed_address_pairs", "binding:vnic_type", "binding:host_id",
	},
	readOnly: []string{"status"},
}

var portFilters = map[string]filter[*port]{
	"name":            equals(func(p *port) string { return p.Name }),
	"network_id":      equals(func(p *port) string { return p.NetworkID }),
	"device_id":       equals(func(p *port) string { return p.DeviceID }),
	"device_owner":    equals(func(p *port) string { return p.DeviceOwner }),
	"fixed_ips":       (*port).hasFixedIP,
	"security_groups": func(p *port, id string) bool { return slices.Contains(p.Groups, id) },
}

func (c *Cloud) findPort(caller *token, id string) (*port, error) {
	p := c.ports[id]
	if p == nil || !caller.sees(p.ProjectID) {
		return nil, notFound("PortNotFound", "Port %s could not be found.", id)
	}
	return p, nil
}

// editPort applies the attributes to a port that is a copy or not yet stored.
func (c *Cloud) editPort(caller *token, p *port, a attributes) error {
	if err := cmp.Or(
		a.text("name", &p.Name), a.text("description", &p.Description),
		a.text("device_id", &p.DeviceID), a.text("device_owner", &p.DeviceOwner),
		a.flag("port_security_enabled", &p.PortSecurity), a.flag("admin_state_up", &p.AdminStateUp),
		a.text("binding:vnic_type", &p.VNICType), c.allocate(p, a), a.addresses("allowed_address_pairs", &p.AddressPairs),
		p.bind(caller, a),
	); err != nil {
		return err
	}
	v, sent := a["security_groups"]
	if !sent {
		if !p.PortSecurity && len(p.Groups) > 0 {
			return conflict("PortSecurityPortHasSecurityGroup", "Port has security group associated. Cannot disable port security or IP address until security group is removed.")
		}
		return nil
	}
	ids, err := parseGroupIDs(v)
	if err != nil {
		return err
	}
	p.Groups = ids
	return c.checkPortGroups(caller, p)
}

// bind makes a port ACTIVE as soon as it has a host, as if a server ran there.
func (p *port) bind(caller *token, a attributes) error {
	if _, sent := a["binding:host_id"]; sent && !caller.admin() {
		return forbidden("update_port:binding:host_id")
	}
	err := a.text("binding:host_id", &p.host)
	p.Status = "DOWN"
	if p.host != "" && p.AdminStateUp {
		p.Status = "ACTIVE"
	}
	return err
}

func parseGroupIDs(v any) ([]string, error) {
	const reason = "Invalid input for security_groups. Reason: "
	items, isList := v.([]any)
	if !isList && v != nil {
		items = []any{v}
	}
	ids := []string{}
	for _, item := range items {
		id := python(item)
		if uuid.Validate(id) != nil {
			return nil, badRequest(reason+"'%s' is not a valid UUID.", id)
		}
		if slices.Contains(ids, id) {
			return nil, badRequest(reason+"Duplicate items in the list: '%s'.", id)
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return ids, nil
}

// checkPortGroups lets an admin give a port any group, even one that its project cannot read.
func (c *Cloud) checkPortGroups(caller *token, p *port) error {
	if !p.PortSecurity && len(p.Groups) > 0 {
		return invalid("PortSecurityAndIPRequiredForSecurityGroups", "Port security must be enabled and port must have an IP address in order to use security groups.")
	}
	for _, id := range p.Groups {
		g := c.groups[id]
		if g == nil || !caller.admin() && g.ProjectID != p.ProjectID && !c.sharedWith(p.ProjectID, id) {
			return notFound("SecurityGroupNotFound", "Security group %s does not exist", id)
		}
		if g.Stateful != c.groups[p.Groups[0]].Stateful {
			return conflict("SecurityGroupConflict", "Error Cannot apply both stateful and stateless security groups on the same port at the same time while attempting the operation.")
		}
	}
	return nil
}

// hold counts a port as a user of its network, addresses and groups, or with -1 no longer.
func (c *Cloud) hold(p *port, delta int) {
	n := c.networks[p.NetworkID]
	n.ports += delta
	for _, a := range p.FixedIPs {
		n.holders[a.IP] = p.ID
		if delta < 0 {
			delete(n.holders, a.IP)
		}
	}
	for _, id := range p.Groups {
		c.groups[id].ports += delta
	}
}

func (c *Cloud) createPort(r *call) (reply, error) {
	a, err := c.readOne(r, portSchema)
	if err != nil {
		return reply{}, err
	}
	p, err := c.addPort(r.caller, a)
	if err != nil {
		return reply{}, err
	}
	return created(object{"port": c.shape(*p, nil)})
}

func (c *Cloud) addPort(caller *token, a attributes) (*port, error) {
	n, err := c.findNetwork(caller, python(a["network_id"]))
	if err != nil {
		return nil, err
	}
	p := &port{record: c.newRecord(a.projectID(), 1), NetworkID: n.ID, PortSecurity: n.PortSecurity, Groups: []string{}}
	p.AdminStateUp, p.VNICType, p.AddressPairs = true, "normal", []portAddress{}
	// Neutron trusts the ports of its own routers and DHCP servers.
	p.PortSecurity = p.PortSecurity && !strings.HasPrefix(python(a["device_owner"]), "network:")
	t := c.tenant(p.ProjectID)
	if err := cmp.Or(t.checkRoom(quotaPorts, 1), c.editPort(caller, p, a)); err != nil {
		return nil, err
	}
	if _, sent := a["security_groups"]; !sent && p.PortSecurity {
		p.Groups = []string{c.defaultGroup(p.ProjectID).ID}
	}
	c.ports[p.ID], t.ports[p.ID] = p, p
	c.hold(p, 1)
	return p, nil
}

func (c *Cloud) listPorts(r *call) (reply, error) {
	var ports []*port
	for _, t := range c.tenantsFor(r) {
		ports = slices.AppendSeq(ports, maps.Values(t.ports))
	}
	return list(c, r, listing[*port]{key: "ports", items: ports, filters: portFilters, view: func(p *port) any { return *p }})
}

func (c *Cloud) showPort(r *call) (reply, error) {
	p, err := c.findPort(r.caller, r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	return ok(object{"port": c.shape(*p, r.URL.Query()["fields"])})
}

func (c *Cloud) updatePort(r *call) (reply, error) {
	a, err := c.readOne(r, portSchema)
	if err != nil {
		return reply{}, err
	}
	p, err := c.findPort(r.caller, r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	next := *p
	if err := c.editPort(r.caller, &next, a); err != nil {
		return reply{}, err
	}
	if _, sent := a["security_groups"]; sent && len(a) == 1 && slices.Equal(next.Groups, p.Groups) {
		// Neutron skips If-Match here. 21 raises the revision after it has answered.
		if c.old {
			c.touch(&p.record)
		}
		return ok(object{"port": c.shape(next, nil)})
	}
	if err := c.checkRevision(r, &p.record); err != nil {
		return reply{}, err
	}
	c.hold(p, -1)
	*p = next
	c.hold(p, 1)
	c.touch(&p.record)
	return ok(object{"port": c.shape(*p, nil)})
}

func (c *Cloud) deletePort(r *call) (reply, error) {
	p, err := c.findPort(r.caller, r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	if p.Trunk != nil {
		return reply{}, conflict("PortInUseAsTrunkParent", "Port %s is currently a parent port for trunk %s.", p.ID, p.Trunk.TrunkID)
	}
	if p.carrier != "" {
		return reply{}, conflict("PortInUseAsSubPort", "Port %s is currently a subport for trunk %s.", p.ID, p.carrier)
	}
	c.dropPort(p)
	return noContent()
}

func (c *Cloud) dropPort(p *port) {
	c.hold(p, -1)
	delete(c.ports, p.ID)
	delete(c.tenant(p.ProjectID).ports, p.ID)
}
