package sim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A rule never changes once it is stored.
type rule struct {
	record

	GroupID              string  `json:"security_group_id"`
	Direction            string  `json:"direction"`
	Ethertype            string  `json:"ethertype"`
	Protocol             *string `json:"protocol"`
	PortMin              *int    `json:"port_range_min"`
	PortMax              *int    `json:"port_range_max"`
	RemoteIPPrefix       *string `json:"remote_ip_prefix"`
	NormalizedCIDR       *string `json:"normalized_cidr"`
	RemoteGroupID        *string `json:"remote_group_id"`
	RemoteAddressGroupID *string `json:"remote_address_group_id"`
	Description          *string `json:"description"`
	InDefault            bool    `json:"belongs_to_default_sg"`
}

// view is the rule on its own. Only a rule inside its group shows tags.
func (r *rule) view() any {
	v := *r
	v.Tags = nil
	return v
}

// A ruleKey is what Neutron compares to find a duplicate within a group. It is
// about spelling, not meaning: 10.0.0.5/24 differs from 10.0.0.0/24.
type ruleKey struct {
	direction, ethertype, protocol string
	portMin, portMax               int
	prefix, remoteGroup            string
	remoteAddressGroup             string
}

func (r *rule) key() ruleKey {
	k := ruleKey{
		direction: r.Direction, ethertype: r.Ethertype, protocol: valueOr(r.Protocol, ""),
		portMin: valueOr(r.PortMin, -1), portMax: valueOr(r.PortMax, -1),
		prefix: valueOr(r.RemoteIPPrefix, ""), remoteGroup: valueOr(r.RemoteGroupID, ""), remoteAddressGroup: valueOr(r.RemoteAddressGroupID, ""),
	}
	// Neutron reads the number 0 as "ip", so hopopt equals only itself.
	if n, named := protocolNumbers[k.protocol]; named && k.protocol != "hopopt" {
		k.protocol = strconv.Itoa(n)
	}
	if k.prefix == "0.0.0.0/0" || k.prefix == "::/0" {
		k.prefix = ""
	}
	return k
}

var ruleSchema = schema{
	name:     "security_group_rule",
	required: []string{"security_group_id", "direction"},
	fixed:    []string{"ethertype", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id", "remote_address_group_id"},
	mutable:  []string{"description"},
	readOnly: []string{"normalized_cidr"},
}

var ruleFilters = map[string]filter[*rule]{
	"security_group_id":       equals(func(r *rule) string { return r.GroupID }),
	"direction":               equals(func(r *rule) string { return r.Direction }),
	"ethertype":               equals(func(r *rule) string { return r.Ethertype }),
	"protocol":                equals(func(r *rule) string { return valueOr(r.Protocol, "") }),
	"port_range_min":          equals(func(r *rule) string { return strconv.Itoa(valueOr(r.PortMin, -1)) }),
	"port_range_max":          equals(func(r *rule) string { return strconv.Itoa(valueOr(r.PortMax, -1)) }),
	"remote_ip_prefix":        equals(func(r *rule) string { return valueOr(r.RemoteIPPrefix, "") }),
	"remote_group_id":         equals(func(r *rule) string { return valueOr(r.RemoteGroupID, "") }),
	"remote_address_group_id": equals(func(r *rule) string { return valueOr(r.RemoteAddressGroupID, "") }),
	"description":             equals(func(r *rule) string { return valueOr(r.Description, "") }),
}

func (c *Cloud) storeRule(r *rule) {
	c.rules[r.ID], r.InDefault = r, c.groups[r.GroupID].Name == defaultGroupName
	c.groups[r.GroupID].rules[r.key()] = r
	if r.RemoteGroupID != nil {
		c.groups[*r.RemoteGroupID].referrers[r.ID] = r
	}
	if r.RemoteAddressGroupID != nil {
		c.addressGroups[*r.RemoteAddressGroupID].referrers[r.ID] = r
	}
	c.tenant(r.ProjectID).rules++
}

func (c *Cloud) dropRule(r *rule) {
	g := c.groups[r.GroupID]
	delete(c.rules, r.ID)
	delete(g.rules, r.key())
	if r.RemoteGroupID != nil {
		delete(c.groups[*r.RemoteGroupID].referrers, r.ID)
	}
	if r.RemoteAddressGroupID != nil {
		delete(c.addressGroups[*r.RemoteAddressGroupID].referrers, r.ID)
	}
	c.tenant(r.ProjectID).rules--
	c.touch(&g.record)
}

// createRules stores all of a request's rules or none.
func (c *Cloud) createRules(r *call) (reply, error) {
	items, bulk, err := c.readMany(r, ruleSchema)
	if err != nil {
		return reply{}, err
	}
	rules := make([]*rule, len(items))
	for i, a := range items {
		if a["protocol"] == "any" && !c.old {
			delete(a, "protocol")
		}
		if rules[i], err = parseRule(a); err != nil {
			return reply{}, err
		}
		if text, _ := a["remote_ip_prefix"].(string); !c.old && text != "" && !strings.Contains(text, ":") && strings.Count(text, ".") < 3 {
			return reply{}, invalid("InvalidCIDR", "Invalid CIDR %s given as IP prefix.", text)
		}
		if g := c.groups[rules[i].GroupID]; !c.old && g != nil && !r.caller.sees(g.ProjectID) {
			return reply{}, forbidden("create_security_group_rule")
		}
		rules[i].record = c.newRecord(a.projectID(), 0)
	}
	if err := c.checkBatch(r.caller, rules); err != nil {
		return reply{}, err
	}
	if _, asked := c.wantedRevision(r); asked {
		return reply{}, errInternal
	}
	views := make([]any, len(rules))
	for i, rule := range rules {
		c.storeRule(rule)
		c.touch(&c.groups[rule.GroupID].record)
		views[i] = c.shape(rule.view(), nil)
	}
	if bulk {
		return created(object{"security_group_rules": views})
	}
	return created(object{"security_group_rule": views[0]})
}

// checkBatch keeps Neutron's order, which decides the error when several apply.
func (c *Cloud) checkBatch(caller *token, rules []*rule) error {
	first := rules[0]
	if err := c.tenant(first.ProjectID).checkRoom(quotaRules, len(rules)); err != nil {
		return err
	}
	for _, r := range rules {
		if r.GroupID != first.GroupID {
			return invalid("SecurityGroupNotSingleGroupRules", "Only allowed to update rules for one security profile at a time")
		}
		if r.ProjectID != first.ProjectID {
			return invalid("SecurityGroupRulesNotSingleTenant", "Multiple tenant_ids in bulk security group rule create not allowed")
		}
	}
	for _, r := range rules {
		if err := r.settle(); err != nil {
			return err
		}
		if err := c.checkReferences(caller, r); err != nil {
			return err
		}
	}
	if err := checkDuplicates(c.groups[first.GroupID], rules); err != nil {
		return err
	}
	for _, r := range rules {
		if err := r.storable(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cloud) checkReferences(caller *token, r *rule) error {
	if id := valueOr(r.RemoteGroupID, ""); id != "" {
		if _, err := c.findGroup(caller, id); err != nil {
			return err
		}
	}
	if id := valueOr(r.RemoteAddressGroupID, ""); id != "" {
		if _, err := c.findAddressGroup(caller, id); err != nil {
			return err
		}
	}
	_, err := c.findGroup(caller, r.GroupID)
	return err
}

func checkDuplicates(g *group, rules []*rule) error {
	seen := make(map[ruleKey]bool, len(rules))
	for _, r := range rules {
		if seen[r.key()] {
			return conflict("DuplicateSecurityGroupRuleInPost", "Duplicate Security Group Rule in POST.")
		}
		seen[r.key()] = true
	}
	for _, r := range rules {
		// An empty remote id is not the same as none; the database refuses it later.
		if twin := g.rules[r.key()]; twin != nil && !r.hasEmptyRemoteID() {
			return conflict("SecurityGroupRuleExists", "Security group rule already exists. Rule id is %s.", twin.ID)
		}
	}
	return nil
}

// seesRule lets a group's owner see the rules that an admin added to it.
func (c *Cloud) seesRule(caller *token, r *rule) bool {
	return caller.sees(r.ProjectID) || caller.sees(c.groups[r.GroupID].ProjectID)
}

func noRule(id string) error {
	return notFound("SecurityGroupRuleNotFound", "Security group rule %s does not exist", id)
}

func (c *Cloud) findRule(r *call) (*rule, error) {
	found := c.rules[r.PathValue("id")]
	if found == nil {
		return nil, noRule(r.PathValue("id"))
	}
	if !c.seesRule(r.caller, found) {
		return nil, errNoResource
	}
	return found, nil
}

// listRules cuts the page from the rules of all projects and only then drops
// those of others, as Neutron does. So a short page need not be the last.
func (c *Cloud) listRules(r *call) (reply, error) {
	if err := c.beforeList(r); err != nil {
		return reply{}, err
	}
	var rules []*rule
	groupIDs := r.URL.Query()["security_group_id"]
	if len(groupIDs) == 0 {
		rules = slices.Collect(maps.Values(c.rules))
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(groupIDs))) {
		if g := c.groups[id]; g != nil {
			rules = slices.AppendSeq(rules, maps.Values(g.rules))
		}
	}
	return list(c, r, listing[*rule]{
		key: "security_group_rules", items: rules, filters: ruleFilters,
		view:    (*rule).view,
		allowed: func(found *rule) bool { return c.seesRule(r.caller, found) },
	})
}

func (c *Cloud) showRule(r *call) (reply, error) {
	found, err := c.findRule(r)
	if err != nil {
		return reply{}, err
	}
	return ok(object{"security_group_rule": c.shape(found.view(), r.URL.Query()["fields"])})
}

// updateRule fails even on a valid request: Neutron has a route but no method.
func (c *Cloud) updateRule(r *call) (reply, error) {
	if _, err := c.readOne(r, ruleSchema); err != nil {
		return reply{}, err
	}
	return reply{}, errInternal
}

func (c *Cloud) deleteRule(r *call) (reply, error) {
	found, err := c.findRule(r)
	if err != nil {
		return reply{}, err
	}
	switch {
	case r.caller.sees(found.ProjectID):
	case c.old:
		return reply{}, forbidden("delete_security_group_rule")
	default:
		return reply{}, noRule(found.ID)
	}
	if err := c.checkRevision(r, &found.record); err != nil {
		return reply{}, err
	}
	c.dropRule(found)
	return noContent()
}
