package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// foundIn returns a group's rules as the provider's planner takes them.
func foundIn(g *secgroup.Group) []ruleplan.Found {
	rules := make([]ruleplan.Found, len(g.Rules))
	for i, r := range g.Rules {
		text, marker := ruleplan.SplitDescription(r.Description)
		rules[i] = ruleplan.Found{ID: r.ID, Rule: r.Meaning, Prefixed: r.Prefixed, Description: text, Marker: marker}
	}
	return rules
}

// What has no id in a cloud gets a unresolved one, which starts with one of these.
const (
	unresolvedTier = "tier:"
	unresolvedRule = "rule:"
)

func realID(id string) string {
	if strings.Contains(id, ":") {
		return ""
	}
	return id
}

// A planner writes the report of one policy.
type planner struct {
	Report

	// cloud is nil between two policies.
	cloud  *Cloud
	policy *Policy
	// dependents are those that a live policy's status has.
	dependents []neutron.Dependent
	// owner is the policy, as its groups' tags name it.
	owner secgroup.Owner
	// found has each tier's group before the change, if it has one.
	found map[string]*secgroup.Group
	// ids has the group id of every tier, and tiers the reverse.
	ids, tiers map[string]string
	// before and after are each tier's rules.
	before, after map[string][]secgroup.Rule
	// moves are the writes to ports, by id, and deleted the groups that go.
	moves   map[string]portplan.Step
	deleted sets.Set[string]
}

func newPlanner(p *Policy) *planner {
	return &planner{
		Report: newReport(p), policy: p, dependents: p.Status.Dependents, owner: p.owner(),
		found: map[string]*secgroup.Group{}, ids: map[string]string{}, tiers: map[string]string{},
		before: map[string][]secgroup.Rule{}, after: map[string][]secgroup.Rule{},
		moves: map[string]portplan.Step{}, deleted: sets.New[string](),
	}
}

func (p *planner) identify(tier, id string) { p.ids[tier], p.tiers[id] = id, tier }

func (p *planner) step(a Action, tier, id, format string, args ...any) {
	p.Steps = append(p.Steps, Step{Action: a, Tier: tier, ID: realID(id), Text: fmt.Sprintf(format, args...)})
}

// say adds a sentence to a list, once.
func say(list *[]string, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

// noteUnmanaged says which tiers the provider would leave as they are.
func (p *planner) noteUnmanaged(groups []policy.Group) {
	var tiers []string
	for _, g := range groups {
		if !plan.Allows(g.ManagementPolicies, xpv2.ManagementActionUpdate) || p.found[g.Tier] == nil && g.Import == nil && !plan.Allows(g.ManagementPolicies, xpv2.ManagementActionCreate) {
			tiers = append(tiers, g.Tier)
		}
	}
	if len(tiers) > 0 {
		say(&p.Notes, "The managementPolicies of %s only observe, or forbid some writes. This is the plan for when they allow all.", tierList(tiers))
	}
}

func tierList(tiers []string) string {
	if len(tiers) == 1 {
		return "tier " + tiers[0]
	}
	return "tiers " + strings.Join(tiers, ", ")
}

// peerText names a remote that is not a prefix.
func (p *planner) peerText(r rule.Remote) string {
	switch id, isGroup := r.Group(); {
	case !isGroup:
	case p.tiers[id] != "":
		return "tier " + p.tiers[id]
	case p.cloud != nil && p.cloud.group(id) != nil:
		return fmt.Sprintf("group %q (%s)", p.cloud.Groups[id].Name, id)
	}
	return r.String()
}

func (p *planner) ruleText(r rule.Rule) string {
	if !r.IsValid() {
		return "a rule that cannot be read"
	}
	s := r.Spec()
	remote := fmt.Sprintf("%s (%s)", p.peerText(s.Remote), s.Family)
	if prefix, ok := s.Remote.Prefix(); ok {
		remote = prefix.String()
	}
	way := "from"
	if s.Direction == rule.Egress {
		way = "to"
	}
	return fmt.Sprintf("%s %s %s %s", s.Direction, traffic.SpanOf(r), way, remote)
}

func (p *planner) ruleStep(a Action, tier, id string, r rule.Rule, verb, why string) {
	p.step(a, tier, id, "%s %s", verb, p.ruleText(r))
	s := &p.Steps[len(p.Steps)-1]
	if why = cmp.Or(why, s.ID); why != "" {
		s.Text += ": " + why
	}
	if !r.IsValid() {
		return
	}
	s.Rule = new(NewRule(r, p.tiers[r.Fields().RemoteGroupID]))
	s.Rule.RemoteGroupID = realID(s.Rule.RemoteGroupID)
}
