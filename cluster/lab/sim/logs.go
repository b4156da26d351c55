package sim

import (
	"cmp"
	"maps"
	"slices"
)

// A log is a request to log packets. The default policy leaves logs to admins and managers.
type log struct {
	record

	Name         string  `json:"name"`
	Description  string  `json:"description"`
	ResourceType string  `json:"resource_type"`
	ResourceID   *string `json:"resource_id"`
	TargetID     *string `json:"target_id"`
	Event        string  `json:"event"`
	Enabled      bool    `json:"enabled"`
}

var logSchema = schema{
	name:     "log",
	required: []string{"resource_type"},
	fixed:    []string{"resource_id", "target_id", "event"},
	mutable:  []string{"name", "description", "enabled"},
}

var logFilters = map[string]filter[*log]{
	"name":        equals(func(l *log) string { return l.Name }),
	"description": equals(func(l *log) string { return l.Description }),
	"resource_id": equals(func(l *log) string { return valueOr(l.ResourceID, "") }),
	"event":       equals(func(l *log) string { return l.Event }),
}

func (t *token) logs(l *log) bool { return t.admin() || t.manager() && t.sees(l.ProjectID) }

func (l *log) view() any {
	v := *l
	v.Tags = nil
	return v
}

// edit applies the attributes to a log that is a copy or not yet stored.
func (l *log) edit(a attributes) error {
	if err := cmp.Or(a.text("name", &l.Name), a.text("description", &l.Description), a.flag("enabled", &l.Enabled)); err != nil {
		return err
	}
	return storable(l.Name, l.Description)
}

func (c *Cloud) createLog(r *call) (reply, error) {
	a, err := c.readOne(r, logSchema)
	if err != nil {
		return reply{}, err
	}
	l := &log{record: c.newRecord(a.projectID(), 0), Event: "ALL", Enabled: true}
	if err := cmp.Or(a.text("resource_type", &l.ResourceType), a.text("event", &l.Event), l.edit(a)); err != nil {
		return reply{}, err
	}
	if id := a["resource_id"]; id != nil {
		l.ResourceID = new(python(id))
	}
	switch {
	case !slices.Contains([]string{"ACCEPT", "DROP", "ALL"}, l.Event):
		return reply{}, badRequest("Invalid input for event. Reason: %s is not in valid_values.", l.Event)
	case !r.caller.logs(l):
		return reply{}, forbidden("create_log")
	case l.ResourceType != typeGroup || a["target_id"] != nil:
		return reply{}, badRequest("The simulator logs only whole security groups")
	case l.ResourceID != nil && c.groups[*l.ResourceID] == nil:
		return reply{}, notFound("ResourceNotFound", "Resource %s could not be found.", *l.ResourceID)
	}
	c.logs[l.ID] = l
	return created(object{"log": c.shape(l.view(), nil)})
}

// listLogs shows a member nothing, and does not say so.
func (c *Cloud) listLogs(r *call) (reply, error) {
	return list(c, r, listing[*log]{
		key: "logs", items: slices.Collect(maps.Values(c.logs)), filters: logFilters, view: (*log).view,
		allowed: r.caller.logs,
	})
}

// findLog hides from a member even the logs of its own project.
func (c *Cloud) findLog(r *call) (*log, error) {
	l := c.logs[r.PathValue("id")]
	switch {
	case l == nil || !r.caller.sees(l.ProjectID):
		return nil, notFound("LogResourceNotFound", "Log resource %s could not be found.", r.PathValue("id"))
	case !r.caller.logs(l):
		return nil, errNoResource
	}
	return l, nil
}

func (c *Cloud) showLog(r *call) (reply, error) {
	l, err := c.findLog(r)
	if err != nil {
		return reply{}, err
	}
	return ok(object{"log": c.shape(l.view(), r.URL.Query()["fields"])})
}

func (c *Cloud) updateLog(r *call) (reply, error) {
	a, err := c.readOne(r, logSchema)
	if err != nil {
		return reply{}, err
	}
	l, err := c.findLog(r)
	if err != nil {
		return reply{}, err
	}
	next := *l
	if err := next.edit(a); err != nil {
		return reply{}, err
	}
	*l = next
	c.touch(&l.record)
	return ok(object{"log": c.shape(l.view(), nil)})
}

func (c *Cloud) deleteLog(r *call) (reply, error) {
	l, err := c.findLog(r)
	if err != nil {
		return reply{}, err
	}
	delete(c.logs, l.ID)
	return noContent()
}

// dropLogs deletes the logs of a group that is going. Neutron overlooks those that are disabled.
func (c *Cloud) dropLogs(groupID string) {
	maps.DeleteFunc(c.logs, func(_ string, l *log) bool { return l.Enabled && valueOr(l.ResourceID, "") == groupID })
}
