package ruleset

import (
	"context"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/ledger"
	"github.com/provider-neutron/provider-neutron/internal/controller/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/status"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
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
	if foreign && !reconciler.ObserveOnly(p.Object) && reconciler.May(m).Update && sweeps(m, ledger.Read(m).About(g.ID)) {
		return status.Is(v1alpha1.ReasonConflict,
			"SecurityGroup %s/%s manages group %s and removes other namespaces' rules: move this rule there, or set unmanagedRules: Report on it", m.Namespace, m.Name, g.ID)
	}
	p.Ledger.About(g.ID).SeenBy(p.Conn.Session)
	return nil
}
