package neutron

// The types of resource that can be shared or logged.
const (
	TypeSecurityGroup = "security_group"
	TypeAddressGroup  = "address_group"
)

// ActionShared is the only action that those types have.
const ActionShared = "access_as_shared"

// An RBACPolicy shares a resource with a project.
type RBACPolicy struct {
	Meta

	ObjectType string `json:"object_type"`
	ObjectID   string `json:"object_id"`
	Action     string `json:"action"`
	Target     string `json:"target_tenant"`
}

// RBACFields are the fields to set. Only Target can be updated.
type RBACFields struct {
	Target string `json:"target_tenant"`

	ObjectType string `json:"object_type,omitempty"`
	ObjectID   string `json:"object_id,omitempty"`
	Action     string `json:"action,omitempty"`
	ProjectID  string `json:"project_id,omitempty"`
}

// RBACPolicies returns the collection of RBAC policies.
func (c *Client) RBACPolicies() Collection[*RBACPolicy, RBACFields] {
	return Collection[*RBACPolicy, RBACFields]{
		endpoint:  endpoint[*RBACPolicy, RBACFields]{c, "rbac-policies", "rbac_policy", "rbac_policies", "RbacPolicyNotFound"},
		extension: "rbac-policies",
	}
}
