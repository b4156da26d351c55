package function

import (
	"slices"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// An observedRule is the remote of a group's entry, and what the provider says of the entry.
type observedRule struct {
	remote neutron.Remote
	status neutron.RuleStatus
}

// rulesWhere returns the entries whose status matches. Only a group has any.
func rulesWhere(o object, match func(neutron.RuleStatus) bool) []observedRule {
	sg, ok := o.(*neutron.SecurityGroup)
	if !ok {
		return nil
	}
	matched := map[string]neutron.RuleStatus{}
	for _, r := range sg.Status.AtProvider.Rules {
		if match(r.RuleStatus) {
			matched[r.Name] = r.RuleStatus
		}
	}
	var rules []observedRule
	for _, r := range sg.Spec.ForProvider.Rules {
		if status, ok := matched[r.Name]; ok {
			rules = append(rules, observedRule{r.Remote, status})
		}
	}
	return rules
}

// isTier reports whether a remote is the group of one of the policy's tiers.
func (c composer) isTier(r neutron.Remote) bool {
	return r.GroupRef != nil && slices.ContainsFunc(c.spec.Tiers, func(t v1alpha1.Tier) bool { return c.groupName(string(t.Name)) == r.GroupRef.Name })
}

// isNetwork reports whether a remote is a DNS name, a tierRef, or the groupRef of one of the policy's networks.
func (c composer) isNetwork(r neutron.Remote) bool {
	return len(r.FQDNs) > 0 || r.TierRef != nil || r.GroupRef != nil && slices.ContainsFunc(c.spec.Networks, func(n v1alpha1.Network) bool {
		return n.GroupRef != nil && n.GroupRef.Name == r.GroupRef.Name
	})
}

// awaitsNetwork reports whether a group has only waiting left to do, some of it for a network.
func (c composer) awaitsNetwork(o object) bool {
	waits := func(r neutron.RuleStatus) bool { return r.Reason == neutron.ReasonWaitingForReference }
	return current(o, neutron.TypeSubResourcesReady).Reason == neutron.ReasonWaitingForReference &&
		slices.ContainsFunc(rulesWhere(o, waits), func(r observedRule) bool { return c.isNetwork(r.remote) })
}
