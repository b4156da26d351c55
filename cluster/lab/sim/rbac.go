package sim

import (
	"cmp"
	"maps"
	"slices"
)

const (
	typeGroup        = "security_group"
	typeAddressGroup = "address_group"
	actionShared     = "access_as_shared"
	everyProject     = "*"
)

// A policy shares a group or an address group with a project.
type policy struct {
	record

	objectType, objectID, target string
}

var policySchema = schema{name: "rbac_policy", required: []string{"object_type", "object_id", "action"}, mutable: []string{"target_tenant"}}

var policyFilters = map[string]filter[*policy]{
	"object_type":   equals(func(p *policy) string { return p.objectType }),
	"object_id":     equals(func(p *policy) string { return p.objectID }),
	"target_tenant": equals(func(p *policy) string { return p.target }),
	"action":        equals(func(*policy) string { return actionShared }),
}

func (p *policy) view() any {
	return object{
		"id": p.ID, "project_id": p.ProjectID, "tenant_id": p.ProjectID,
		"object_type": p.objectType, "object_id": p.objectID, "action": actionShared, "target_tenant": p.target,
	}
}

func (p *policy) covers(projectID string) bool {
	return p.target == projectID || p.target == everyProject
}

func (c *Cloud) sharedWith(projectID, objectID string) bool {
	return slices.ContainsFunc(c.shares[objectID], func(p *policy) bool { return p.covers(projectID) })
}

// reaches reports whether a caller may read and use a resource.
func (c *Cloud) reaches(caller *token, m *record) bool {
	return caller.sees(m.ProjectID) || c.sharedWith(caller.projectID(), m.ID)
}

// unshare deletes the policies of a resource that is going.
func (c *Cloud) unshare(objectID string) {
	for _, p := range c.shares[objectID] {
		delete(c.policies, p.ID)
		c.tenant(p.ProjectID).policies--
	}
	delete(c.shares, objectID)
}

// objectOf returns what a policy shares, or nil if that does not exist.
func (c *Cloud) objectOf(p *policy) *record {
	if p.objectType == typeAddressGroup {
		return recordOf(c.addressGroups, p.objectID)
	}
	return recordOf(c.groups, p.objectID)
}

// checkUnused refuses to end a share that a project relies on: a port does on a
// group, and a rule on an address group. A rule's remote group does not count.
func (c *Cloud) checkUnused(p *policy) error {
	var users []string
	if p.objectType == typeAddressGroup {
		for _, r := range c.addressGroups[p.objectID].referrers {
			users = append(users, r.ProjectID)
		}
	}
	for _, port := range c.ports {
		if slices.Contains(port.Groups, p.objectID) {
			users = append(users, port.ProjectID)
		}
	}
	for _, user := range users {
		another := slices.ContainsFunc(c.shares[p.objectID], func(o *policy) bool { return o != p && o.covers(user) })
		if p.covers(user) && !another && user != c.objectOf(p).ProjectID {
			return conflict("RbacPolicyInUse", "RBAC policy on object %s cannot be removed because other objects depend on it.\nDetails: project_id=%s", p.objectID, p.target)
		}
	}
	return nil
}

func (c *Cloud) hasTwin(p *policy, target string) bool {
	return slices.ContainsFunc(c.shares[p.objectID], func(o *policy) bool { return o != p && collate(o.target) == collate(target) })
}

func (c *Cloud) createPolicy(r *call) (reply, error) {
	a, err := c.readOne(r, policySchema)
	if err != nil {
		return reply{}, err
	}
	p := &policy{record: c.newRecord(a.projectID(), 0)}
	if err := cmp.Or(a.text("object_type", &p.objectType), a.text("object_id", &p.objectID), a.text("target_tenant", &p.target)); err != nil {
		return reply{}, err
	}
	t := c.tenant(p.ProjectID)
	switch shared := c.objectOf(p); {
	case p.target == "":
		return reply{}, badRequest("Failed to parse request. Required attribute 'target_tenant' not specified")
	case p.objectType != typeGroup && p.objectType != typeAddressGroup || a["action"] != actionShared:
		return reply{}, badRequest("The simulator shares only security groups and address groups, with %s", actionShared)
	case p.target == everyProject && !r.caller.admin():
		return reply{}, forbidden("create_rbac_policy:target_tenant")
	case t.checkRoom(quotaPolicies, 1) != nil:
		return reply{}, t.checkRoom(quotaPolicies, 1)
	case shared == nil && r.caller.admin():
		return reply{}, errInternal
	case shared == nil:
		return reply{}, invalid("InvalidInput", "Invalid input for operation: Callback validate_rbac_policy_change failed with \"'NoneType' object is not subscriptable\".")
	case !r.caller.sees(shared.ProjectID):
		return reply{}, invalid("InvalidInput", "Invalid input for operation: Only admins can manipulate policies on objects they do not own.")
	case c.hasTwin(p, p.target):
		return reply{}, conflict("DuplicateRbacPolicy", "An RBAC policy already exists with those values.")
	}
	c.policies[p.ID], c.shares[p.objectID] = p, append(c.shares[p.objectID], p)
	t.policies++
	return created(object{"rbac_policy": p.view()})
}

func (c *Cloud) listPolicies(r *call) (reply, error) {
	policies := slices.DeleteFunc(slices.Collect(maps.Values(c.policies)), func(p *policy) bool { return !r.caller.sees(p.ProjectID) })
	return list(c, r, listing[*policy]{key: "rbac_policies", items: policies, filters: policyFilters, view: (*policy).view})
}

func (c *Cloud) findPolicy(r *call) (*policy, error) {
	p := c.policies[r.PathValue("id")]
	if p == nil || !r.caller.sees(p.ProjectID) {
		return nil, notFound("RbacPolicyNotFound", "RBAC policy of type unknown with ID %s not found", r.PathValue("id"))
	}
	return p, nil
}

func (c *Cloud) showPolicy(r *call) (reply, error) {
	p, err := c.findPolicy(r)
	if err != nil {
		return reply{}, err
	}
	return ok(object{"rbac_policy": c.shape(p.view(), r.URL.Query()["fields"])})
}

func (c *Cloud) updatePolicy(r *call) (reply, error) {
	a, err := c.readOne(r, policySchema)
	if err != nil {
		return reply{}, err
	}
	p, err := c.findPolicy(r)
	if err != nil {
		return reply{}, err
	}
	target := p.target
	switch err = a.text("target_tenant", &target); {
	case err != nil, target == p.target:
	case target == everyProject && !r.caller.admin():
		err = forbidden("update_rbac_policy:target_tenant")
	case target != everyProject:
		err = c.checkUnused(p)
	}
	if err != nil {
		return reply{}, err
	}
	if c.hasTwin(p, target) {
		return reply{}, errInternal
	}
	p.target = target
	return ok(object{"rbac_policy": p.view()})
}

func (c *Cloud) deletePolicy(r *call) (reply, error) {
	p, err := c.findPolicy(r)
	if err != nil {
		return reply{}, err
	}
	if err := c.checkUnused(p); err != nil {
		return reply{}, err
	}
	c.shares[p.objectID] = slices.DeleteFunc(c.shares[p.objectID], func(o *policy) bool { return o == p })
	c.tenant(p.ProjectID).policies--
	delete(c.policies, p.ID)
	return noContent()
}
