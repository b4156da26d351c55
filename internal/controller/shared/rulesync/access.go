package rulesync

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/seal"
)

// GroupOwner reads the project that a security group belongs to.
func GroupOwner(ctx context.Context, conn *cloud.Conn, id string) (string, error) {
	g, err := conn.GetGroup(ctx, id)
	if err != nil {
		return "", err
	}
	return g.ProjectID, nil
}

// local returns the claimants of the actor's namespace, in the same order.
func (p *Pass) local(claimants []index.Identified) []*v1alpha1.SecurityGroup {
	var groups []*v1alpha1.SecurityGroup
	for _, c := range claimants {
		if c.GetNamespace() == p.Object.GetNamespace() {
			groups = append(groups, c.(*v1alpha1.SecurityGroup))
		}
	}
	return groups
}

// admit checks that a rule object may have rules in a group, and records the group.
func (p *Pass) admit(ctx context.Context, g *neutron.Group, claimants []index.Identified) error {
	// An admin sees every project's groups, and a member those that are shared.
	project := p.Conn.ProjectID
	if local := p.local(claimants); len(local) > 0 {
		project = pass.Project(p.Conn, local[0].Spec.ForProvider.ProjectID)
	}
	if g.ProjectID != project {
		return status.Is(v1alpha1.ReasonNotFound,
			"group %s belongs to project %s, not to %s: use that project's credentials, or a SecurityGroup with spec.forProvider.projectID", g.ID, g.ProjectID, project)
	}

	m, _ := p.ManagerOf(ctx, claimants, g.ID, GroupOwner).(*v1alpha1.SecurityGroup)
	foreign := m != nil && m.Namespace != p.Object.GetNamespace()
	if foreign && !reconciler.ObserveOnly(p.Object) && reconciler.May(m).Update && prunes(m, state.Read(m).About(g.ID)) {
		return status.Is(v1alpha1.ReasonConflict,
			"SecurityGroup %s/%s manages group %s and removes other namespaces' rules: move this rule there, or set unmanagedRules: Report on it", m.Namespace, m.Name, g.ID)
	}
	p.State.About(g.ID).SeenBy(p.Conn.Session)
	return nil
}

// closedTo returns the policy's SecurityGroup that keeps a rule object out of a group, or nil.
// Its rule would pass none of the policy's tests. An object that the same composite made is
// let in, and so is one that was there before the seal, since traffic may depend on it.
func closedTo(r index.Managed, l *state.State, id string, groups []*v1alpha1.SecurityGroup) *v1alpha1.SecurityGroup {
	if l.ID == id && l.Ready {
		return nil
	}
	for _, sg := range groups {
		_, sealed := sg.Annotations[seal.Annotation]
		if sealed && !meta.HaveSameController(r, sg) && reconciler.May(sg).Update && prunes(sg, state.Read(sg).About(id)) {
			return sg
		}
	}
	return nil
}
