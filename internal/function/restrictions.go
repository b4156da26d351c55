package function

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// maxRestrictions bounds a status.
const maxRestrictions = 50

// newStatus returns a status with what others and time have made of the policy. It goes by the observed
// groups, since blocks and expiry also reach those of an invalid policy. restrictions are the compiler's.
func (c composer) newStatus(restrictions []v1alpha1.Restriction) v1alpha1.PolicyStatus {
	s := v1alpha1.PolicyStatus{AppliedSpecHash: c.xr.Status.AppliedSpecHash}
	for _, g := range c.guardrails {
		s.Guardrails = append(s.Guardrails, cmp.Or(g.Name, v1alpha1.CompositionGuardrails))
	}
	for _, b := range c.env().Blocks() {
		s.Restrictions = append(s.Restrictions, c.blocked(b)...)
	}
	s.Restrictions = append(s.Restrictions, restrictions...)
	s.Restrictions = s.Restrictions[:min(len(s.Restrictions), maxRestrictions)]
	for i := 0; c.spec != nil && i < len(c.spec.Flows); i++ {
		if f := c.spec.Flows[i]; f.ExpiresAt != nil && !c.now.Before(f.ExpiresAt.Time) {
			s.ExpiredFlows = append(s.ExpiredFlows, string(f.Name))
		}
	}
	if r := c.reported(); r != nil {
		s.References, s.Dependents = r.References, r.Dependents
	}
	return s
}

// blocked says which tiers a block takes addresses from, and which it cannot.
func (c composer) blocked(b guardrail.Block) []v1alpha1.Restriction {
	var cut, observed []string
	for _, key := range slices.SortedFunc(maps.Keys(c.observed), func(s, t resourceKey) int { return cmp.Compare(s.tier, t.tier) }) {
		sg, ok := c.observed[key].(*neutron.SecurityGroup)
		if !ok {
			continue
		}
		// Only the provider knows what DNS answers.
		answered := slices.ContainsFunc(rulesWhere(sg, func(r neutron.RuleStatus) bool { return r.Reason == neutron.ReasonBlocked }), func(r observedRule) bool { return r.remote.FQDNs != nil })
		switch {
		case !answered && !slices.ContainsFunc(sg.Spec.ForProvider.Rules, func(r neutron.NamedRule) bool {
			return (r.ExpiresAt == nil || c.now.Before(r.ExpiresAt.Time)) && b.Addresses.Overlaps(textfmt.Addresses(r.Remote.CIDRs))
		}):
		case plan.Allows(sg.GetManagementPolicies(), xpv2.ManagementActionUpdate):
			cut = append(cut, key.tier)
		default:
			observed = append(observed, key.tier)
		}
	}
	var out []v1alpha1.Restriction
	if cut != nil {
		out = append(out, v1alpha1.Restriction{Reason: v1alpha1.RestrictionBlocked, Message: fmt.Sprintf("%s takes %s out of the rules of %s", b, describeBlocked(b), nameAll("tier", cut))})
	}
	if observed != nil {
		out = append(out, v1alpha1.Restriction{Reason: v1alpha1.RestrictionBroken, Message: fmt.Sprintf("%s has %s, and managementPolicies keep it from the rules of %s", b, describeBlocked(b), nameAll("tier", observed))})
	}
	return out
}

func describeBlocked(b guardrail.Block) string {
	const most = 3
	var prefixes []string
	for p := range b.Addresses.Prefixes() {
		if len(prefixes) == most {
			return strings.Join(prefixes, ", ") + " and more"
		}
		prefixes = append(prefixes, textfmt.Prefix(p))
	}
	return strings.Join(prefixes, ", ")
}

// describeLimits adds to the message of an applied policy all that makes it allow less than it reads.
func describeLimits(message string, s v1alpha1.PolicyStatus) string {
	return join(slices.DeleteFunc(slices.Insert(limitsOf(s), 0, message), func(part string) bool { return part == "" }))
}

func limitsOf(s v1alpha1.PolicyStatus) []string {
	parts := describeReferences(s)
	for _, r := range s.Restrictions {
		parts = append(parts, r.Message)
	}
	if len(s.ExpiredFlows) > 0 {
		parts = append(parts, "expired, and may be removed: "+nameAll("flow", s.ExpiredFlows))
	}
	return parts
}

// untilExpiry shortens a TTL, so that the status tells of a flow or a block soon after it ends.
func (c composer) untilExpiry(ttl time.Duration) time.Duration {
	var times []time.Time
	for _, g := range c.guardrails {
		for _, b := range g.Block {
			if b.ExpiresAt != nil {
				times = append(times, b.ExpiresAt.Time)
			}
		}
	}
	for i := 0; c.spec != nil && i < len(c.spec.Flows); i++ {
		if at := c.spec.Flows[i].ExpiresAt; at != nil {
			times = append(times, at.Time)
		}
	}
	for _, at := range times {
		if at.After(c.now) {
			ttl = min(ttl, at.Sub(c.now)+time.Second)
		}
	}
	return ttl
}
