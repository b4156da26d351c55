package preview

import (
	"fmt"
	"slices"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// renameOutcome says what becomes of connections while ports move from one tier's group
// to another's. It promises no cut only where the rollout can take the edit in steps.
func renameOutcome(old, next *Policy, from, to policy.Group) string {
	revokesFirst := func(g policy.Group) bool {
		return g.UpdateStrategy == neutron.RevokeFirst && (g.Tier == from.Tier || g.Tier == to.Tier ||
			slices.ContainsFunc(g.Entries, func(e policy.Entry) bool { return e.Peer == policy.Peer{Name: to.Tier} }))
	}
	switch full := overflow(old, next); {
	case from.Stateless != to.Stateless:
		return "No port can carry a stateful group and a stateless one, so its connections may be cut as its ports move."
	case revokesFirst(from) || slices.ContainsFunc(next.Groups, revokesFirst):
		return "It or a tier with rules for it has updateStrategy: RevokeFirst, so those connections may be cut until its ports have moved."
	case to.Import != nil:
		return "If it imports the group of a tier that goes, the edit takes one step, and its connections may be cut."
	case full != "":
		return fmt.Sprintf("The old and the new do not fit together in %s, so the edit is held: make it in parts.", full)
	}
	return "Its ports move once the rules for it are in place, so no traffic that the policy keeps is cut."
}

// overflow names an object that may have no room for what the rollout holds back, or returns "".
func overflow(old, next *Policy) string {
	was, is := byTier(old.Groups), byTier(next.Groups)
	goes := func(tier string) bool { return was[tier].Tier != "" && is[tier].Tier == "" }
	for _, g := range next.Groups {
		entries := len(g.Entries)
		for _, e := range was[g.Tier].Entries {
			if e.Peer.Remote == nil && goes(e.Peer.Name) {
				entries++
			}
		}
		if entries > neutron.MaxRules {
			return "the SecurityGroup of tier " + g.Tier
		}
	}
	targets := len(selectors(next.Attachment))
	for tier := range selectors(old.Attachment) {
		if goes(tier) {
			targets++
		}
	}
	if targets > neutron.MaxTargets {
		return "the PortAttachment"
	}
	return ""
}
