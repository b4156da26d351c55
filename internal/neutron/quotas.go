package neutron

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
)

var projectID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// ActsFor reports whether Neutron takes the login for a project's own or an
// admin's, the only ones that may read its quota. Keystone's word is not enough,
// as a tenant chooses its Keystone. A cloud without quotas cannot say, and passes.
func (c *Client) ActsFor(ctx context.Context, project string) bool {
	if !projectID.MatchString(project) {
		return false
	}
	err := c.call(ctx, request{method: http.MethodGet, route: route{path: "quotas/" + project, pattern: "quotas/{id}"}}, new(json.RawMessage))
	return err == nil || Hidden(err)
}
