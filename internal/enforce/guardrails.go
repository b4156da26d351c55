package enforce

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
)

// breaches yields a violation for each rule by which a port breaks the guardrails. No group is excused.
func (c *checker) breaches(yield func(v1alpha1.Violation) bool) {
	if c.Limits.IsEmpty() {
		return
	}
	judge, blamed := guardrail.Judge{Limits: c.Limits, Network: c.widest, Answers: sets.New[string]()}, sets.New[string]()
	for _, t := range c.tiers {
		judge.Answers.Insert(t.answerIDs...)
	}
	for _, cl := range c.classes {
		for b := range judge.Breaches(cl.Groups...) {
			wayOut := "take the group off the port, or delete the rule"
			switch own := slices.ContainsFunc(c.tiers, func(t tier) bool { return t.wanted.ID == b.Group.ID }); {
			case b.Kind == guardrail.PeerBlocked:
				wayOut = "no rule can leave one member out, so take that port or address out of the rule's remote"
			case own && b.Kind == guardrail.Exposed:
				wayOut = "narrow the flows of the port's tiers"
			case own:
				wayOut = "see why its SecurityGroup is not applied"
			}
			v := violation(v1alpha1.ViolationGuardrail, cl.ports[0].Port, "on %s, %s: %s", c.portName(cl.ports[0]), b, wayOut)
			if v.GroupID, v.RuleID = b.Group.ID, b.Rule.ID; !blamed.Has(b.Rule.ID) && !yield(v) {
				return
			}
			blamed.Insert(b.Rule.ID)
		}
	}
}
