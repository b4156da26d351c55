package rulesync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
)

// referents resolves an object's tierRefs. usable, if set, says whether its login can name a tier's group.
func (e *Engine) referents(ctx context.Context, mg index.Managed, usable func(*v1alpha1.SecurityGroup) (bool, error)) (map[v1alpha1.TierReference]ruleplan.Referent, error) {
	referents := map[v1alpha1.TierReference]ruleplan.Referent{}
	for _, ref := range index.TierRefs(mg) {
		t, err := composed.FindTier(ctx, e.Index, ref, mg.GetNamespace())
		if err != nil {
			return nil, err
		}
		var r ruleplan.Referent
		switch {
		case t.Group == nil && (t.Exists || !e.mayBeRestoring(mg)):
			continue
		case t.Group == nil:
			r.Awaits = ruleplan.NotExported(ref)
		case t.Ambiguous:
			r.Awaits = fmt.Sprintf("a claim and a namespaced policy are both %s/%s: have one of them renamed", ref.Namespace, ref.Policy)
		case !neutron.IsID(index.ExternalID(t.Group)):
			r.Awaits = fmt.Sprintf("waiting for tier %s to have a group", ref)
		default:
			r.ID = index.ExternalID(t.Group)
		}
		if r.ID != "" && usable != nil {
			if ok, err := usable(t.Group); err != nil {
				return nil, err
			} else if !ok {
				r = ruleplan.Referent{Awaits: fmt.Sprintf("waiting for the policy of tier %s to share its group with this project: "+
					"if this lasts, ask its owner whether that policy is applied, may create, and is in the same cloud", ref)}
			}
		}
		if referents[ref] = r; ref.Namespace == mg.GetNamespace() {
			ref.Namespace = ""
			referents[ref] = r
		}
	}
	return referents, nil
}

// mayBeRestoring reports whether an object came back from a backup so lately that the tiers which it names may yet follow.
func (e *Engine) mayBeRestoring(mg index.Managed) bool {
	_, confirmed := mg.GetAnnotations()[policy.AnnotationSeenUID]
	return confirmed && state.Read(mg).ID != "" && time.Since(mg.GetCreationTimestamp().Time) < e.OwnerGracePeriod
}

// usable asks Neutron only about another project's group that no rule names yet. A rule outlasts the share that it needed.
func (e *Edit) usable(ctx context.Context, sg *v1alpha1.SecurityGroup) (bool, error) {
	id := index.ExternalID(sg)
	if sg.Status.AtProvider.ProjectID == e.group.ProjectID || slices.ContainsFunc(e.group.Rules, func(r neutron.Rule) bool { return r.RemoteGroupID == id }) {
		return true, nil
	}
	_, err := e.api.GetGroup(ctx, id)
	if err != nil && !errors.Is(err, neutron.ErrNotFound) {
		return false, fmt.Errorf("cannot read the group of tier %s: %w", index.TierOf(sg), err)
	}
	return err == nil, nil
}
