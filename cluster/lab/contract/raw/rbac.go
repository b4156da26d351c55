package raw

import (
	"context"
	"net/http"
	"net/url"
)

// The types of resource that can be shared or logged.
const (
	TypeGroup        = "security_group"
	TypeAddressGroup = "address_group"
)

// An RBACPolicy is an RBAC policy as Neutron spells it.
type RBACPolicy struct {
	ID         string `json:"id,omitempty"`
	ProjectID  string `json:"project_id,omitempty"`
	ObjectType string `json:"object_type,omitempty"`
	ObjectID   string `json:"object_id,omitempty"`
	Action     string `json:"action,omitempty"`
	Target     string `json:"target_tenant,omitempty"`
}

// Share creates the policy that shares a resource with a project, or with "*".
func (c *Client) Share(ctx context.Context, objectType, objectID, target string) (RBACPolicy, error) {
	p := RBACPolicy{ObjectType: objectType, ObjectID: objectID, Action: "access_as_shared", Target: target}
	return exchange[RBACPolicy](ctx, c.Neutron, http.MethodPost, "/rbac-policies", "rbac_policy", p)
}

// GetRBACPolicy reads a policy.
func (c *Client) GetRBACPolicy(ctx context.Context, id string) (RBACPolicy, error) {
	return exchange[RBACPolicy](ctx, c.Neutron, http.MethodGet, "/rbac-policies/"+id, "rbac_policy", nil)
}

// ListRBACPolicies reads all policies that match the query, which may be nil.
func (c *Client) ListRBACPolicies(ctx context.Context, query url.Values) ([]RBACPolicy, error) {
	return list[RBACPolicy](ctx, c, "rbac-policies", query)
}

// SetRBACTarget changes the project that a policy shares with.
func (c *Client) SetRBACTarget(ctx context.Context, id, target string) (RBACPolicy, error) {
	return exchange[RBACPolicy](ctx, c.Neutron, http.MethodPut, "/rbac-policies/"+id, "rbac_policy", RBACPolicy{Target: target})
}

// DeleteRBACPolicy deletes a policy.
func (c *Client) DeleteRBACPolicy(ctx context.Context, id string) error {
	return c.Neutron(ctx, http.MethodDelete, "/rbac-policies/"+id, nil, nil)
}
