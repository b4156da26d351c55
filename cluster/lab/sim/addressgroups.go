package sim

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

type addressGroup struct {
	record

	name, description string
	addresses         map[string]bool
	referrers         map[string]*rule // the rules that name it as their remote
}

var addressGroupSchema = schema{name: "address_group", fixed: []string{"addresses"}, mutable: []string{"name", "description"}}

var addressQuerys = map[string]filter[*addressGroup]{
	"name":        equals(func(g *addressGroup) string { return g.name }),
	"description": equals(func(g *addressGroup) string { return g.description }),
}

func (g *addressGroup) view() any {
	return object{
		"id": g.ID, "project_id": g.ProjectID, "tenant_id": g.ProjectID, "name": g.name, "description": g.description,
		"addresses": append([]string{}, slices.Sorted(maps.Keys(g.addresses))...),
	}
}

func (g *addressGroup) edit(a attributes) error {
	name, description := g.name, g.description
	if err := cmp.Or(a.text("name", &name), a.text("description", &description)); err != nil {
		return err
	}
	if err := storable(name, description); err != nil {
		return err
	}
	g.name, g.description = name, description
	return nil
}

func (c *Cloud) findAddressGroup(caller *token, id string) (*addressGroup, error) {
	g := c.addressGroups[id]
	if g == nil || !c.reaches(caller, &g.record) {
		return nil, notFound("AddressGroupNotFound", "Address group %s could not be found.", id)
	}
	return g, nil
}

// ownAddressGroup finds the address group that a request is to change.
func (c *Cloud) ownAddressGroup(r *call, action string) (*addressGroup, error) {
	g, err := c.findAddressGroup(r.caller, r.PathValue("id"))
	if err == nil && !r.caller.sees(g.ProjectID) {
		return nil, forbidden(action)
	}
	return g, err
}

// newAddresses reads those of a create, which must be distinct prefixes in strict form.
func newAddresses(v any) (map[string]bool, error) {
	const reason = "Invalid input for addresses. Reason: "
	items, _ := v.([]any)
	sent, addresses := map[string]bool{}, map[string]bool{}
	for _, item := range items {
		text := python(item)
		p, err := netip.ParsePrefix(text)
		switch {
		case err != nil:
			return nil, badRequest(reason+"'%s' is not a valid IP subnet.", text)
		case sent[text]:
			return nil, badRequest(reason+"Duplicate items in the list: '%s'.", text)
		}
		sent[text], addresses[formatPrefix(p.Masked())] = true, true
	}
	return addresses, nil
}

func (c *Cloud) createAddressGroup(r *call) (reply, error) {
	a, err := c.readOne(r, addressGroupSchema)
	if err != nil {
		return reply{}, err
	}
	g := &addressGroup{record: c.newRecord(a.projectID(), 0), referrers: map[string]*rule{}}
	if g.addresses, err = newAddresses(a["addresses"]); err != nil {
		return reply{}, err
	}
	if err := g.edit(a); err != nil {
		return reply{}, err
	}
	c.addressGroups[g.ID] = g
	return created(object{"address_group": g.view()})
}

func (c *Cloud) listAddressGroups(r *call) (reply, error) {
	groups := slices.DeleteFunc(slices.Collect(maps.Values(c.addressGroups)), func(g *addressGroup) bool { return !c.reaches(r.caller, &g.record) })
	return list(c, r, listing[*addressGroup]{key: "address_groups", items: groups, filters: addressQuerys, view: (*addressGroup).view})
}

func (c *Cloud) showAddressGroup(r *call) (reply, error) {
	g, err := c.findAddressGroup(r.caller, r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	return ok(object{"address_group": c.shape(g.view(), r.URL.Query()["fields"])})
}

func (c *Cloud) updateAddressGroup(r *call) (reply, error) {
	a, err := c.readOne(r, addressGroupSchema)
	if err != nil {
		return reply{}, err
	}
	g, err := c.ownAddressGroup(r, "update_address_group")
	if err != nil {
		return reply{}, err
	}
	if _, asked := c.wantedRevision(r); asked && c.old {
		return reply{}, errInternal
	}
	if err := c.checkRevision(r, &g.record); err != nil {
		return reply{}, err
	}
	if err := g.edit(a); err != nil {
		return reply{}, err
	}
	return ok(object{"address_group": g.view()})
}

// changeAddresses makes all of a request's addresses present or absent, or none of them.
func (c *Cloud) changeAddresses(action string, present bool) handler {
	return func(r *call) (reply, error) {
		body, err := r.decode()
		if err != nil {
			return reply{}, err
		}
		g, err := c.ownAddressGroup(r, action)
		if err != nil {
			return reply{}, err
		}
		items, isList := body["addresses"].([]any)
		if _, asked := c.wantedRevision(r); asked || !isList {
			return reply{}, errInternal
		}
		var addresses, wrong []string
		for _, item := range items {
			p, valid := parsePrefix(python(item))
			if !valid {
				return reply{}, errInternal
			}
			address := formatPrefix(p.Masked())
			if addresses = append(addresses, address); g.addresses[address] == present {
				wrong = append(wrong, address)
			}
		}
		switch names := strings.Join(wrong, "', '"); {
		case wrong != nil && present:
			return reply{}, invalid("AddressesAlreadyExist", "Addresses ['%s'] already exist in the address group %s.", names, g.ID)
		case wrong != nil:
			return reply{}, notFound("AddressesNotFound", "Addresses ['%s'] not found in the address group %s.", names, g.ID)
		}
		for _, address := range addresses {
			if g.addresses[address] = true; !present {
				delete(g.addresses, address)
			}
		}
		return ok(object{"address_group": g.view()})
	}
}

func (c *Cloud) deleteAddressGroup(r *call) (reply, error) {
	g, err := c.ownAddressGroup(r, "delete_address_group")
	if err != nil {
		return reply{}, err
	}
	if len(g.referrers) > 0 {
		return reply{}, conflict("AddressGroupInUse", "Address group %s is in use on one or more security group rules.", g.ID)
	}
	c.unshare(g.ID)
	delete(c.addressGroups, g.ID)
	return noContent()
}
