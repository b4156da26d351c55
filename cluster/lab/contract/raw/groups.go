package raw

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// A Group is a security group as Neutron spells it.
type Group struct {
	ID          string   `json:"id,omitempty"`
	ProjectID   string   `json:"project_id,omitempty"`
	Name        string   `json:"name,omitempty"`
	Description string   `json:"description,omitempty"`
	Stateful    *bool    `json:"stateful,omitempty"`
	Shared      bool     `json:"shared,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Revision    int      `json:"revision_number,omitempty"`
	Rules       []Rule   `json:"security_group_rules,omitempty"`
}

// A GroupUpdate changes the fields that are set.
type GroupUpdate struct {
	Name        *string `json:"name,omitempty"`
	Description *string `json:"description,omitempty"`
	Stateful    *bool   `json:"stateful,omitempty"`
}

// A Rule is a security group rule as Neutron spells it. Nil stands for null.
type Rule struct {
	ID                   string  `json:"id,omitempty"`
	ProjectID            string  `json:"project_id,omitempty"`
	GroupID              string  `json:"security_group_id,omitempty"`
	Direction            string  `json:"direction,omitempty"`
	Ethertype            string  `json:"ethertype,omitempty"`
	Protocol             *string `json:"protocol,omitempty"`
	PortMin              *int    `json:"port_range_min,omitempty"`
	PortMax              *int    `json:"port_range_max,omitempty"`
	RemoteIPPrefix       *string `json:"remote_ip_prefix,omitempty"`
	NormalizedCIDR       *string `json:"normalized_cidr,omitempty"`
	RemoteGroupID        *string `json:"remote_group_id,omitempty"`
	RemoteAddressGroupID *string `json:"remote_address_group_id,omitempty"`
	Description          *string `json:"description,omitempty"`
}

// String gives direction, ethertype, protocol, ports and remote as stored, with
// * for null: "ingress IPv4 tcp 22-22 10.0.0.0/8", "egress IPv4 icmp 8-* group:ID",
// "egress IPv4 * *-* *".
func (r Rule) String() string {
	var remotes []string
	if r.RemoteIPPrefix != nil {
		remotes = append(remotes, *r.RemoteIPPrefix)
	}
	if r.RemoteGroupID != nil {
		remotes = append(remotes, "group:"+*r.RemoteGroupID)
	}
	if r.RemoteAddressGroupID != nil {
		remotes = append(remotes, "address-group:"+*r.RemoteAddressGroupID)
	}
	if remotes == nil {
		remotes = []string{"*"}
	}
	return fmt.Sprintf("%s %s %s %s-%s %s", r.Direction, r.Ethertype, orStar(r.Protocol), orStar(r.PortMin), orStar(r.PortMax), strings.Join(remotes, " "))
}

func orStar[T string | int](p *T) string {
	if p == nil {
		return "*"
	}
	return fmt.Sprint(*p)
}

// CreateGroup creates a group, which comes with Neutron's default rules.
func (c *Client) CreateGroup(ctx context.Context, g Group) (Group, error) {
	return exchange[Group](ctx, c.Neutron, http.MethodPost, "/security-groups", "security_group", g)
}

// CreateEmptyGroup creates a group, and deletes its default rules.
func (c *Client) CreateEmptyGroup(ctx context.Context, g Group) (Group, error) {
	g, err := c.CreateGroup(ctx, g)
	if err != nil {
		return Group{}, err
	}
	for _, r := range g.Rules {
		if err := c.DeleteRule(ctx, r.ID); err != nil {
			return Group{}, err
		}
	}
	g.Rules = nil
	return g, nil
}

// GetGroup reads a group with its rules.
func (c *Client) GetGroup(ctx context.Context, id string) (Group, error) {
	return exchange[Group](ctx, c.Neutron, http.MethodGet, "/security-groups/"+id, "security_group", nil)
}

// ListGroups reads all groups that match the query, which may be nil. The
// project's default group is among them.
func (c *Client) ListGroups(ctx context.Context, query url.Values) ([]Group, error) {
	return list[Group](ctx, c, "security-groups", query)
}

// UpdateGroup changes a group in place.
func (c *Client) UpdateGroup(ctx context.Context, id string, u GroupUpdate) (Group, error) {
	return exchange[Group](ctx, c.Neutron, http.MethodPut, "/security-groups/"+id, "security_group", u)
}

// DeleteGroup deletes a group.
func (c *Client) DeleteGroup(ctx context.Context, id string) error {
	return c.Neutron(ctx, http.MethodDelete, "/security-groups/"+id, nil, nil)
}

// SetGroupTags replaces a group's tags.
func (c *Client) SetGroupTags(ctx context.Context, id string, tags ...string) error {
	return c.setTags(ctx, "/security-groups/"+id, tags)
}

func (c *Client) setTags(ctx context.Context, path string, tags []string) error {
	return c.Neutron(ctx, http.MethodPut, path+"/tags", Object{"tags": append([]string{}, tags...)}, nil)
}

// CreateRule creates one rule.
func (c *Client) CreateRule(ctx context.Context, r Rule) (Rule, error) {
	return exchange[Rule](ctx, c.Neutron, http.MethodPost, "/security-group-rules", "security_group_rule", r)
}

// CreateRules creates rules in one bulk request.
func (c *Client) CreateRules(ctx context.Context, rules ...Rule) ([]Rule, error) {
	return exchange[[]Rule](ctx, c.Neutron, http.MethodPost, "/security-group-rules", "security_group_rules", append([]Rule{}, rules...))
}

// GetRule reads a rule.
func (c *Client) GetRule(ctx context.Context, id string) (Rule, error) {
	return exchange[Rule](ctx, c.Neutron, http.MethodGet, "/security-group-rules/"+id, "security_group_rule", nil)
}

// ListRules reads all rules that match the query, which may be nil.
func (c *Client) ListRules(ctx context.Context, query url.Values) ([]Rule, error) {
	return list[Rule](ctx, c, "security-group-rules", query)
}

// DeleteRule deletes a rule.
func (c *Client) DeleteRule(ctx context.Context, id string) error {
	return c.Neutron(ctx, http.MethodDelete, "/security-group-rules/"+id, nil, nil)
}

// Extensions returns the aliases of Neutron's extensions.
func (c *Client) Extensions(ctx context.Context) ([]string, error) {
	found, err := list[struct{ Alias string }](ctx, c, "extensions", nil)
	aliases := make([]string, len(found))
	for i, e := range found {
		aliases[i] = e.Alias
	}
	return aliases, err
}
