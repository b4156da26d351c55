package rulesync

import (
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// A Target is the group that a rule object points at.
type Target struct {
	// ID is empty if there is no such group yet. Why then says what is awaited.
	ID  string
	Why status.Outcome
	// Soon is set if the group is being created, and nothing has gone wrong.
	Soon bool
}

// Target resolves a rule object's group. The result is never written to the
// spec, so it cannot go stale.
func (e *Engine) Target(ctx context.Context, r *v1alpha1.SecurityGroupRule) (Target, error) {
	p := r.Spec.ForProvider
	switch {
	case p.SecurityGroupRef != nil:
		return e.named(ctx, r.Namespace, p.SecurityGroupRef.Name)
	case p.SecurityGroupSelector != nil:
		return e.selected(ctx, r, p.SecurityGroupSelector)
	}
	return Target{ID: strings.ToLower(string(p.SecurityGroupID))}, nil
}

func (e *Engine) named(ctx context.Context, namespace, name string) (Target, error) {
	id, err := e.Index.IDOf(ctx, v1alpha1.SecurityGroupKind, namespace, name, index.Always)
	if err != nil || id != "" {
		return Target{ID: id}, err
	}
	sg, err := e.Index.Get(ctx, v1alpha1.SecurityGroupKind, namespace, name)
	return Target{Why: status.Waiting(v1alpha1.SecurityGroupKind, name), Soon: sg != nil && beingCreated(sg)}, err
}

func beingCreated(sg index.Managed) bool {
	reason := sg.GetCondition(v1alpha1.TypeSubResourcesReady).Reason
	return (reason == "" || reason == v1alpha1.ReasonApplying) && sg.GetCondition(xpv2.TypeSynced).Status != corev1.ConditionFalse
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

	current := state.Read(r).ID
	var names []string
	for _, sg := range groups {
		// A second match does not take the rule from the group that has it.
		if len(groups) == 1 || current != "" && index.ExternalID(sg) == current {
			return e.named(ctx, sg.Namespace, sg.Name)
		}
		names = append(names, sg.Name)
	}
	if len(names) == 0 {
		return Target{Why: status.Is(v1alpha1.ReasonWaitingForReference, "waiting for a SecurityGroup that securityGroupSelector matches")}, nil
	}
	return Target{Why: status.Is(v1alpha1.ReasonNotFound, "securityGroupSelector must match one SecurityGroup, and matches %d: %s", len(names), textfmt.Summarize(names))}, nil
}
