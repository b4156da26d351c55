// Package addressgroup manages Neutron address groups.
package addressgroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

type object = v1alpha1.AddressGroup

// Setup starts the controller once the kind has a CRD.
func Setup(o reconciler.Options) {
	identity.Setup(o, identity.Kind[*object]{
		Kind: reconciler.Kind{Name: v1alpha1.AddressGroupKind},
		Noun: "address group",
		Owner: func(ctx context.Context, c *cloud.Conn, id string) (string, error) {
			return c.AddressGroups().Owner(ctx, id)
		},
		Driver: newDriver,
	})
}

type driver struct {
	identity.Plain
	*pass.Pass

	ag     *object
	spec   *v1alpha1.AddressGroupParameters
	wanted []netip.Prefix
	// invalid is why the spec cannot be applied.
	invalid error

	// group is nil if there is none.
	group *neutron.AddressGroup
	// errAdd and errRemove are this reconcile's failures, and unread is whether the
	// group may have changed since it was read.
	errAdd, errRemove error
	unread            bool
}

func newDriver(_ context.Context, p *pass.Pass, ag *object) (identity.Driver, error) {
	d := &driver{Pass: p, ag: ag, spec: &ag.Spec.ForProvider}
	for i, address := range d.spec.Addresses {
		prefix, err := rule.ParsePrefix(string(address))
		if err != nil {
			d.invalid = cmp.Or(d.invalid, fmt.Errorf("addresses[%d]: %w", i, err))
			continue
		}
		d.wanted = append(d.wanted, prefix)
	}
	return d, nil
}

func (d *driver) Marker() string { return identity.DescriptionMarker(d.ag) }

func (d *driver) Find(ctx context.Context, q identity.Query) ([]identity.Candidate, error) {
	groups, err := d.Conn.AddressGroups().List(ctx, q.ProjectID, q.Filter(), func(g *neutron.AddressGroup) bool { return q.Matches(g.Name, g.Description) })
	return identity.Candidates(groups, func(g *neutron.AddressGroup) (string, string) { return g.ID, g.Name }), err
}

func (d *driver) Read(ctx context.Context, id string) (_ string, err error) {
	if d.group, err = d.Conn.AddressGroups().Get(ctx, id); err != nil {
		return "", err
	}
	return d.group.ProjectID, nil
}

func (d *driver) Prepare() status.Outcome {
	if d.invalid != nil {
		return status.Rejected(d.invalid)
	}
	return status.Outcome{Reason: v1alpha1.ReasonApplying}
}

// Create sends no address: Neutron stores them one by one after the group, and a
// long list would outlast the request.
func (d *driver) Create(ctx context.Context) (_ string, err error) {
	name := cmp.Or(d.spec.Name, d.ag.Name)
	d.group, err = d.Conn.AddressGroups().Create(ctx, neutron.AddressGroupFields{
		Text: neutron.Text{Name: &name, Description: new(d.Marker())}, Addresses: []string{}, ProjectID: string(d.spec.ProjectID),
	})
	if err != nil {
		return "", identity.Explain(err, name)
	}
	d.ag.Status.AtProvider.ID = d.group.ID
	return d.group.ID, nil
}

func (d *driver) text(diff *identity.Diff) neutron.Text {
	return neutron.Text{
		Name:        diff.Text("name", d.spec.Name, d.ag.Name, d.group.Name),
		Description: diff.Text("description", d.spec.Description, "", d.group.Description),
	}
}

func (d *driver) ApplyAttributes(ctx context.Context) error {
	g, err := d.Conn.AddressGroups().Update(ctx, d.group.ID, neutron.AddressGroupFields{Text: d.text(identity.NewDiff(d.ag))})
	if err != nil {
		return identity.Explain(err, d.spec.Name, d.spec.Description)
	}
	d.group.Name, d.group.Description = g.Name, g.Description
	return nil
}

func (d *driver) Delete(ctx context.Context, id string) error {
	switch err := d.Conn.AddressGroups().Delete(ctx, id); {
	case err == nil:
		return nil
	case errors.Is(err, neutron.ErrInUse):
		return fmt.Errorf("address group %s keeps its addresses, and will go once no rule has it for its remote", id)
	default:
		return fmt.Errorf("cannot delete address group %s: %w", id, err)
	}
}
