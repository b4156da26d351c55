package identity

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// An external lives for one reconcile, so what Observe learns, the rest can use.
type external[T index.Identified] struct {
	kind    Kind[T]
	options reconciler.Options
	conn    *cloud.Conn

	mg     T
	pass   *pass.Pass
	driver Driver
	// id is empty if there is no resource. owner is then empty too.
	id, owner string
	// duplicates were made by a create that landed after its retry.
	duplicates []string
}

func (e *external[T]) Observe(ctx context.Context, mg T) (managed.ExternalObservation, error) {
	e.mg, e.pass = mg, pass.Begin(e.options, e.conn, mg)
	var err error
	if e.driver, err = e.kind.Driver(ctx, e.pass, mg); err != nil {
		return managed.ExternalObservation{}, err
	}
	if meta.WasDeleted(mg) {
		exists, err := e.observeDeleted(ctx)
		return managed.ExternalObservation{ResourceExists: exists}, err
	}
	if err := e.find(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if e.id == "" {
		return e.observeMissing()
	}
	if err := e.admit(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if err := e.driver.Plan(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	r := e.report(nil)
	if err := e.pass.Save(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}

	idle := !r.Parts.Failed() && r.Parts.Reason != v1alpha1.ReasonApplying && len(r.Attributes) == 0 && !e.hasLeftovers()
	switch {
	case !e.writes(r) && r.Parts.Failed():
		return managed.ExternalObservation{}, status.Reported(r.Parts)
	case !e.writes(r) || idle:
		return reconciler.Idle(), nil
	}
	// Without the Update policy, it falls to Create to finish a new resource.
	return managed.ExternalObservation{ResourceExists: reconciler.May(mg).Update}, e.pass.SaveStatus(ctx)
}

func (e *external[T]) writes(r Report) bool {
	may := reconciler.May(e.mg)
	return !r.Invalid && pass.Writes(e.mg, e.pass.State) && (!r.Replace || may.Create && may.Delete)
}

func (e *external[T]) project() string { return pass.Project(e.conn, e.mg.Identity().ProjectID) }

// admit checks that the resource is this object's to manage, and records that.
func (e *external[T]) admit(ctx context.Context) error {
	// An admin sees every project's resources, and a member those that are shared.
	if e.owner != e.project() {
		return status.Is(v1alpha1.ReasonNotFound, "%s %s belongs to project %s, not to %s: use that project's credentials, or set spec.forProvider.projectID",
			e.kind.Noun, e.id, e.owner, e.project())
	}
	observer := reconciler.ObserveOnly(e.mg)
	if !observer {
		if err := e.checkClaim(ctx, e.id); err != nil {
			return err
		}
	}
	l := e.pass.State.About(e.id)
	l.SeenBy(e.conn.Session)
	l.Claimed = l.Claimed || !observer
	return nil
}

// checkClaim returns a Conflict if another object has a better claim to a resource.
func (e *external[T]) checkClaim(ctx context.Context, id string) error {
	claimants, err := e.pass.Claimants(ctx, e.kind.Name, id)
	if err != nil {
		return err
	}
	if m := e.pass.ManagerOf(ctx, claimants, id, e.kind.Owner); m.GetUID() != e.mg.GetUID() {
		return status.Is(v1alpha1.ReasonConflict, "%s %s/%s already manages %s %s: delete one of the two objects, or set managementPolicies: [Observe] on one",
			e.kind.Name, m.GetNamespace(), m.GetName(), e.kind.Noun, id)
	}
	return nil
}

func (e *external[T]) observeMissing() (managed.ExternalObservation, error) {
	e.driver.Report()
	noun, named := e.kind.Noun, index.ExternalID(e.mg)
	switch {
	case reconciler.ObserveOnly(e.mg) && named == "":
		return managed.ExternalObservation{}, status.Is(v1alpha1.ReasonNotFound, "there is nothing to observe: name the %s to adopt, or allow Create", noun)
	case reconciler.ObserveOnly(e.mg):
		return managed.ExternalObservation{}, status.Is(v1alpha1.ReasonNotFound, "%s %s no longer exists", noun, named)
	case !reconciler.May(e.mg).Create:
		status.Set(e.mg, false, status.Is(v1alpha1.ReasonDrifted, "the %s does not exist, and the management policies forbid creating it", noun))
		return managed.ExternalObservation{}, nil
	}
	if o := e.driver.Prepare(); o.Reason != v1alpha1.ReasonApplying {
		status.Set(e.mg, false, o)
		return reconciler.Idle(), o.Err()
	}
	status.Set(e.mg, false, status.Is(v1alpha1.ReasonApplying, "the %s is being created", noun))

	// The reconciler saves the object before it calls Create, so these ride along.
	// Every write counts: Crossplane throttles a composite whose children write often.
	l := e.pass.State
	if l.Created && !l.Ready && meta.ExternalCreateSucceededDuring(e.mg, e.options.RequestTimeout) {
		l.Creates.Sent(e.driver.Marker()) // Only just made, so a lagging replica may yet show it.
	}
	l.Creates.Sent(e.driver.Marker())
	l.Write(e.mg)
	meta.AddFinalizer(e.mg, managed.FinalizerName)
	return managed.ExternalObservation{}, nil
}

func (e *external[T]) Disconnect(context.Context) error {
	if e.driver != nil {
		e.driver.Close()
	}
	return nil
}
