package neutron

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
)

var projectID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// ActsFor reports whether Neutron takes the login for a project's own or an admin's, the
// only ones that may read the details of its quota. Keystone's word is not enough, as a tenant
// chooses its Keystone. A cloud without quotas cannot say, and passes.
func (c *Client) ActsFor(ctx context.Context, project string) (bool, error) {
	if !projectID.MatchString(project) {
		return false, nil
	}
	_, err := c.GetQuotas(ctx, project)
	if Hidden(err) { // The bare limits are a weaker proof: any project's manager may read them.
		err = c.call(ctx, request{method: http.MethodGet, route: route{"quotas/" + project, "quotas/{id}", network}}, new(json.RawMessage))
	}
	if Forbidden(err) || Hidden(err) {
		return Hidden(err), nil
	}
	return err == nil, err
}

// A Usage is how much of one quota is taken. A negative Limit is none.
type Usage struct {
	Limit    int `json:"limit"`
	Used     int `json:"used"`
	Reserved int `json:"reserved"`
}

// Lacks reports whether a quota is known to have no room for n more.
func (u *Usage) Lacks(n int) bool { return u != nil && u.Limit >= 0 && u.Used+u.Reserved+n > u.Limit }

// Quotas are those of a project that groups count against. Each is nil on a cloud
// that does not tell it.
type Quotas struct {
	Groups *Usage `json:"security_group"`
	Rules  *Usage `json:"security_group_rule"`
}

// GetQuotas reads a project's limits and usage.
func (c *Client) GetQuotas(ctx context.Context, project string) (Quotas, error) {
	var reply struct {
		Quota Quotas `json:"quota"`
	}
	at := route{path: "quotas/" + url.PathEscape(project) + "/details", pattern: "quotas/{id}/details", service: network}
	err := c.call(ctx, request{method: http.MethodGet, route: at}, &reply)
	return reply.Quota, err
}
