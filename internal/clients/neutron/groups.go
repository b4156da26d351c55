package neutron

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A Group is a security group with all of its rules.
type Group struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	ProjectID   string `json:"project_id"`
	// TenantID is all that older backends give; ProjectID is filled in from it.
	TenantID string `json:"tenant_id"`
	// Tags is nil on a cloud without tags.
	Tags []string `json:"tags"`
	// Stateful is nil on a cloud that has only stateful groups.
	Stateful  *bool  `json:"stateful"`
	CreatedAt string `json:"created_at"`
	// Rules are in order of id.
	Rules []Rule `json:"security_group_rules"`
}

// IsStateful reports whether replies pass with no rule of their own.
func (g *Group) IsStateful() bool { return g.Stateful == nil || *g.Stateful }

// IsDefault reports whether this is the project's own group, which Neutron lets
// nobody rename and only an admin delete.
func (g *Group) IsDefault() bool { return g.Name == "default" }

// Metadata returns the fields that all resources have.
func (g *Group) Metadata() Meta {
	return Meta{ID: g.ID, ProjectID: g.ProjectID, Name: g.Name, Description: g.Description}
}

// An answer that leaves the rules out must not pass for a group that has none.
func (g *Group) complete() bool {
	g.ProjectID = cmp.Or(g.ProjectID, g.TenantID)
	slices.Sort(g.Tags)
	slices.SortFunc(g.Rules, func(a, b Rule) int { return cmp.Compare(a.ID, b.ID) })
	return IsID(g.ID) && g.ProjectID != "" && g.Rules != nil
}

// GroupFields are the fields to set. Nil leaves one as it is.
type GroupFields struct {
	Name        *string `json:"name,omitempty"`
	Description *string `json:"description,omitempty"`
	Stateful    *bool   `json:"stateful,omitempty"`
	// ProjectID is for creating a group in another project than the login's.
	ProjectID string `json:"project_id,omitempty"`
}

const groupPattern = "security-groups/{id}"

// ErrOnlyStateful is returned for a stateless group on a cloud that has none.
var ErrOnlyStateful = failure(ErrRefused, "this cloud lacks the stateful-security-group extension: remove stateful: false")

func (c *Client) groups() endpoint[*Group, GroupFields] {
	return endpoint[*Group, GroupFields]{c, "security-groups", "security_group", "security_groups", "SecurityGroupNotFound"}
}

// GetGroup reads a group. Only ErrNotFound means that it is gone.
func (c *Client) GetGroup(ctx context.Context, id string) (*Group, error) {
	return c.groups().at(ctx, http.MethodGet, "", id, nil)
}

// UpdateGroup changes a group's fields, and returns the group as it then is.
func (c *Client) UpdateGroup(ctx context.Context, id string, f GroupFields) (*Group, error) {
	return c.groups().Update(ctx, id, f)
}

// CreateGroup creates a group, and returns it with the rules that Neutron gave it.
func (c *Client) CreateGroup(ctx context.Context, f GroupFields) (*Group, error) {
	if c.onlyStateful.Load() && f.Stateful != nil {
		if !*f.Stateful {
			return nil, ErrOnlyStateful
		}
		f.Stateful = nil
	}
	g, err := c.groups().Create(ctx, f)
	if f.Stateful != nil && errors.Is(err, ErrRefused) && strings.Contains(err.Error(), "attribute(s) 'stateful'") {
		c.onlyStateful.Store(true)
		return c.CreateGroup(ctx, f)
	}
	return g, err
}

// DeleteGroup deletes a group and its rules. One that is gone is no error.
func (c *Client) DeleteGroup(ctx context.Context, id string) error {
	if c.busy.try(id) != nil {
		return failure(ErrUnavailable, "it is just being taken off a port")
	}
	defer c.busy.release(id)
	return c.groups().Delete(ctx, id)
}

// ListGroups returns the groups that match exactly, in order of id. Neutron's
// own matching is blind to case, and includes groups that others share.
func (c *Client) ListGroups(ctx context.Context, f Query) ([]*Group, error) {
	if f.ProjectID == "" {
		return nil, failure(ErrRefused, "a list of groups needs a project")
	}
	// Neutron would split a tag at its commas.
	tags := slices.DeleteFunc(slices.Clone(f.Tags), func(t string) bool { return strings.Contains(t, ",") })
	groups, err := c.groups().list(ctx, queryOf(map[string]string{
		"project_id": f.ProjectID, "name": f.Name, "description": f.Description, "tags": strings.Join(tags, ","),
	}))
	return slices.DeleteFunc(groups, func(g *Group) bool { return !f.matches(g) }), err
}

func (f Query) matches(g *Group) bool {
	lacks := func(tag string) bool { return !slices.Contains(g.Tags, tag) }
	return g.ProjectID == f.ProjectID &&
		(f.Name == "" || g.Name == f.Name) &&
		(f.Description == "" || g.Description == f.Description) &&
		!slices.ContainsFunc(f.Tags, lacks)
}

// GroupsOfPolicy returns the owners of a project's groups that belong to a policy, in any
// installation, by group id. It reads no rules. A cloud without tags has none.
func (c *Client) GroupsOfPolicy(ctx context.Context, projectID string, policy secgroup.Owner) (map[string]secgroup.Owner, error) {
	groups, err := list[Group](ctx, c, "security-groups", "security_groups",
		url.Values{"project_id": {projectID}, "tags": {policy.PolicyTag()}, "fields": {"id", "project_id", "tenant_id", "tags"}})
	if err != nil && !Refused(err) {
		return nil, err
	}
	owners := map[string]secgroup.Owner{}
	for _, g := range groups {
		if o := secgroup.OwnerOf(g.Tags); o.SamePolicy(policy) && cmp.Or(g.ProjectID, g.TenantID) == projectID && IsID(g.ID) {
			owners[g.ID] = o
		}
	}
	return owners, nil
}

// ListGroupsByID lists groups by id, in few requests. That one is left out does not
// mean that it is gone.
func (c *Client) ListGroupsByID(ctx context.Context, ids []string) (map[string]*Group, error) {
	found := map[string]*Group{}
	for _, query := range idQueries(ids) {
		groups, err := c.groups().list(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, g := range groups {
			found[g.ID] = g
		}
	}
	return found, nil
}

// GroupsByID reads groups that ports carry or are to carry, shared ones too. It
// leaves one out only if a GET says that it is missing.
func (c *Client) GroupsByID(ctx context.Context, ids []string) (map[string]*Group, error) {
	found, err := c.ListGroupsByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if found[id] != nil || !IsID(id) {
			continue
		}
		switch g, err := c.GetGroup(ctx, id); {
		case err == nil:
			found[id] = g
		case !errors.Is(err, ErrNotFound):
			return nil, err
		}
	}
	return found, nil
}

// ReplaceTags sets all of a group's tags, and returns them as Neutron has them.
func (c *Client) ReplaceTags(ctx context.Context, id string, tags []string) ([]string, error) {
	r, err := at(groupPattern+"/tags", id)
	if err != nil {
		return nil, err
	}
	type body struct {
		Tags []string `json:"tags"`
	}
	var out body
	if err := c.call(ctx, request{method: http.MethodPut, route: r, body: body{append([]string{}, tags...)}}, &out); err != nil {
		return nil, err
	}
	if out.Tags == nil {
		return nil, malformed(network)
	}
	slices.Sort(out.Tags)
	return out.Tags, nil
}
