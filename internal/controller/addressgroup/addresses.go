package addressgroup

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

const (
	// chunk is about four seconds of Neutron's time.
	chunk = 100
	// maxObserved keeps a status well inside etcd's limit on an object's size.
	maxObserved = 2000
)

func (d *driver) Plan(context.Context) error {
	d.State.Listed = d.State.Listed || len(d.wanted) > 0 && !reconciler.ObserveOnly(d.ag)
	return nil
}

// plan leaves an adopted group's addresses alone until a spec has said something of them.
func (d *driver) plan() ruleplan.AddressPlan {
	if len(d.wanted) == 0 && (reconciler.ObserveOnly(d.ag) || !d.State.Created && !d.State.Listed) {
		return ruleplan.AddressPlan{}
	}
	return ruleplan.Addresses(d.wanted, d.group.Addresses)
}

// ApplyParts adds before it removes, and removes nothing that overlaps an
// address that it failed to add.
func (d *driver) ApplyParts(ctx context.Context) error {
	var changes []string
	defer func() { d.RecordChanges(changes...) }()
	// Each answer is the group as it then is, so only a failure needs a read.
	step := func(verb string, addresses []string, send func(context.Context, string, []string) (*neutron.AddressGroup, error)) (err error) {
		var done []string
		for some := range slices.Chunk(addresses, chunk) {
			var g *neutron.AddressGroup
			if g, err = send(ctx, d.group.ID, some); err != nil {
				g, errRead := d.Conn.AddressGroups().Get(ctx, d.group.ID)
				d.group, d.unread = cmp.Or(g, d.group), errRead != nil
				break
			}
			d.group, done = g, append(done, some...)
		}
		if len(done) > 0 {
			changes = append(changes, verb+" "+textfmt.Summarize(done))
		}
		return err
	}

	if d.errAdd = step("Added", d.plan().Add, d.Conn.AddAddresses); !d.unread {
		d.errRemove = step("Removed", d.plan().Remove, d.Conn.RemoveAddresses)
	}
	// A refusal is no failure if another writer had made the same change.
	if p := d.plan(); d.unread || len(p.Add)+len(p.Remove) > 0 {
		if err := cmp.Or(d.errAdd, d.errRemove); err != nil {
			return fmt.Errorf("cannot change the addresses: %w", err)
		}
	}
	return nil
}

func (d *driver) Report() identity.Report {
	g := d.group
	if g == nil {
		d.ag.Status.AtProvider = v1alpha1.AddressGroupObservation{}
		return identity.Report{}
	}
	if d.unread {
		return identity.Report{Unread: true}
	}
	d.ag.Status.AtProvider = v1alpha1.AddressGroupObservation{
		ID: g.ID, Name: g.Name, Description: g.Description, ProjectID: g.ProjectID, AddressCount: new(len(g.Addresses)),
		Addresses: slices.Sorted(slices.Values(g.Addresses))[:min(len(g.Addresses), maxObserved)],
	}
	diff := identity.NewDiff(d.ag)
	d.text(diff)
	outcome, blocked := d.outcome()
	if outcome.Reason != v1alpha1.ReasonApplying { // The count must not dip during each retry.
		status.CountBlocked(d.ag, blocked)
	}
	return identity.Report{Parts: outcome, Invalid: d.invalid != nil, Attributes: diff.Names}
}

// outcome also returns how many unwanted addresses are blocked.
func (d *driver) outcome() (status.Outcome, int) {
	p := d.plan()
	differences := textfmt.Differences(p.Add, slices.Concat(p.Remove, p.Held))
	switch {
	case d.invalid != nil:
		return d.Prepare(), 0
	case differences == "":
		return status.Outcome{Reason: v1alpha1.ReasonApplied}, 0
	case !pass.Writes(d.ag, d.State):
		return status.Is(v1alpha1.ReasonDrifted, "the management policies forbid mending this: %s", differences), 0
	case len(p.Held) > 0 && d.errAdd != nil:
		return status.Is(v1alpha1.ReasonRevocationBlocked, "%s stays until %s can be added: %v", textfmt.Summarize(p.Held), textfmt.Summarize(p.Add), d.errAdd), len(p.Held)
	case len(p.Remove) > 0 && neutron.Refused(d.errRemove):
		return status.Is(v1alpha1.ReasonRevocationBlocked, "cannot remove %s: %v", textfmt.Summarize(p.Remove), d.errRemove), len(p.Remove)
	case len(p.Add) > 0 && neutron.Refused(d.errAdd):
		return status.Is(v1alpha1.ReasonRejected, "cannot add %s: %v", textfmt.Summarize(p.Add), d.errAdd), 0
	}
	return status.Is(v1alpha1.ReasonApplying, "%s", differences), 0
}
