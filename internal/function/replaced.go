package function

import (
	"cmp"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// kubectl replace drops the references that Crossplane keeps in a spec. A claim then gets a second
// composite, and a namespaced policy forgets what it has composed. This file asks Crossplane for
// the objects that show either.

// A succession is how a claim stands that has gone to another composite.
type succession struct {
	// by names that composite. It is empty once the claim is gone.
	by string
	// done is set once nothing depends on this composite's objects.
	done bool
}

// superseded returns nil unless the composite's claim is bound to another, or was when it last existed.
func (c composer) superseded(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) (*succession, error) {
	xr, last := c.xr, c.xr.Status.GetCondition(v1alpha1.TypePolicyApplied).Reason
	contested := false
	for _, o := range c.observed {
		contested = contested || unconfirmed(o) || o.GetCondition(neutron.TypeSubResourcesReady).Reason == neutron.ReasonConflict
	}
	// Asking doubles a run's calls, so an edit that is under way is spared.
	if xr.claimKind.Kind == "" || !contested && last == v1alpha1.ReasonApplying {
		return nil, nil //nolint:nilnil // It is the claim's.
	}
	claims := require(req, rsp, "claim", &fnv1.ResourceSelector{
		ApiVersion: xr.claimKind.APIVersion, Kind: xr.claimKind.Kind, Namespace: &xr.claim.Namespace, Match: &fnv1.ResourceSelector_MatchName{MatchName: xr.claim.Name},
	})
	var claim struct {
		Spec struct {
			ResourceRef xpv2.Reference `json:"resourceRef"`
		} `json:"spec"`
	}
	if len(claims) > 0 {
		if err := decode(claims[0], &claim); err != nil {
			return nil, fmt.Errorf("cannot read the claim: %w", err)
		}
	}
	switch bound := claim.Spec.ResourceRef.Name; {
	// A claim may be missing only because a restore has yet to bring it back.
	case bound == xr.Name, bound == "" && last != v1alpha1.ReasonSuperseded:
		return nil, nil //nolint:nilnil // It is the claim's.
	case bound == "":
		return &succession{done: len(claims) == 0}, nil
	}
	// The claim's own status may still be this composite's.
	s := &succession{by: claim.Spec.ResourceRef.Name}
	composites := require(req, rsp, "successor", &fnv1.ResourceSelector{ApiVersion: xr.APIVersion, Kind: xr.Kind, Match: &fnv1.ResourceSelector_MatchName{MatchName: s.by}})
	if len(composites) == 0 {
		return s, nil
	}
	next, err := readComposite(composites[0])
	if err != nil {
		return nil, fmt.Errorf("cannot read composite %s: %w", s.by, err)
	}
	s.done = next.Status.GetCondition(v1alpha1.TypePolicyApplied).Status == corev1.ConditionTrue
	return s, nil
}

// retire answers a superseded composite. Its objects stay until its successor has the groups that
// it wants. Their deletion then takes only the rest, as an edit would have.
func (c composer) retire(rsp *fnv1.RunFunctionResponse, s *succession) error {
	for key, o := range c.observed {
		if s.done || unconfirmed(o) {
			delete(c.observed, key)
			delete(c.edits, key)
		}
	}
	message := "the claim has gone to another composite, so this one has no more to do and may be deleted"
	if len(c.observed) > 0 {
		message = fmt.Sprintf("the claim has gone to composite %s, and this one keeps its objects until that one is applied", s.by)
	}
	return c.hold(rsp, v1alpha1.ReasonSuperseded, message, "that composite is applied")
}

// forgotten returns the objects that a composite controls, if it has had tiers and now refers to nothing.
func (xr *composite) forgotten(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) (map[resourceKey]object, error) {
	const label, annotation = "crossplane.io/composite", "crossplane.io/composition-resource-name"
	children := map[resourceKey]object{}
	for i := 0; len(xr.Status.Tiers) > 0 && i < len(kinds); i++ {
		found := require(req, rsp, kinds[i].name, &fnv1.ResourceSelector{
			ApiVersion: neutron.GroupVersion.String(), Kind: kinds[i].name, Namespace: new(xr.groupNamespace()),
			Match: &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: map[string]string{label: cmp.Or(xr.Labels[label], xr.Name)}}},
		})
		for _, r := range found {
			o := kinds[i].empty()
			if err := decode(r, &o); err != nil {
				return nil, fmt.Errorf("cannot read a %s: %w", kinds[i].name, err)
			}
			if s, ours := keyOf(o.GetAnnotations()[annotation], r); ours && metav1.IsControlledBy(o, xr) && o.GetDeletionTimestamp() == nil {
				children[s] = o
			}
		}
	}
	return children, nil
}
