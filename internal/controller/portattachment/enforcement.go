package portattachment

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policyv1 "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/enforce"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
)

// maxViolations bounds a status.
const maxViolations = 10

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
	groups, err := index.Find[*v1alpha1.SecurityGroup](ctx, e.Index, v1alpha1.SecurityGroupKind, index.InNamespace(e.pa.Namespace))
	s := &subject{
		Policy:      enforce.Policy{PortPolicy: *spec, Attachment: e.self, Groups: map[string]enforce.Group{}, Siblings: portplan.IDs{}, Self: index.TierOf(e.pa), Limits: e.Limits.Limits, Now: time.Now()},
		generations: map[string]int64{}, rested: map[string]int64{}, own: portplan.IDs{},
	}
	byName := map[string]*v1alpha1.SecurityGroup{}
	for _, sg := range groups {
		id := index.ExternalID(sg)
		if !neutron.IsID(id) {
			continue
		}
		byName[sg.Name], s.Groups[sg.Name] = sg, enforce.Group{ID: id}
		if meta.HaveSameController(sg, e.pa) {
			s.own.Insert(id)
		}
		if sg.Labels[policyv1.LabelTier] != "" && metav1.GetControllerOfNoCopy(sg) != nil {
			s.Siblings.Insert(id)
		}
	}
	s.settled = true
	named := index.TierRefs(e.pa)
	for _, t := range spec.Tiers {
		sg := byName[t.GroupRef.Name]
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
	}
	return s, cmp.Or(err, e.findReferents(ctx, s, named), e.findDependents(ctx, s))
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

// lastVerdict returns the stored one, or nil.
func (e *external) lastVerdict() *v1alpha1.Enforcement {
	if p := e.pa.Status.AtProvider.Policy; p != nil {
		return p.Enforcement
	}
	return nil
}

// edited reports whether the policy or a group has changed since the last verdict.
func (e *external) edited() bool {
	last := e.lastVerdict()
	return last == nil || last.ObservedGeneration != e.pa.Generation || !maps.Equal(last.GroupGenerations, e.policy.generations)
}

// judge sets the verdict, unless groups or ports are on their way: what holds between two
// steps of an edit, or of a port that is about to get its groups, is no news.
func (e *external) judge(ctx context.Context) error {
	e.verdict = e.lastVerdict()
	if e.policy == nil || !e.policy.settled || e.busy() {
		return nil
	}
	found := e.violations()
	// What others have read may be older than the groups' statuses, or than a port's deletion.
	if last := e.verdict; len(found) > 0 && (last == nil || !slices.Equal(last.Violations, found)) {
		e.fresh.Rules, e.fresh.Poll = time.Now(), false
		var ports []string
		for _, v := range found {
			ports = append(ports, v.PortID)
		}
		if err := e.reread(ctx, ports); err != nil {
			return err
		}
		// A group that has moved meanwhile asks for another reconcile when it comes to rest.
		if now, err := e.subject(ctx); err != nil || !now.sameAs(e.policy) || e.busy() {
			return err
		}
		found = e.violations()
	}
	stale, err := e.staleGroups(ctx)
	if err != nil {
		return err
	}
	found = append(stale, found...)
	found = found[:min(len(found), maxViolations)]
	e.verdict = &v1alpha1.Enforcement{ObservedGeneration: e.pa.Generation, GroupGenerations: e.policy.generations, Violations: found}
	return nil
}

// busy reports whether a port is yet to be changed.
func (e *external) busy() bool {
	return e.mayWrite() && (e.plan.Waits() || e.writable())
}

func (e *external) violations() []v1alpha1.Violation {
	var found []v1alpha1.Violation
	e.policy.Attachment = e.self
	for v := range e.policy.Violations(e.world) {
		if found = append(found, v); len(found) == maxViolations {
			break
		}
	}
	return found
}
