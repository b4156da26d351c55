package neutron

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A Rule is a Neutron rule as the API spells it. gophercloud's own type cannot
// tell ICMP type 0 from no type, which would widen the rule.
type Rule struct {
	rule.Fields

	ID          string `json:"id,omitempty"`
	Description string `json:"description"`

	// unreadable is set if a field had a type that no backend is known to send.
	unreadable bool
}

// Meaning returns what the rule allows, or the zero value if that cannot be told.
func (r *Rule) Meaning() rule.Rule {
	meaning, err := r.Rule()
	if err != nil || r.unreadable {
		return rule.Rule{}
	}
	return meaning
}

// UnmarshalJSON takes numbers with or without quotes. One odd rule must not hide
// its group, so any other surprise only makes the rule unreadable.
func (r *Rule) UnmarshalJSON(data []byte) error {
	type plain Rule
	var in struct {
		plain

		Protocol json.RawMessage `json:"protocol"`
		Min      *json.Number    `json:"port_range_min"`
		Max      *json.Number    `json:"port_range_max"`
	}
	if err := json.Unmarshal(data, &in); err != nil {
		var only struct{ ID string }
		err = json.Unmarshal(data, &only)
		*r = Rule{ID: only.ID, unreadable: true}
		return err
	}
	*r = Rule(in.plain)
	if p := string(in.Protocol); p != "null" {
		r.Protocol = strings.Trim(p, `"`)
	}
	r.PortRangeMin, r.PortRangeMax = r.number(in.Min), r.number(in.Max)
	return nil
}

func (r *Rule) number(n *json.Number) *int {
	if n == nil {
		return nil
	}
	i, err := n.Int64()
	r.unreadable = r.unreadable || err != nil
	return new(int(i))
}

// CreateRules adds rules to a group in one request: all of them, or none. It
// returns them in the same order, as Neutron stored them. Neutron lists them at once,
// then gives them to OVN one by one, and only then answers.
func (c *Client) CreateRules(ctx context.Context, g *Group, rules []Rule) ([]Rule, error) {
	type newRule struct {
		rule.Fields

		Description string `json:"description"`
		GroupID     string `json:"security_group_id"`
		// ProjectID makes an admin's rule the group's owner's, who can then delete it.
		ProjectID string `json:"project_id"`
	}
	in := make([]newRule, len(rules))
	for i, r := range rules {
		in[i] = newRule{Fields: r.Fields, Description: r.Description, GroupID: g.ID, ProjectID: g.ProjectID}
	}
	var out struct {
		Rule  *Rule  `json:"security_group_rule"`
		Rules []Rule `json:"security_group_rules"`
	}
	post := func(key string, body any) error {
		return c.call(ctx, request{method: http.MethodPost, route: collection("security-group-rules"), body: map[string]any{key: body}, awaited: true}, &out)
	}
	// Some clouds document only single rules, and only tcp, udp and icmp by name. A refused bulk is split down to those.
	var err error
	if len(in) != 1 {
		err = post("security_group_rules", in)
	} else if err = post("security_group_rule", in[0]); statusOf(err) == http.StatusBadRequest {
		if p := rules[0].Meaning().Spec().Protocol; p > rule.ICMPv4 && p != rule.TCP && p != rule.UDP && in[0].Protocol != strconv.Itoa(int(p)) {
			in[0].Protocol = strconv.Itoa(int(p))
			err = post("security_group_rule", in[0])
		}
	}
	if err != nil {
		return nil, err
	}
	if out.Rule != nil {
		out.Rules = []Rule{*out.Rule}
	}
	if len(out.Rules) != len(rules) {
		return nil, malformed(network)
	}
	return out.Rules, nil
}

// RuleTemplate returns the rules that a new group starts with, or nil if the cloud has no template.
func (c *Client) RuleTemplate(ctx context.Context) ([]rule.Rule, error) {
	found, err := list[Rule](ctx, c, "default-security-group-rules", "default_security_group_rules", url.Values{"used_in_non_default_sg": {"true"}})
	if Refused(err) {
		return nil, nil
	}
	rules := make([]rule.Rule, len(found))
	for i, r := range found {
		rules[i] = r.Meaning()
	}
	return rules, err
}

// DeleteRule deletes a rule. ErrNotFound does not prove that it is gone: Neutron 26 says the same of an admin's rule.
func (c *Client) DeleteRule(ctx context.Context, id string) error {
	r, err := at("security-group-rules/{id}", id)
	if err != nil {
		return err
	}
	return c.call(ctx, request{method: http.MethodDelete, route: r, notFound: "SecurityGroupRuleNotFound"}, nil)
}
