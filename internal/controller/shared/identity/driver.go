// Package identity is Observe, Create, Update and Delete for every kind whose
// external name is a Neutron id. It finds the resource, adopts it or creates it
// exactly once whatever is lost on the way, and sets the conditions. A Driver
// supplies what differs between kinds.
package identity

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// A Kind is a kind of resource that has an id.
type Kind[T index.Identified] struct {
	reconciler.Kind

	// Noun is the resource in messages, such as "group".
	Noun string
	// Unlisted, if set, is another reason why a search may find nothing.
	Unlisted string
	// Owner reads any such resource's project.
	Owner pass.Owner
	// Driver returns the driver for one reconcile.
	Driver func(context.Context, *pass.Pass, T) (Driver, error)
}

// A Driver acts on one object's resource for one reconcile, and holds what it last read.
type Driver interface {
	// Marker is what Create leaves on the resource for Find to know it by, until
	// its id is saved. It is empty if the resource cannot be created yet. It must
	// differ between resources of which one would replace the other.
	Marker() string
	// Find returns the project's resources that match exactly, in order of id.
	Find(ctx context.Context, q Query) ([]Candidate, error)
	// Read reads a resource. Only neutron.ErrNotFound means that it is gone.
	Read(ctx context.Context, id string) (projectID string, err error)

	// Prepare says why the resource cannot be created now, or returns ReasonApplying.
	Prepare() status.Outcome
	// Create makes the resource with its marker and no parts, as if it had then read it.
	Create(ctx context.Context) (id string, err error)
	// Created notes in the state anything that only holds of a new resource.
	Created()

	// Plan compares what was read with the spec.
	Plan(ctx context.Context) error
	// Report sets status.atProvider from what was last read, and judges it.
	Report() Report
	// ApplyParts changes the resource's rules or addresses, and reads them back.
	ApplyParts(ctx context.Context) error
	// ApplyAttributes changes all else that can change in place.
	ApplyAttributes(ctx context.Context) error

	// Permanent reports whether what was read must outlive its object.
	Permanent() bool
	// Delete deletes a resource. One that is gone is no error.
	Delete(ctx context.Context, id string) error
	// Close ends the reconcile.
	Close()
}

// Plain is embedded by drivers for the methods that they have no use for.
type Plain struct{}

// Created does nothing.
func (Plain) Created() {}

// Plan does nothing.
func (Plain) Plan(context.Context) error { return nil }

// ApplyParts does nothing.
func (Plain) ApplyParts(context.Context) error { return nil }

// Permanent returns false.
func (Plain) Permanent() bool { return false }

// Close does nothing.
func (Plain) Close() {}

// A Query has either a marker, or a name and tags to import by.
type Query struct {
	ProjectID string
	Marker    string
	Name      string
	Tags      []string
}

// Filter returns the query as Neutron's filters, for a marker that is a description.
func (q Query) Filter() map[string]string {
	return map[string]string{"name": q.Name, "description": q.Marker}
}

// Matches reports whether a resource passes Filter exactly.
func (q Query) Matches(name, description string) bool {
	return (q.Name == "" || q.Name == name) && (q.Marker == "" || q.Marker == description)
}

// A Candidate is a resource that a query found.
type Candidate struct{ ID, Name string }

// Candidates describes what a list returned.
func Candidates[R any](found []R, describe func(R) (id, name string)) []Candidate {
	candidates := make([]Candidate, len(found))
	for i, r := range found {
		candidates[i].ID, candidates[i].Name = describe(r)
	}
	return candidates
}

// A Report is how a resource stands against its spec.
type Report struct {
	// Parts is about its rules or addresses, or a reference that it waits for.
	Parts status.Outcome
	// Unread is set if ApplyParts could not read its work back, so Parts is void.
	Unread bool
	// Invalid is set if the spec is rejected whole, and nothing may be written.
	Invalid bool
	// Attributes names the other fields that differ.
	Attributes []string
	// Unusable is set if one of them must be right before the first Ready.
	Unusable bool
	// Replace is set if one of them cannot change in place.
	Replace bool
	// IfRefused is set if one of them is what the resource is for, and so counts as
	// a part. It is the reason to give if the change is refused.
	IfRefused xpv2.ConditionReason
}

// Setup starts a kind's controller once the kind has a CRD.
func Setup[T index.Identified](o reconciler.Options, k Kind[T]) {
	reconciler.Setup(o, k.Kind, func(conn *cloud.Conn) managed.TypedExternalClient[T] {
		return &external[T]{kind: k, options: o, conn: conn}
	})
}
