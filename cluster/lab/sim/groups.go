package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	defaultGroupName  = "default"
	defaultGroupRules = 4
)

type group struct {
	record

	Name        string `json:"name"`
	Description string `json:"description"`
	Stateful    bool   `json:"stateful"`

	rules     map[ruleKey]*rule
	referrers map[string]*rule // the rules that name this group as their remote
	ports     int              // how many use it
}

var groupSchema = schema{
	name:     "security_group",
	mutable:  []string{"name", "description", "stateful"},
	readOnly: []string{"shared", "security_group_rules"},
}

func (c *Cloud) groupFilters(r *call) map[string]filter[*group] {
	return map[string]filter[*group]{
		"name":        equals(func(g *group) string { return g.Name }),
		"description": equals(func(g *group) string { return g.Description }),
		"shared":      equals(func(g *group) string { return python(c.sharedWith(r.caller.projectID(), g.ID)) }),
	}
}

func (c *Cloud) groupView(r *call, g *group) any {
	// Ids are random, so this is not the order of creation.
	rules := slices.SortedFunc(maps.Values(g.rules), func(a, b *rule) int { return strings.Compare(a.ID, b.ID) })
	views := make([]any, len(rules))
	for i, rule := range rules {
		views[i] = c.shape(rule, nil)
	}
	return struct {
		group

		Shared bool  `json:"shared"`
		Rules  []any `json:"security_group_rules"`
	}{*g, c.sharedWith(r.caller.projectID(), g.ID), views}
}

func (c *Cloud) findGroup(caller *token, id string) (*group, error) {
	g := c.groups[id]
	if g == nil || !c.reaches(caller, &g.record) {
		return nil, notFound("SecurityGroupNotFound", "Security group %s does not exist", id)
	}
	return g, nil
}

// ownGroup finds the group that a request is to change.
func (c *Cloud) ownGroup(r *call, action string) (*group, error) {
	g, err := c.findGroup(r.caller, r.PathValue("id"))
	if err == nil && !r.caller.sees(g.ProjectID) {
		return nil, forbidden(action)
	}
	return g, err
}

// edit applies the attributes to the group, which must be a copy or not yet stored.
func (g *group) edit(a attributes) error {
	if err := cmp.Or(a.text("name", &g.Name), a.text("description", &g.Description), a.flag("stateful", &g.Stateful)); err != nil {
		return err
	}
	if _, sent := a["name"]; sent && strings.EqualFold(g.Name, defaultGroupName) {
		return conflict("SecurityGroupDefaultAlreadyExists", "Default security group already exists.")
	}
	return storable(g.Name, g.Description)
}

// storeGroup stores a new group with the rules of the template. The default group also
// admits its own members.
func (c *Cloud) storeGroup(g *group) {
	g.rules, g.referrers = map[ruleKey]*rule{}, map[string]*rule{}
	c.groups[g.ID], c.tenant(g.ProjectID).groups[g.ID] = g, g
	for _, r := range c.template {
		r.record, r.GroupID = c.newRecord(g.ProjectID, 0), g.ID
		c.storeRule(&r)
	}
	for _, family := range []string{ipv4, ipv6} {
		if g.Name == defaultGroupName {
			c.storeRule(&rule{record: c.newRecord(g.ProjectID, 0), GroupID: g.ID, Direction: ingress, Ethertype: family, RemoteGroupID: new(g.ID)})
		}
	}
}

// listTemplate has only the rules that are for every group.
func (c *Cloud) listTemplate(*call) (reply, error) {
	type view struct {
		rule

		Used bool `json:"used_in_non_default_sg"`
	}
	views := make([]view, len(c.template))
	for i, r := range c.template {
		views[i] = view{r, true}
	}
	return ok(object{"default_security_group_rules": views})
}

// defaultGroup returns the project's default group, which appears on first use.
func (c *Cloud) defaultGroup(projectID string) *group {
	t := c.tenant(projectID)
	if t.defaultGroup == nil {
		t.defaultGroup = &group{record: c.newRecord(projectID, 1), Name: defaultGroupName, Description: "Default security group", Stateful: true}
		c.storeGroup(t.defaultGroup)
	}
	return t.defaultGroup
}

func (c *Cloud) createGroups(r *call) (reply, error) {
	items, bulk, err := c.readMany(r, groupSchema)
	if err != nil {
		return reply{}, err
	}
	groups, perProject := make([]*group, len(items)), map[string]int{}
	for i, a := range items {
		groups[i] = &group{record: c.newRecord(a.projectID(), 1), Stateful: true}
		if err := groups[i].edit(a); err != nil {
			return reply{}, err
		}
		perProject[a.projectID()]++
	}
	for projectID, n := range perProject {
		if err := c.tenant(projectID).checkRoom(quotaGroups, n); err != nil {
			return reply{}, err
		}
		c.defaultGroup(projectID)
		if err := c.tenant(projectID).checkRoom(quotaRules, n*len(c.template)); err != nil {
			return reply{}, err
		}
	}
	views := make([]any, len(groups))
	for i, g := range groups {
		c.storeGroup(g)
		views[i] = c.shape(c.groupView(r, g), nil)
	}
	if bulk {
		return created(object{"security_groups": views})
	}
	return created(object{"security_group": views[0]})
}

// beforeList makes the default group of the project that a list of groups or
// rules asks about. Its rules need room, and the group itself does not.
func (c *Cloud) beforeList(r *call) error {
	query, owner := r.URL.Query(), r.caller.projectID()
	if r.caller.admin() {
		owner = cmp.Or(query.Get("project_id"), query.Get("tenant_id"), owner)
	}
	if t := c.tenant(owner); t.defaultGroup == nil {
		if err := t.checkRoom(quotaRules, defaultGroupRules); err != nil {
			return err
		}
	}
	c.defaultGroup(owner)
	return nil
}

func (c *Cloud) listGroups(r *call) (reply, error) {
	if err := c.beforeList(r); err != nil {
		return reply{}, err
	}
	var groups []*group
	for _, t := range c.tenantsFor(r) {
		groups = slices.AppendSeq(groups, maps.Values(t.groups))
	}
	for id := range c.shares {
		if g := c.groups[id]; g != nil && !r.caller.sees(g.ProjectID) && c.reaches(r.caller, &g.record) {
			groups = append(groups, g)
		}
	}
	return list(c, r, listing[*group]{key: "security_groups", items: groups, filters: c.groupFilters(r), view: func(g *group) any { return c.groupView(r, g) }})
}

func (c *Cloud) showGroup(r *call) (reply, error) {
	g, err := c.findGroup(r.caller, r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	return ok(object{"security_group": c.shape(c.groupView(r, g), r.URL.Query()["fields"])})
}

func (c *Cloud) updateGroup(r *call) (reply, error) {
	a, err := c.readOne(r, groupSchema)
	if err != nil {
		return reply{}, err
	}
	g, err := c.ownGroup(r, "update_security_group")
	if err != nil {
		return reply{}, err
	}
	next := *g
	if err := next.edit(a); err != nil {
		return reply{}, err
	}
	if next.Stateful != g.Stateful && g.ports > 0 {
		return reply{}, groupInUse(g)
	}
	if next.Name != g.Name && g.Name == defaultGroupName {
		return reply{}, conflict("SecurityGroupCannotUpdateDefault", "Updating default security group not allowed.")
	}
	if len(a) > 0 {
		if err := c.checkRevision(r, &g.record); err != nil {
			return reply{}, err
		}
		changed := next.Name != g.Name || next.Description != g.Description || next.Stateful != g.Stateful
		if *g = next; changed || c.old {
			c.touch(&g.record)
		}
	}
	return ok(object{"security_group": c.shape(c.groupView(r, g), nil)})
}

func groupInUse(g *group) error {
	return conflict("SecurityGroupInUse", "Security Group %s in use.", g.ID)
}

func (c *Cloud) deleteGroup(r *call) (reply, error) {
	g, err := c.ownGroup(r, "delete_security_group")
	if err != nil {
		return reply{}, err
	}
	if g.ports > 0 {
		return reply{}, groupInUse(g)
	}
	t := c.tenant(g.ProjectID)
	if g == t.defaultGroup && !r.caller.admin() {
		return reply{}, conflict("SecurityGroupCannotRemoveDefault", "Insufficient rights for removing default security group.")
	}
	if err := c.checkRevision(r, &g.record); err != nil {
		return reply{}, err
	}
	for _, rule := range g.rules {
		c.dropRule(rule)
	}
	for _, rule := range g.referrers {
		c.dropRule(rule)
	}
	if g == t.defaultGroup {
		t.defaultGroup = nil
	}
	c.unshare(g.ID)
	c.dropLogs(g.ID)
	delete(t.groups, g.ID)
	delete(c.groups, g.ID)
	return noContent()
}
