package securitygroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/status"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan"
)

// lateCreate is how many times longer than a bulk of rules a create is given to
// land after all. Once the object has gone, nothing would find the group.
const lateCreate = 8

// observeDeleted reports whether there is, or may yet be, anything to delete.
func (e *external) observeDeleted(ctx context.Context, sg *group) (bool, error) {
	err := e.find(ctx, sg)
	if err == nil && e.group != nil {
		err = e.pass.Plan(ctx, e.group, false)
	}
	// A group that is another object's, or another project's, is not this one's to
	// delete. Nor is the project's default group.
	if errors.As(err, &status.Outcome{}) || err == nil && e.group != nil && e.group.IsDefault() {
		e.group, err = nil, nil
	}
	if err != nil {
		return false, err
	}
	status.Progress(sg, true, v1alpha1.ReasonDeleting, "")
	return e.group != nil || len(e.strays) > 0 || e.createInDoubt(), e.pass.Save(ctx)
}

func (e *external) createInDoubt() bool {
	return e.pass.Ledger.Creates.Within(lateCreate * e.engine.SettleTime)
}

// Delete leaves the rules alone. They go with the group, and while a port keeps
// the group alive it still needs them.
func (e *external) Delete(ctx context.Context, sg *group) (managed.ExternalDelete, error) {
	err := e.deleteStrays(ctx)
	switch {
	case e.group != nil:
		err = cmp.Or(err, e.deleteGroup(ctx, e.group.ID))
	case err == nil && e.createInDoubt():
		err = errors.New("waiting briefly, since a request to create the group got no answer and may yet make one")
	}
	if err != nil {
		status.Progress(sg, true, v1alpha1.ReasonDeleting, err.Error())
	}
	return managed.ExternalDelete{}, cmp.Or(err, e.pass.Save(ctx))
}

func (e *external) deleteStrays(ctx context.Context) error {
	for _, g := range e.strays {
		if err := e.deleteGroup(ctx, g.ID); err != nil {
			return err
		}
		e.pass.Ledger.Creates.Settled()
		e.pass.Tell(fmt.Sprintf("Deleted group %s, made by a request that landed after its retry", g.ID))
	}
	return nil
}

func (e *external) deleteGroup(ctx context.Context, id string) error {
	switch err := e.conn.DeleteGroup(ctx, id); {
	case err == nil:
		return nil
	case errors.Is(err, neutron.ErrInUse):
		return fmt.Errorf("group %s keeps its rules, and will go once it is off %s", id, e.holders(ctx, id))
	default:
		return fmt.Errorf("cannot delete group %s: %w", id, err)
	}
}

// holders names the ports that use a group, which Neutron's refusal does not.
func (e *external) holders(ctx context.Context, id string) string {
	ports, err := e.conn.PortsUsing(ctx, id)
	switch {
	case err != nil:
		return fmt.Sprintf("its ports, which cannot be listed: %v", err)
	case len(ports) == 0:
		return "its ports, which belong to another project"
	}
	names := make([]string, len(ports))
	for i, p := range ports {
		names[i] = p.ID
		if p.Name != "" {
			names[i] += fmt.Sprintf(" %q", p.Name)
		}
		if p.DeviceID != "" {
			names[i] += fmt.Sprintf(" of device %q", p.DeviceID)
		}
	}
	return "these ports: " + plan.Summarize(names)
}
