// Package addressgroup manages Neutron address groups.
package addressgroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// Setup starts the controller once the kind has a CRD.
func Setup(o reconciler.Options) {
	reconciler.Setup(o, reconciler.Kind{Name: v1alpha1.AddressGroupKind, Guarded: true},
		func(s *reconciler.Scope, ag *v1alpha1.AddressGroup) managed.TypedExternalClient[*v1alpha1.AddressGroup] {
			e := &external{Scope: s, group: &identity.Resource[*neutron.AddressGroup]{Scope: s, Noun: "address group", API: newAPI, Marker: identity.Marker(ag)}}
			e.desired, e.invalid = parseAddresses(ag.Spec.ForProvider.Addresses)
			return e
		})
}

// An external lives for one reconcile, so what Observe learns, the rest can use.
type external struct {
	*reconciler.Scope

	group *identity.Resource[*neutron.AddressGroup]
	// desired are the spec's addresses, blocked or not.
	desired []netip.Prefix
	// invalid is why the spec cannot be applied.
	invalid error

	// errAdd and errRemove are this reconcile's failures, and unread is whether the
	// group may have changed since it was read.
	errAdd, errRemove error
	unread            bool
}

func (e *external) Observe(ctx context.Context, ag *v1alpha1.AddressGroup) (managed.ExternalObservation, error) {
	if meta.WasDeleted(ag) {
		err := e.group.FindToDelete(ctx)
		return managed.ExternalObservation{ResourceExists: e.group.Remains()}, err
	}
	if err := e.group.Find(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if !e.group.Exists() {
		ag.Status.AtProvider = v1alpha1.AddressGroupObservation{}
		return e.group.ObserveMissing(status.Checked(e.invalid))
	}
	if err := e.group.CheckOwner(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	e.State.Listed = e.State.Listed || len(e.desired) > 0 && !permit.ObserveOnly(ag)
	diff, _ := e.compare(ag)
	return e.group.Observation(diff)
}

// Create sends no address: Neutron stores them one by one after the group, and a
// long list would outlast the request.
func (e *external) Create(ctx context.Context, ag *v1alpha1.AddressGroup) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.group.CreateOnce(ctx, func(ctx context.Context) (*neutron.AddressGroup, error) {
		name := cmp.Or(ag.Spec.ForProvider.Name, ag.Name)
		g, err := e.Conn.AddressGroups().Create(ctx, neutron.AddressGroupFields{
			Text: neutron.Text{Name: &name, Description: &e.group.Marker}, Addresses: []string{}, ProjectID: string(ag.Spec.ForProvider.ProjectID),
		})
		if err != nil {
			return nil, identity.Explain(err, name)
		}
		ag.Status.AtProvider.ID = g.ID
		return g, nil
	})
}

// Update puts the addresses first: a slow or refused field must not delay a revocation.
func (e *external) Update(ctx context.Context, ag *v1alpha1.AddressGroup) (managed.ExternalUpdate, error) {
	errAddresses := e.syncAddresses(ctx)
	if e.unread {
		return managed.ExternalUpdate{}, status.Fail(ag, errAddresses)
	}
	var errFields error
	before, text := e.compare(ag)
	if g := e.group.Current; len(before.Fields) > 0 {
		stored, err := e.Conn.AddressGroups().Update(ctx, g.ID, neutron.AddressGroupFields{Text: text})
		if errFields = identity.Explain(err, ag.Spec.ForProvider.Name, ag.Spec.ForProvider.Description); err == nil {
			g.Name, g.Description = stored.Name, stored.Description
		}
	}
	after, _ := e.compare(ag)
	return managed.ExternalUpdate{}, e.group.FinishUpdate(ctx, before, after, errAddresses, errFields)
}

func (e *external) Delete(ctx context.Context, _ *v1alpha1.AddressGroup) (managed.ExternalDelete, error) {
	return managed.ExternalDelete{}, e.group.Delete(ctx)
}

func (*external) Disconnect(context.Context) error { return nil }

// maxObserved keeps a status well inside etcd's limit on an object's size.
const maxObserved = 2000

// compare sets status.atProvider from the last read, and returns how that differs from the spec.
func (e *external) compare(ag *v1alpha1.AddressGroup) (*identity.Diff, neutron.Text) {
	g, spec := e.group.Current, &ag.Spec.ForProvider
	ag.Status.AtProvider = v1alpha1.AddressGroupObservation{
		ID: g.ID, Name: g.Name, Description: g.Description, ProjectID: g.ProjectID, AddressCount: new(len(g.Addresses)),
		Addresses: slices.Sorted(slices.Values(g.Addresses))[:min(len(g.Addresses), maxObserved)],
	}
	diff := identity.NewDiff(ag, e.outcome())
	diff.Invalid = e.invalid != nil
	return diff, neutron.Text{Name: diff.Text("name", spec.Name, e.group.DefaultName(), g.Name), Description: diff.Text("description", spec.Description, "", g.Description)}
}

// api is Neutron's, with the way out in its errors.
type api struct {
	neutron.Collection[*neutron.AddressGroup, neutron.AddressGroupFields]
}

func newAPI(conn *cloud.Conn) identity.API[*neutron.AddressGroup] { return api{conn.AddressGroups()} }

func (a api) Delete(ctx context.Context, id string) error {
	err := a.Collection.Delete(ctx, id)
	if errors.Is(err, neutron.ErrInUse) {
		return fmt.Errorf("address group %s keeps its addresses, and will go once no rule has it for its remote", id)
	}
	return xperrors.Wrapf(err, "cannot delete address group %s", id)
}
