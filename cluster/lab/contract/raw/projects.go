package raw

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Unlimited is the limit of a quota that has none.
const Unlimited = -1

// A Quota sets the limits that are not nil.
type Quota struct {
	Groups   *int `json:"security_group,omitempty"`
	Rules    *int `json:"security_group_rule,omitempty"`
	Networks *int `json:"network,omitempty"`
	Ports    *int `json:"port,omitempty"`
	Policies *int `json:"rbac_policy,omitempty"`
}

// Usage is the state of one quota.
type Usage struct {
	Limit int `json:"limit"`
	Used  int `json:"used"`
}

// QuotaDetails is the state of a project's quotas.
type QuotaDetails struct {
	Groups Usage `json:"security_group"`
	Rules  Usage `json:"security_group_rule"`
}

// SetQuota changes a project's limits, even to less than it uses. It needs an admin.
func (c *Client) SetQuota(ctx context.Context, projectID string, q Quota) error {
	type forced struct {
		Quota

		Force bool `json:"force"`
	}
	err := c.Neutron(ctx, http.MethodPut, "/quotas/"+projectID, Object{"quota": q}, nil)
	if Status(err) == http.StatusBadRequest { // Only newer releases need this, or know it.
		return c.Neutron(ctx, http.MethodPut, "/quotas/"+projectID, Object{"quota": forced{q, true}}, nil)
	}
	return err
}

// ResetQuota gives a project the cloud's default limits. It needs an admin.
func (c *Client) ResetQuota(ctx context.Context, projectID string) error {
	return c.Neutron(ctx, http.MethodDelete, "/quotas/"+projectID, nil, nil)
}

// LiftQuota removes a project's limits. It needs an admin.
func (c *Client) LiftQuota(ctx context.Context, projectID string) error {
	none := new(Unlimited)
	return c.SetQuota(ctx, projectID, Quota{Groups: none, Rules: none, Networks: none, Ports: none, Policies: none})
}

// GetQuota reads a project's limits and usage.
func (c *Client) GetQuota(ctx context.Context, projectID string) (QuotaDetails, error) {
	return exchange[QuotaDetails](ctx, c.Neutron, http.MethodGet, "/quotas/"+projectID+"/details", "quota", nil)
}

// A Project is a project with one member user of the same name. Its Client is
// logged in as that user, straight to the cloud.
type Project struct {
	*Client

	Name string
	// Cloud logs in as the user, by password.
	Cloud Cloud

	admin *Client
}

// NewProject makes a project with no quota limits and a name that no other has,
// so that a test can have one to itself. It needs an admin.
func (c *Client) NewProject(ctx context.Context) (*Project, error) {
	return c.CreateProject(ctx, "test-"+strings.ToLower(rand.Text()[:12]), rand.Text())
}

// CreateProject is NewProject with a chosen name and password.
func (c *Client) CreateProject(ctx context.Context, name, password string) (*Project, error) {
	project, err := exchange[entity](ctx, c.Keystone, http.MethodPost, "/projects", "project", Object{"name": name, "domain_id": "default"})
	if err != nil {
		return nil, err
	}
	p := &Project{Client: &Client{ProjectID: project.ID}, Name: name, admin: c, Cloud: Cloud{
		Region: c.region,
		Auth:   Auth{URL: c.AuthURL, Username: name, Password: password, UserDomain: "Default", ProjectName: name, ProjectDomain: "Default"},
	}}
	if err := p.setUp(ctx); err != nil {
		return nil, errors.Join(err, p.Delete(context.WithoutCancel(ctx)))
	}
	return p, nil
}

func (p *Project) setUp(ctx context.Context) error {
	user, err := exchange[entity](ctx, p.admin.Keystone, http.MethodPost, "/users", "user", Object{"name": p.Name, "password": p.Cloud.Auth.Password, "domain_id": "default"})
	if err != nil {
		return err
	}
	p.UserID = user.ID
	if err := p.Grant(ctx, "member"); err != nil {
		return err
	}
	// A cloud without the quota extension answers 404.
	if err := ignoreNotFound(p.admin.LiftQuota(ctx, p.ProjectID)); err != nil {
		return err
	}
	client, err := p.Cloud.Login(ctx)
	if err != nil {
		return err
	}
	p.Client = client
	return nil
}

// Grant gives the project's user a role in it, for its next login.
func (p *Project) Grant(ctx context.Context, role string) error {
	roles, err := exchange[[]entity](ctx, p.admin.Keystone, http.MethodGet, "/roles?name="+role, "roles", nil)
	if err != nil {
		return err
	}
	if len(roles) != 1 {
		return fmt.Errorf("cannot find the role %s: Keystone has %d of that name", role, len(roles))
	}
	return p.admin.Keystone(ctx, http.MethodPut, "/projects/"+p.ProjectID+"/users/"+p.UserID+"/roles/"+roles[0].ID, nil, nil)
}

// CloudsYAML returns a clouds.yaml with one cloud, named as the project is. The
// zero Endpoints lead straight to the cloud.
func (p *Project) CloudsYAML(via Endpoints) []byte { return p.Cloud.Via(via).YAML(p.Name) }

// SetEnabled enables or disables the project in Keystone.
func (p *Project) SetEnabled(ctx context.Context, enabled bool) error {
	return p.admin.Keystone(ctx, http.MethodPatch, "/projects/"+p.ProjectID, Object{"project": Object{"enabled": enabled}}, nil)
}

// SetUserEnabled enables or disables the user in Keystone.
func (p *Project) SetUserEnabled(ctx context.Context, enabled bool) error {
	return p.admin.Keystone(ctx, http.MethodPatch, "/users/"+p.UserID, Object{"user": Object{"enabled": enabled}}, nil)
}

// SetPassword changes the user's password, which revokes its tokens, and logs in
// again. Nothing else may use the Project meanwhile.
func (p *Project) SetPassword(ctx context.Context, password string) error {
	if err := p.admin.Keystone(ctx, http.MethodPatch, "/users/"+p.UserID, Object{"user": Object{"password": password}}, nil); err != nil {
		return err
	}
	p.Cloud.Auth.Password = password
	// Keystone counts in whole seconds, and revokes the tokens of this one too.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	client, err := p.Cloud.Login(ctx)
	if err != nil {
		return err
	}
	p.Client = client
	return nil
}

// DeleteUser deletes the user from Keystone.
func (p *Project) DeleteUser(ctx context.Context) error {
	return p.admin.Keystone(ctx, http.MethodDelete, "/users/"+p.UserID, nil, nil)
}

// Abandon deletes the project from Keystone and leaves what it owns in Neutron.
func (p *Project) Abandon(ctx context.Context) error {
	return p.admin.Keystone(ctx, http.MethodDelete, "/projects/"+p.ProjectID, nil, nil)
}

// Delete removes whatever is left of the project, its user and its resources.
func (p *Project) Delete(ctx context.Context) error {
	var errs []error
	// In this order, since trunks hold ports, ports hold networks and groups, and rules hold address groups.
	// An RBAC policy goes with what it shares.
	for _, collection := range []string{"log/logs", "trunks", "ports", "networks", "security-groups", "address-groups"} {
		found, err := list[entity](ctx, p.admin, collection, url.Values{"project_id": {p.ProjectID}, "fields": {"id"}})
		errs = append(errs, ignoreNotFound(err))
		for _, e := range found {
			errs = append(errs, ignoreNotFound(p.admin.Neutron(ctx, http.MethodDelete, "/"+collection+"/"+e.ID, nil, nil)))
		}
	}
	if p.UserID != "" {
		errs = append(errs, ignoreNotFound(p.DeleteUser(ctx)))
	}
	return errors.Join(append(errs, ignoreNotFound(p.admin.ResetQuota(ctx, p.ProjectID)), ignoreNotFound(p.Abandon(ctx)))...)
}
