package portattachment

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/enforce"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
)

// A subject is a policy, and the versions of its objects that a reconcile goes by.
type subject struct {
	enforce.Policy

	// generations has those of the tiers' SecurityGroups by name, and rested when each came to rest.
	generations, rested map[string]int64
	// settled is set if the provider has done what it can for all of those.
	settled bool
	// own has the ids of the groups of the attachment's own composite.
	own portplan.IDs
	// unconfirmed has those of the tiers' groups that wait for the policy.
	unconfirmed []string
	dependents  []v1alpha1.Dependent
	shares      []v1alpha1.Share
}

// subject returns the attachment's policy, or nil if it has none.
func (e *external) subject(ctx context.Context) (*subject, error) {
	spec := e.pa.Spec.ForProvider.Policy
	if spec == nil || meta.WasDeleted(e.pa) {
		return nil, nil //nolint:nilnil // A plain attachment has none.
	}
	s := &subject{
		Policy:      enforce.Policy{PortPolicy: *spec, Attachment: e.self, Groups: map[string]enforce.Group{}, Self: index.TierOf(e.pa), Limits: e.Limits.Limits, Now: time.Now()},
		generations: map[string]int64{}, rested: map[string]int64{}, own: portplan.IDs{},
	}
	composedGroups, err := index.Find[*v1alpha1.SecurityGroup](ctx, e.Index, v1alpha1.SecurityGroupKind, index.OfPolicy(s.Self))
	if err != nil {
		return nil, err
	}
	for _, sg := range composedGroups {
		if meta.HaveSameController(sg, e.pa) {
			s.own.Insert(index.ExternalID(sg))
		}
	}
	for _, n := range spec.Networks {
		if _, err := e.addGroup(ctx, s, n.GroupRef); err != nil {
			return nil, err
		}
	}
	s.settled = true
	named := index.TierRefs(e.pa)
	for _, t := range spec.Tiers {
		sg, err := e.addGroup(ctx, s, &t.GroupRef)
		if err != nil {
			return nil, err
		}
		if s.settled = s.settled && sg != nil && atRest(sg) && !e.Guardrails.Pending(sg, e.Limits); sg == nil {
			continue
		}
		g := enforce.Group{ID: index.ExternalID(sg), Rules: sg.Spec.ForProvider.Rules, RuleIDs: map[string][]string{}, ExportTo: sg.Spec.ForProvider.ExportTo}
		if s.own.Insert(g.ID); composed.Unconfirmed(sg) {
			s.unconfirmed = append(s.unconfirmed, g.ID)
		}
		for _, r := range sg.Status.AtProvider.Rules {
			g.RuleIDs[r.Name] = r.IDs
		}
		s.Groups[sg.Name], s.generations[sg.Name] = g, sg.Generation
		s.rested[sg.Name] = sg.GetCondition(v1alpha1.TypeProgressing).LastTransitionTime.Unix()
		named = append(named, index.TierRefs(sg)...)
		if err := e.addPeers(ctx, s, sg); err != nil {
			return nil, err
		}
	}
	return s, cmp.Or(e.findReferents(ctx, s, named), e.findDependents(ctx, s))
}

// addGroup notes the id that a reference, which may be nil, stands for. It returns the object if that has one.
func (e *external) addGroup(ctx context.Context, s *subject, ref *v1alpha1.Reference) (*v1alpha1.SecurityGroup, error) {
	if ref == nil {
		return nil, nil //nolint:nilnil // There is no object.
	}
	mg, err := e.Index.Get(ctx, v1alpha1.SecurityGroupKind, e.pa.Namespace, ref.Name)
	sg, ok := mg.(*v1alpha1.SecurityGroup)
	if !ok || !neutron.IsID(index.ExternalID(sg)) {
		return nil, err
	}
	if _, known := s.Groups[ref.Name]; !known {
		s.Groups[ref.Name] = enforce.Group{ID: index.ExternalID(sg)}
	}
	return sg, nil
}

// addPeers notes the ids of the groups that a group's rules name.
func (e *external) addPeers(ctx context.Context, s *subject, sg *v1alpha1.SecurityGroup) error {
	for i := range sg.Spec.ForProvider.Rules {
		if ref := sg.Spec.ForProvider.Rules[i].Remote.GroupRef; ref != nil && s.Groups[ref.Name].ID == "" {
			if _, err := e.addGroup(ctx, s, ref); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *subject) sameAs(o *subject) bool {
	return s.settled == o.settled && maps.Equal(s.generations, o.generations) && maps.Equal(s.rested, o.rested)
}

// atRest reports whether a group's rules are as close to its spec as the provider will get them.
func atRest(sg *v1alpha1.SecurityGroup) bool {
	c := sg.GetCondition(v1alpha1.TypeProgressing)
	waits := slices.ContainsFunc(sg.Status.AtProvider.Rules, func(r v1alpha1.NamedRuleStatus) bool { return r.Reason == v1alpha1.ReasonWaitingForReference })
	return c.Status == corev1.ConditionFalse && c.ObservedGeneration == sg.Generation && !waits &&
		sg.Status.AtProvider.ID == index.ExternalID(sg) && !meta.WasDeleted(sg) && !composed.Unconfirmed(sg)
}

// cameToRest reports whether a policy that has a group as a tier is to be judged again.
func cameToRest(before, after *v1alpha1.SecurityGroup) bool {
	was, is := before.GetCondition(v1alpha1.TypeProgressing), after.GetCondition(v1alpha1.TypeProgressing)
	return atRest(after) && (!atRest(before) || before.Generation != after.Generation || !was.LastTransitionTime.Equal(&is.LastTransitionTime))
}
