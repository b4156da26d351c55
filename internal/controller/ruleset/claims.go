package ruleset

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/ledger"
	"github.com/provider-neutron/provider-neutron/internal/controller/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/status"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
)

// rivalPatience bounds the delay that another namespace's cloud can cause.
const rivalPatience = 5 * time.Second

// A census is the SecurityGroup objects that have one Neutron id.
type census struct {
	// local are those of the actor's namespace, the strongest claim first.
	local []*v1alpha1.SecurityGroup
	// manager is the one that may write, in any namespace, or nil.
	manager *v1alpha1.SecurityGroup
}

func (p *Pass) takeCensus(ctx context.Context, id string) (census, error) {
	groups, err := index.Find[*v1alpha1.SecurityGroup](ctx, p.Index, v1alpha1.SecurityGroupKind, index.HasGroupID(id))
	if err != nil {
		return census{}, err
	}
	if self, ok := p.mg.(*v1alpha1.SecurityGroup); ok { // The cache may lag behind it.
		groups = append(slices.DeleteFunc(groups, func(sg *v1alpha1.SecurityGroup) bool { return sg.UID == self.UID }), self)
	}
	rank := func(sg *v1alpha1.SecurityGroup) int {
		switch {
		case reconciler.ObserveOnly(sg):
			return 2
		case ledger.Read(sg).About(id).Claimed:
			return 0
		}
		return 1
	}
	slices.SortFunc(groups, func(a, b *v1alpha1.SecurityGroup) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})

	var c census
	for _, sg := range groups {
		local := sg.Namespace == p.mg.GetNamespace()
		if local {
			c.local = append(c.local, sg)
		}
		if c.manager == nil && !reconciler.ObserveOnly(sg) && (local || p.reaches(ctx, sg)) {
			c.manager = sg
		}
	}
	return c, nil
}

// reaches reports whether another namespace's object really can manage the
// group. Anyone can write an id in an annotation, and that alone must not stop
// the owner.
func (p *Pass) reaches(ctx context.Context, sg *v1alpha1.SecurityGroup) bool {
	ctx, cancel := context.WithTimeout(ctx, rivalPatience)
	defer cancel()
	conn, err := p.Connector.Connect(ctx, sg)
	if err != nil || conn.Endpoint != p.conn.Endpoint {
		return false
	}
	g, err := conn.GetGroup(ctx, index.GroupID(sg))
	return err == nil && g.ProjectID == ProjectOf(sg, conn)
}

// conflict returns an error if the actor and the group's manager would undo each
// other's work.
func (p *Pass) conflict(c census, id string) error {
	m := c.manager
	if m == nil || m.UID == p.mg.GetUID() || reconciler.ObserveOnly(p.mg) {
		return nil
	}
	if kindOf(p.mg) == v1alpha1.SecurityGroupKind {
		return status.Is(v1alpha1.ReasonConflict,
			"SecurityGroup %s/%s already manages group %s: delete one of the two objects, or set managementPolicies: [Observe] on one", m.Namespace, m.Name, id)
	}
	if m.Namespace != p.mg.GetNamespace() && reconciler.May(m).Update && sweeps(m, ledger.Read(m).About(id)) {
		return status.Is(v1alpha1.ReasonConflict,
			"SecurityGroup %s/%s manages group %s and removes other namespaces' rules: move this rule there, or set unmanagedRules: Report on it", m.Namespace, m.Name, id)
	}
	return nil
}

// ProjectOf returns the project that a group object's group must belong to.
func ProjectOf(sg *v1alpha1.SecurityGroup, conn *cloud.Conn) string {
	return cmp.Or(string(sg.Spec.ForProvider.ProjectID), conn.ProjectID)
}

// checkProject refuses a group that the login can merely see: an admin sees all,
// and a member those that others share.
func (p *Pass) checkProject(c census, g *neutron.Group) error {
	project := p.conn.ProjectID
	if sg, ok := p.mg.(*v1alpha1.SecurityGroup); ok {
		project = ProjectOf(sg, p.conn)
	} else if len(c.local) > 0 {
		project = ProjectOf(c.local[0], p.conn)
	}
	if g.ProjectID == project {
		return nil
	}
	return status.Is(v1alpha1.ReasonNotFound,
		"group %s belongs to project %s, not to %s: use that project's credentials, or a SecurityGroup with spec.forProvider.projectID", g.ID, g.ProjectID, project)
}
