package sim

import (
	"encoding/json"
	"maps"
	"net/http"
)

const (
	quotaGroups   = "security_group"
	quotaRules    = "security_group_rule"
	quotaNetworks = "network"
	quotaPorts    = "port"
	quotaPolicies = "rbac_policy"

	unlimited = -1
)

var defaultLimits = map[string]int{quotaGroups: 10, quotaRules: 100, quotaNetworks: 100, quotaPorts: 500, quotaPolicies: 10}

// A tenant is what Neutron holds for one project id, which Keystone need not know.
type tenant struct {
	limits       map[string]int
	defaultGroup *group
	groups       map[string]*group
	networks     map[string]*network
	ports        map[string]*port
	rules        int
	policies     int
}

func (c *Cloud) tenant(projectID string) *tenant {
	t := c.tenants[projectID]
	if t == nil {
		t = &tenant{limits: maps.Clone(defaultLimits), groups: map[string]*group{}, networks: map[string]*network{}, ports: map[string]*port{}}
		c.tenants[projectID] = t
	}
	return t
}

func (t *tenant) usage() map[string]int {
	return map[string]int{quotaGroups: len(t.groups), quotaRules: t.rules, quotaNetworks: len(t.networks), quotaPorts: len(t.ports), quotaPolicies: t.policies}
}

func (t *tenant) checkRoom(resource string, n int) error {
	if limit := t.limits[resource]; limit != unlimited && t.usage()[resource]+n > limit {
		return conflict("OverQuota", "Quota exceeded for resources: ['%s'].", resource)
	}
	return nil
}

var errNotAdmin = refuse(http.StatusForbidden, "AdminRequired", "User does not have admin privileges: Only admin can view or configure quota.")

func (c *Cloud) showQuota(r *call) (reply, error) {
	if !r.caller.sees(r.PathValue("id")) && !r.caller.manager() {
		return reply{}, forbidden("get_quota")
	}
	return ok(object{"quota": maps.Clone(c.tenant(r.PathValue("id")).limits)})
}

func (c *Cloud) showQuotaDetails(r *call) (reply, error) {
	if !r.caller.sees(r.PathValue("id")) {
		return reply{}, errNotAdmin
	}
	t, details := c.tenant(r.PathValue("id")), object{}
	for resource, used := range t.usage() {
		details[resource] = object{"limit": t.limits[resource], "used": used, "reserved": 0}
	}
	return ok(object{"quota": details})
}

func (c *Cloud) updateQuota(r *call) (reply, error) {
	if !r.caller.admin() {
		return reply{}, errNotAdmin
	}
	var in struct {
		Quota map[string]int `json:"quota"`
	}
	if err := json.Unmarshal(r.body, &in); err != nil || in.Quota == nil {
		return reply{}, badRequest("Unable to find 'quota' in request body")
	}
	for resource, limit := range in.Quota {
		if _, known := defaultLimits[resource]; !known {
			return reply{}, badRequest("Unrecognized attribute(s) '%s'", resource)
		}
		if limit < unlimited {
			return reply{}, badRequest("Invalid input for %s. Reason: '%d' is too small - must be at least '-1'.", resource, limit)
		}
	}
	maps.Copy(c.tenant(r.PathValue("id")).limits, in.Quota)
	return c.showQuota(r)
}

func (c *Cloud) resetQuota(r *call) (reply, error) {
	if !r.caller.admin() {
		return reply{}, errNotAdmin
	}
	maps.Copy(c.tenant(r.PathValue("id")).limits, defaultLimits)
	return noContent()
}
