package ruleset

import (
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/ledger"
	"github.com/provider-neutron/provider-neutron/internal/controller/status"
	"github.com/provider-neutron/provider-neutron/internal/plan"
)

// A Target is the group that a rule object points at.
type Target struct {
	// ID is empty if there is no such group yet. Why then says what is awaited.
	ID  string
	Why status.Outcome
}

// Target resolves a rule object's group. The result is never written to the
// spec, so it cannot go stale.
func (e *Engine) Target(ctx context.Context, r *v1alpha1.SecurityGroupRule) (Target, error) {
	p := r.Spec.ForProvider
	switch {
	case p.SecurityGroupRef != nil:
		sg, err := e.Index.Group(ctx, r.Namespace, p.SecurityGroupRef.Name)
		return targetOf(p.SecurityGroupRef.Name, sg), err
	case p.SecurityGroupSelector != nil:
		return e.selected(ctx, r, p.SecurityGroupSelector)
	}
	return Target{ID: strings.ToLower(string(p.SecurityGroupID))}, nil
}

func targetOf(name string, sg *v1alpha1.SecurityGroup) Target {
	return Target{ID: idOf(sg), Why: status.Is(v1alpha1.ReasonWaitingForReference, "waiting for SecurityGroup %q to exist and have an id", name)}
}

func (e *Engine) selected(ctx context.Context, r *v1alpha1.SecurityGroupRule, s *v1alpha1.Selector) (Target, error) {
	groups, err := index.Find[*v1alpha1.SecurityGroup](ctx, e.Index, v1alpha1.SecurityGroupKind, index.InNamespace(r.Namespace))
	if err != nil {
		return Target{}, err
	}
	selector := labels.SelectorFromValidatedSet(s.MatchLabels)
	sameController := s.MatchControllerRef != nil && *s.MatchControllerRef
	groups = slices.DeleteFunc(groups, func(sg *v1alpha1.SecurityGroup) bool {
		return !selector.Matches(labels.Set(sg.Labels)) || sameController && !meta.HaveSameController(r, sg)
	})

	current := ledger.Read(r).GroupID
	var names []string
	for _, sg := range groups {
		// A second match does not take the rule from the group that has it.
		if len(groups) == 1 || current != "" && idOf(sg) == current {
			return targetOf(sg.Name, sg), nil
		}
		names = append(names, sg.Name)
	}
	if len(names) == 0 {
		return Target{Why: status.Is(v1alpha1.ReasonWaitingForReference, "waiting for a SecurityGroup that securityGroupSelector matches")}, nil
	}
	return Target{Why: status.Is(v1alpha1.ReasonNotFound, "securityGroupSelector must match one SecurityGroup, and matches %d: %s", len(names), plan.Summarize(names))}, nil
}
