package portattachment

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/enforce"
)

// A policy's attachment reports on references in both directions, since it alone sees all of the policy.

// maxDependents bounds a status.
const maxDependents = 50

// referrers are the kinds whose rules may have a tierRef.
var referrers = []string{v1alpha1.SecurityGroupKind, v1alpha1.SecurityGroupRuleKind}

func watchReferences(o reconciler.Options, c controller.Controller) {
	// The tier that a policy names has new rules.
	o.Watch(c, v1alpha1.SecurityGroupKind, func(ctx context.Context, sg client.Object) []reconcile.Request {
		return o.Index.Requests(ctx, v1alpha1.PortAttachmentKind, index.NamesPolicy(index.TierOf(sg)))
	}, reconciler.OnUpdate(func(before, after index.Managed) bool { return before.GetGeneration() != after.GetGeneration() }))

	named := func(ctx context.Context, referrer client.Object) []reconcile.Request {
		var keys []index.Key
		for _, ref := range index.TierRefs(referrer) {
			keys = append(keys, index.OfPolicy(ref))
		}
		return o.Index.Requests(ctx, v1alpha1.PortAttachmentKind, keys...)
	}
	for _, kind := range referrers {
		o.Watch(c, kind, named, reconciler.OnUpdate(func(before, after index.Managed) bool {
			was, is := index.TierRefs(before), index.TierRefs(after)
			return !slices.Equal(was, is) || len(is) > 0 && projectOf(before) != projectOf(after)
		}))
	}
}

// projectOf returns the project whose rules an object writes, or "" if that is not known yet.
func projectOf(mg index.Managed) string {
	if sg, ok := mg.(*v1alpha1.SecurityGroup); ok {
		return cmp.Or(sg.Status.AtProvider.ProjectID, string(sg.Spec.ForProvider.ProjectID), state.Read(mg).Project)
	}
	return state.Read(mg).Project
}

// findReferents resolves the tiers that the policy names.
func (e *external) findReferents(ctx context.Context, s *subject, named []v1alpha1.TierReference) error {
	s.Referents = map[v1alpha1.TierReference]enforce.Group{}
	for _, ref := range named {
		t, err := composed.FindTier(ctx, e.Index, ref, e.pa.Namespace)
		if err != nil {
			return err
		}
		if t.Group == nil {
			continue
		}
		s.Referents[ref] = enforce.Group{ID: index.ExternalID(t.Group), Rules: t.Group.Spec.ForProvider.Rules}
		if ref.Namespace == e.pa.Namespace {
			if err := e.addPeers(ctx, s, t.Group); err != nil {
				return err
			}
		}
	}
	return nil
}

// findDependents finds who names the policy's tiers, and the shares that those in other projects need.
func (e *external) findDependents(ctx context.Context, s *subject) error {
	for i := 0; s.Self.Policy != "" && i < len(referrers); i++ {
		objects, err := index.Find[index.Managed](ctx, e.Index, referrers[i], index.NamesPolicy(s.Self))
		if err != nil {
			return err
		}
		for _, mg := range objects {
			if !meta.WasDeleted(mg) && !composed.Owner(mg).SamePolicy(e.Owner()) {
				e.addDependent(s, mg)
			}
		}
	}
	// What has been cut comes first. Anybody can add to the rest.
	order := []v1alpha1.ReferenceState{v1alpha1.ReferenceNoSuchTier, v1alpha1.ReferenceNotExported, v1alpha1.ReferenceResolved}
	slices.SortFunc(s.dependents, func(a, b v1alpha1.Dependent) int {
		return cmp.Or(slices.Index(order, a.State)-slices.Index(order, b.State),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Tier, b.Tier))
	})
	slices.SortFunc(s.shares, func(a, b v1alpha1.Share) int {
		return cmp.Or(cmp.Compare(a.Tier, b.Tier), cmp.Compare(a.ProjectID, b.ProjectID))
	})
	s.dependents, s.shares = slices.Compact(s.dependents), slices.Compact(s.shares)
	s.dependents = s.dependents[:min(len(s.dependents), maxDependents)]
	return nil
}

func (e *external) addDependent(s *subject, mg index.Managed) {
	d := v1alpha1.Dependent{Namespace: mg.GetNamespace(), Kind: index.KindOf(mg), Name: mg.GetName()}
	if kind, name, ok := strings.Cut(composed.Owner(mg).Policy, "/"); ok {
		d.Kind, d.Name = kind, name
	}
	for _, ref := range index.TierRefs(mg) {
		if index.OfPolicy(ref) != index.OfPolicy(s.Self) {
			continue
		}
		d.Tier, d.State = ref.Tier, v1alpha1.ReferenceResolved
		switch i := slices.IndexFunc(s.Tiers, func(t v1alpha1.PolicyTier) bool { return t.Name == ref.Tier && !t.Leaving }); {
		case i < 0:
			d.State = v1alpha1.ReferenceNoSuchTier
		case s.Groups[s.Tiers[i].GroupRef.Name].ID == "": // It is too early to tell.
			continue
		case !s.Groups[s.Tiers[i].GroupRef.Name].ExportTo.Admits(e.pa.Namespace, mg.GetNamespace()):
			d.State = v1alpha1.ReferenceNotExported
		case projectOf(mg) != e.project && keystoneID.MatchString(projectOf(mg)):
			s.shares = append(s.shares, v1alpha1.Share{Tier: ref.Tier, ProjectID: projectOf(mg)})
		}
		s.dependents = append(s.dependents, d)
	}
}

// keystoneID is what an RBACPolicy takes as its target, less "*". A tenant's word must never come to that.
var keystoneID = regexp.MustCompile(`^([0-9a-f]{32}|[0-9a-f-]{36})$`)
