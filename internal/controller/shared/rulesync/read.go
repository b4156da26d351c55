package rulesync

import (
	"context"
	"time"

	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
)

// Read locks a group, in place of any that the edit holds, and reads it. The read
// may be a shared one, which a plan replaces before anything is written.
func (e *Edit) Read(ctx context.Context, id string) (*neutron.Group, error) {
	return e.ReadTo(ctx, id, Sync)
}

// ReadTo is Read for a rule object with any intent.
func (e *Edit) ReadTo(ctx context.Context, id string, intent Intent) (*neutron.Group, error) {
	e.release() // Prefetch may wait for a list.
	e.Request.NextPoll = e.Conn.Reads.NextPoll
	// What is to be deleted, created or adopted is always read afresh.
	mayShare := !meta.WasDeleted(e.Object) && intent != Remove && e.State.ID == id
	if mayShare && e.Request.Resync {
		e.Conn.Reads.Prefetch(ctx, id, e.Request.Since, func() []cloud.PolledGroup { return e.polled(ctx) })
	}
	unlock, err := e.engine.locks.Lock(ctx, e.Object.GetNamespace()+"/"+id)
	if err != nil {
		return nil, err
	}
	e.groupID, e.unlock = id, unlock

	// A rule that landed after its object had left would stay. This comes after the
	// lock, as its last holder may have sent that rule.
	if left := e.engine.inFlight.left(e.Object); left > 0 && intent != Sync {
		return nil, queue.Postponed{For: left, Fresh: true}
	}
	if e.group = e.Conn.Reads.Group(id, e.Request.Since); e.group == nil || !mayShare {
		err = e.fetch(ctx)
	}
	return e.group, err
}

// Refresh replaces a shared read with one of the edit's own.
func (e *Edit) Refresh(ctx context.Context) error {
	if !e.readAt.IsZero() {
		return nil
	}
	return xperrors.Wrap(e.fetch(ctx), "cannot read the group")
}

// DropRead keeps the last read from other reconciles. Call it before deleting the group.
func (e *Edit) DropRead() { e.unread = true }

func (e *Edit) fetch(ctx context.Context) error {
	e.readAt, e.unread = e.now(), true
	g, err := e.api.GetGroup(ctx, e.groupID)
	if err == nil {
		e.group, e.unread = g, false
	}
	return err
}

// release hands on the last read, and then the lock.
func (e *Edit) release() {
	switch {
	case e.readAt.IsZero():
	case e.unread:
		e.Conn.Reads.Store(e.groupID, e.readAt, nil)
	default:
		e.Conn.Reads.Store(e.groupID, e.readAt, e.group)
	}
	e.unlock()
	e.unlock, e.readAt, e.unread = func() {}, time.Time{}, false
}

// polled returns the groups that the login's objects poll. What an error hides is
// only read later, on its own.
func (e *Edit) polled(ctx context.Context) []cloud.PolledGroup {
	var keys []index.Key
	for _, config := range e.Connector.Sharing(e.Conn) {
		keys = append(keys, index.UsesConfigNamed(config))
	}
	var polled []cloud.PolledGroup
	groups, _ := index.Find[*v1alpha1.SecurityGroup](ctx, e.Index, v1alpha1.SecurityGroupKind, keys...)
	for _, sg := range groups {
		if id := index.ExternalID(sg); neutron.IsID(id) && !meta.IsPaused(sg) {
			k := cloud.PolledGroup{ID: id}
			if n := sg.Status.AtProvider.RuleCount; n != nil {
				k.Rules = *n
			}
			polled = append(polled, k)
		}
	}
	rules, _ := index.Find[*v1alpha1.SecurityGroupRule](ctx, e.Index, v1alpha1.SecurityGroupRuleKind, keys...)
	for _, r := range rules {
		if id := r.Status.AtProvider.SecurityGroupID; neutron.IsID(id) && !meta.IsPaused(r) {
			polled = append(polled, cloud.PolledGroup{ID: id})
		}
	}
	return polled
}
