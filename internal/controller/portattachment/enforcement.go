package portattachment

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policyv1 "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
)

// maxViolations bounds a status.
const maxViolations = 10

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
	found, err := e.violations(ctx)
	if err != nil {
		return err
	}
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
		if found, err = e.violations(ctx); err != nil {
			return err
		}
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

// siblings returns the groups on the attachment's ports that a policy of the namespace composes.
func (e *external) siblings(ctx context.Context) (portplan.IDs, error) {
	carried, siblings := portplan.IDs{}, portplan.IDs{}
	tiers := e.tierGroups()
	for _, p := range e.world.Ports {
		if p.Groups.HasAny(tiers...) || e.self.Concerns(p) {
			maps.Copy(carried, p.Groups)
		}
	}
	groups, err := e.groupsByID(ctx, carried)
	for _, sg := range groups {
		if sg.Labels[policyv1.LabelTier] != "" && metav1.GetControllerOfNoCopy(sg) != nil {
			siblings.Insert(index.ExternalID(sg))
		}
	}
	return siblings, err
}

func (e *external) violations(ctx context.Context) (found []v1alpha1.Violation, err error) {
	e.policy.Attachment = e.self
	if e.policy.Siblings, err = e.siblings(ctx); err != nil {
		return nil, err
	}
	for v := range e.policy.Violations(e.world) {
		if found = append(found, v); len(found) == maxViolations {
			break
		}
	}
	return found, nil
}
