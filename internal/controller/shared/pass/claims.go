package pass

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
)

// rivalPatience bounds the delay that another namespace's cloud can cause.
const rivalPatience = 5 * time.Second

// Claimants returns the objects of a kind that have a Neutron id, in all
// namespaces, the strongest claim first: one that is recorded, then the oldest.
func (p *Pass) Claimants(ctx context.Context, kind, id string) ([]index.Identified, error) {
	all, err := index.Find[index.Identified](ctx, p.Index, kind, index.HasID(id))
	if err != nil {
		return nil, err
	}
	if self, ok := p.Object.(index.Identified); ok && index.KindOf(self) == kind { // The cache may lag behind it.
		all = append(slices.DeleteFunc(all, func(o index.Identified) bool { return o.GetUID() == self.GetUID() }), self)
	}
	rank := func(o index.Identified) int {
		switch {
		case reconciler.ObserveOnly(o):
			return 2
		case state.Read(o).About(id).Claimed:
			return 0
		}
		return 1
	}
	slices.SortFunc(all, func(a, b index.Identified) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
			cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return all, nil
}

// An Owner reads the project that a resource belongs to.
type Owner func(ctx context.Context, conn *cloud.Conn, id string) (projectID string, err error)

// ManagerOf returns the one claimant that may write to a resource, or nil.
func (p *Pass) ManagerOf(ctx context.Context, claimants []index.Identified, id string, owner Owner) index.Identified {
	for _, o := range claimants {
		if reconciler.ObserveOnly(o) {
			break
		}
		reaches := func(ctx context.Context, conn *cloud.Conn) bool {
			project, err := owner(ctx, conn, id)
			// Reading it proves little: it may only be shared with that login.
			return err == nil && project == Project(conn, o.Identity().ProjectID) && conn.ActsFor(ctx, project)
		}
		if p.Credits(ctx, o, reaches) {
			return o
		}
	}
	return nil
}

// Credits reports whether another object's claim counts. Anyone can write an id
// in a spec or an annotation, so one from another namespace counts only if its
// own login reaches the same thing in the same cloud.
func (p *Pass) Credits(ctx context.Context, other index.Managed, reaches func(context.Context, *cloud.Conn) bool) bool {
	if other.GetNamespace() == p.Object.GetNamespace() {
		return true
	}
	ctx, cancel := context.WithTimeout(neutron.Urgent(ctx), rivalPatience)
	defer cancel()
	conn, err := p.Connector.Connect(ctx, other)
	return err == nil && conn.Endpoint == p.Conn.Endpoint && reaches(ctx, conn)
}
