package rulesync

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// A reader is a reconcile's way to Neutron. It remembers its last read, for other reconciles.
type reader struct {
	*cloud.Conn

	id    string
	began time.Time
	// group is nil once a write may have changed it.
	group *neutron.Group
}

func (r *reader) GetGroup(ctx context.Context, id string) (_ *neutron.Group, err error) {
	r.id, r.began = id, time.Now()
	r.group, err = r.Conn.GetGroup(ctx, id)
	return r.group, err
}

func (r *reader) CreateRules(ctx context.Context, g *neutron.Group, rules []neutron.Rule) ([]neutron.Rule, error) {
	r.group = nil
	return r.Conn.CreateRules(ctx, g, rules)
}

func (r *reader) DeleteRule(ctx context.Context, id string) error {
	r.group = nil
	return r.Conn.DeleteRule(ctx, id)
}

// Read locks a group, in place of any that the reconcile holds, and reads it. The read
// may be a shared one, which Plan replaces before anything is written.
func (p *Pass) Read(ctx context.Context, id string) (*neutron.Group, error) {
	p.release() // Prefetch may wait for a list.
	turn := reconciler.MetadataOf(ctx)
	turn.NextPoll = p.Conn.Reads.NextPoll
	// What is to be deleted, created or adopted is always read afresh.
	mayShare := !meta.WasDeleted(p.Object) && p.State.ID == id
	if mayShare && turn.Resync {
		p.Conn.Reads.Prefetch(ctx, id, turn.Since, func() []cloud.PolledGroup { return p.polled(ctx) })
	}
	if err := p.lock(ctx, id); err != nil {
		return nil, err
	}
	if g := p.Conn.Reads.Group(id, turn.Since); g != nil && mayShare {
		return g, nil
	}
	return p.api.GetGroup(ctx, id)
}

// ReadLanded is a fresh Read that first gives each bulk with the object's rules its
// time to land.
func (p *Pass) ReadLanded(ctx context.Context, id string) (*neutron.Group, error) {
	p.release()
	p.outwait(ctx) // What is polled already need not hold up the group's other objects.
	if err := p.lock(ctx, id); err != nil {
		return nil, err
	}
	p.outwait(ctx) // The lock's last holder may have sent this object's rule, and got no answer.
	return p.api.GetGroup(ctx, id)
}

// DeleteGroup deletes a group, and keeps the reconcile's read of it from other reconciles.
func (p *Pass) DeleteGroup(ctx context.Context, id string) error {
	p.api.group = nil
	return p.Conn.DeleteGroup(ctx, id)
}

// Shared reports whether what Read returned was not the reconcile's own read.
func (p *Pass) Shared() bool { return p.api.id == "" }

// Reread reads the locked group afresh.
func (p *Pass) Reread(ctx context.Context, id string) (*neutron.Group, error) {
	return p.api.GetGroup(ctx, id)
}

func (p *Pass) lock(ctx context.Context, id string) error {
	unlock, err := p.engine.locks.Lock(ctx, p.Object.GetNamespace()+"/"+id)
	if err == nil {
		p.unlock = unlock
	}
	return err
}

// release hands on the last read, and then the lock.
func (p *Pass) release() {
	if r := p.api; !p.Shared() {
		p.Conn.Reads.Store(r.id, r.began, r.group)
	}
	p.unlock()
	p.api, p.unlock = &reader{Conn: p.Conn}, func() {}
}

// polled returns the groups that the login's objects poll. What an error hides is
// only read later, on its own.
func (p *Pass) polled(ctx context.Context) []cloud.PolledGroup {
	var keys []index.Key
	for _, config := range p.Connector.Sharing(p.Conn) {
		keys = append(keys, index.UsesConfigNamed(config))
	}
	var polled []cloud.PolledGroup
	groups, _ := index.Find[*v1alpha1.SecurityGroup](ctx, p.Index, v1alpha1.SecurityGroupKind, keys...)
	for _, sg := range groups {
		if id := index.ExternalID(sg); neutron.IsID(id) && !meta.IsPaused(sg) {
			k := cloud.PolledGroup{ID: id}
			if n := sg.Status.AtProvider.RuleCount; n != nil {
				k.Rules = *n
			}
			polled = append(polled, k)
		}
	}
	rules, _ := index.Find[*v1alpha1.SecurityGroupRule](ctx, p.Index, v1alpha1.SecurityGroupRuleKind, keys...)
	for _, r := range rules {
		if id := r.Status.AtProvider.SecurityGroupID; neutron.IsID(id) && !meta.IsPaused(r) {
			polled = append(polled, cloud.PolledGroup{ID: id})
		}
	}
	return polled
}
