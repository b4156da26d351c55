package rollout

import (
	"cmp"
	"slices"
	"sync"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A policy is an edit, and what has been decided about it.
type policy struct {
	Edit
	*meter

	// tiers are sorted, so that the same edit gives the same step.
	tiers    []*tier
	byObject map[string]*tier
	// statuses are those of the found targets, by name. It is empty if nobody knows.
	statuses map[string]neutron.TargetStatus
	// essentials returns the traffic that hosts need on any of the subnets.
	essentials func() []rule.Rule
	// feeds remembers the answers of tier.feeds, so it is for after holdForTypos.
	feeds func(from, to *tier) bool
}

// A tier is a group, its ports, and what is held back of them. Each reason says what is
// yet to happen, to follow "until".
type tier struct {
	Group
	ports
	// object is the name of its SecurityGroup.
	object string
	// addressed returns the wanted rules that name a prefix.
	addressed func() *rule.Index
	// expanded has the answers of places.
	expanded map[*neutron.SecurityGroup][]place

	// held has the unwanted rules that stay in force, each with a reason.
	held map[place]string
	// frozen is the reason why its targets stay as they are, and lingers why it keeps its
	// old ports beside its new ones.
	frozen, lingers string
	// unreleased tells of ports on which it lingers because a selector may be misspelt.
	unreleased string
	// partners are to admit their ports in the same step as this tier.
	partners []*tier

	// kept are the entries that are written for the held rules.
	kept []neutron.NamedRule
	// overflows is set if the group has no room for them, so that there are none.
	overflows bool
	// named is set if a kept entry of any tier names this one.
	named bool
}

func newTier(g Group, object string) *tier {
	t := &tier{Group: g, object: object, held: map[place]string{}, expanded: map[*neutron.SecurityGroup][]place{}}
	t.addressed = sync.OnceValue(t.indexByAddress)
	return t
}

func read(e Edit) *policy {
	p := &policy{Edit: e, byObject: map[string]*tier{}, statuses: map[string]neutron.TargetStatus{}}
	p.essentials = sync.OnceValue(func() []rule.Rule { return essentials(e.Subnets...) })
	p.feeds = memoize((*tier).feeds)
	for _, g := range e.Groups {
		t := newTier(g, cmp.Or(g.Found, g.Wanted).Name)
		p.tiers, p.byObject[t.object] = append(p.tiers, t), t
	}
	slices.SortFunc(p.tiers, func(a, b *tier) int { return cmp.Compare(a.Tier, b.Tier) })
	p.readPorts()
	return p
}

// ends reports whether the edit may take anything away. It is the whole cost of an idle run.
func (p *policy) ends() bool {
	return slices.ContainsFunc(p.tiers, func(t *tier) bool { return t.loses || t.Found != nil && len(t.dropped()) > 0 })
}

// spec returns the wanted spec, or for a removed tier its last.
func (t *tier) spec() *neutron.SecurityGroupSpec {
	if t.Wanted != nil {
		return &t.Wanted.Spec
	}
	return &t.Found.Spec
}

// revokesFirst reports whether the tier has given up the promise that this package keeps.
func (t *tier) revokesFirst() bool {
	return t.spec().ForProvider.UpdateStrategy == neutron.RevokeFirst
}

// keepsItsRules reports whether the provider will revoke nothing in the group: it
// only observes it, or is to leave it behind.
func (t *tier) keepsItsRules() bool {
	policies := t.spec().ManagementPolicies
	return !plan.Allows(policies, xpv2.ManagementActionUpdate) || t.Wanted == nil && !plan.Allows(policies, xpv2.ManagementActionDelete)
}

func (t *tier) stateless() bool { return stateless(t.spec()) }

func (t *tier) wasStateless() bool { return t.Found != nil && stateless(&t.Found.Spec) }

func stateless(s *neutron.SecurityGroupSpec) bool {
	return s.ForProvider.Stateful != nil && !*s.ForProvider.Stateful
}
