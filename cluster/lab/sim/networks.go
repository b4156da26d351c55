package sim

import (
	"cmp"
	"maps"
	"slices"
)

// A network is a place for subnets and ports.
type network struct {
	record

	Name         string   `json:"name"`
	Description  string   `json:"description"`
	Status       string   `json:"status"`
	PortSecurity bool     `json:"port_security_enabled"`
	Subnets      []string `json:"subnets"` // ids; replaced, never changed in place

	ports   int
	holders map[string]string // the id of the port that has each address
}

var networkSchema = schema{
	name:     "network",
	mutable:  []string{"name", "description", "port_security_enabled"},
	readOnly: []string{"status"},
}

var networkFilters = map[string]filter[*network]{
	"name": equals(func(n *network) string { return n.Name }),
}

func (c *Cloud) findNetwork(caller *token, id string) (*network, error) {
	n := c.networks[id]
	if n == nil || !caller.sees(n.ProjectID) {
		return nil, notFound("NetworkNotFound", "Network %s could not be found.", id)
	}
	return n, nil
}

func (c *Cloud) createNetwork(r *call) (reply, error) {
	a, err := c.readOne(r, networkSchema)
	if err != nil {
		return reply{}, err
	}
	n, t := &network{record: c.newRecord(a.projectID(), 1), Status: "ACTIVE", PortSecurity: true}, c.tenant(a.projectID())
	n.Subnets, n.holders = []string{}, map[string]string{}
	if err := cmp.Or(
		a.text("name", &n.Name), a.text("description", &n.Description), a.flag("port_security_enabled", &n.PortSecurity),
		t.checkRoom(quotaNetworks, 1),
	); err != nil {
		return reply{}, err
	}
	c.defaultGroup(n.ProjectID)
	c.networks[n.ID], t.networks[n.ID] = n, n
	return created(object{"network": c.shape(*n, nil)})
}

func (c *Cloud) listNetworks(r *call) (reply, error) {
	var networks []*network
	for _, t := range c.tenantsFor(r) {
		networks = slices.AppendSeq(networks, maps.Values(t.networks))
	}
	return list(c, r, listing[*network]{key: "networks", items: networks, filters: networkFilters, view: func(n *network) any { return *n }})
}

func (c *Cloud) showNetwork(r *call) (reply, error) {
	n, err := c.findNetwork(r.caller, r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	return ok(object{"network": c.shape(*n, r.URL.Query()["fields"])})
}

func (c *Cloud) deleteNetwork(r *call) (reply, error) {
	n, err := c.findNetwork(r.caller, r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	if n.ports > 0 {
		return reply{}, conflict("NetworkInUse", "Unable to complete operation on network %s. There are one or more ports still in use on the network.", n.ID)
	}
	for _, id := range n.Subnets {
		delete(c.subnets, id)
	}
	delete(c.networks, n.ID)
	delete(c.tenant(n.ProjectID).networks, n.ID)
	return noContent()
}
