package rulesync

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/ownership"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/seal"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// findGroupObjects returns the SecurityGroups that name the group, and notes those of the namespace.
func (e *Edit) findGroupObjects(ctx context.Context) ([]index.Identified, error) {
	candidates, err := ownership.Candidates(ctx, e.Scope, v1alpha1.SecurityGroupKind, e.groupID)
	e.groupObjects = nil
	for _, c := range candidates {
		if c.GetNamespace() == e.Object.GetNamespace() {
			e.groupObjects = append(e.groupObjects, c.(*v1alpha1.SecurityGroup))
		}
	}
	return candidates, err
}

// admit checks that a rule object may have rules in the group, and records the group.
// Nothing keeps it from taking its own rules out of the group that it was admitted to.
func (e *Edit) admit(ctx context.Context, intent Intent) error {
	candidates, err := e.findGroupObjects(ctx)
	if err != nil {
		return err
	}
	g, leaving := e.group, intent != Sync && e.State.ID == e.groupID
	// An admin sees every project's groups, and a member those that are shared.
	project, established := e.Conn.ProjectID, e.State.ID == g.ID && e.State.Ready
	if len(e.groupObjects) > 0 {
		sg := e.groupObjects[0]
		project, established = e.Conn.Project(sg.Spec.ForProvider.ProjectID), established || state.Read(sg).Owns(g.ID)
	}
	if g.ProjectID != project && !leaving {
		return status.Is(v1alpha1.ReasonNotFound,
			"group %s belongs to project %s, not to %s: use that project's credentials, or a SecurityGroup with spec.forProvider.projectID", g.ID, g.ProjectID, project)
	}

	if !permit.ObserveOnly(e.Object) {
		tagged := secgroup.OwnerOf(g.Tags)
		if len(e.groupObjects) > 0 && !permit.ObserveOnly(e.groupObjects[0]) && e.Foreign(tagged) {
			return e.Fenced(tagged)
		}
		owner := ownership.Find(ctx, e.Scope, ownership.Question{
			ID: g.ID, Candidates: candidates, ProjectOf: projectOf, Established: established, Namespace: tagged.Namespace,
		})
		switch err := e.conflictWith(owner); {
		case err != nil && leaving: // What it only adopted is the owner's to keep.
			e.State.Record = ruleplan.Record{}
		case err != nil:
			return err
		}
		if tier := closedTo(e.Object, e.State, g.ID, e.groupObjects); tier != nil && intent == Sync {
			return status.Is(v1alpha1.ReasonConflict,
				"SecurityGroup %s is a policy's tier, and takes only the policy's rules: write this rule as a flow, or set unmanagedRules: Report on the tier", tier.Name)
		}
	}
	e.State.About(g.ID).SeenBy(e.Conn.Session)
	return nil
}

// conflictWith returns a Conflict if the group's owner is of another namespace, and would prune the rule.
func (e *Edit) conflictWith(owner ownership.Owner) error {
	sg, _ := owner.Object.(*v1alpha1.SecurityGroup)
	switch {
	case sg == nil || sg.Namespace == e.Object.GetNamespace() || !permit.Allowed(sg, permit.Update) || !prunes(sg, state.Read(sg).About(e.groupID)):
		return nil
	case owner.Unverified:
		return ownership.Unchecked(owner, "group "+e.groupID)
	}
	return status.Is(v1alpha1.ReasonConflict,
		"%s manages group %s and removes other namespaces' rules: move this rule there, or set unmanagedRules: Report on it", owner, e.groupID)
}

func projectOf(ctx context.Context, conn *cloud.Conn, id string) (string, error) {
	g, err := conn.GetGroup(ctx, id)
	if err != nil {
		return "", err
	}
	return g.ProjectID, nil
}

// closedTo returns the policy's SecurityGroup that keeps a rule object out of a group, or nil.
// Its rule would pass none of the policy's tests. An object that the same composite made is
// let in, and so is one that was there before the seal, since traffic may depend on it.
func closedTo(r index.Managed, s *state.State, id string, groups []*v1alpha1.SecurityGroup) *v1alpha1.SecurityGroup {
	if s.ID == id && s.Ready {
		return nil
	}
	for _, sg := range groups {
		_, sealed := sg.Annotations[seal.Annotation]
		if sealed && !meta.HaveSameController(r, sg) && permit.Allowed(sg, permit.Update) && prunes(sg, state.Read(sg).About(id)) {
			return sg
		}
	}
	return nil
}
