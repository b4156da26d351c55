// Package identity ties an object to the Neutron resource whose id is its external name.
// It finds or imports the resource, checks who owns it, and creates it exactly once,
// whatever is lost on the way. The kinds call it from Observe, Create, Update and Delete.
package identity

import (
	"context"
	"fmt"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// An Item is a pointer to a resource as Neutron returns it.
type Item interface {
	comparable
	Metadata() neutron.Meta
}

// An API is the calls that all resources have.
type API[R Item] interface {
	// Get reads a resource. Only neutron.ErrNotFound means that it is gone.
	Get(ctx context.Context, id string) (R, error)
	// Find returns a project's resources that match exactly, in order of id.
	Find(ctx context.Context, q neutron.Query) ([]R, error)
	// Delete deletes a resource. One that is gone is no error.
	Delete(ctx context.Context, id string) error
}

// A Resource is one object's Neutron resource, for one reconcile.
type Resource[R Item] struct {
	*reconciler.Scope

	// Noun is the resource in messages, such as "group".
	Noun string
	// API returns the calls for a login: the object's own, or that of another owner.
	API func(*cloud.Conn) API[R]
	// Marker is the description that a new resource has until its id is saved. It is empty
	// if the resource cannot be created yet, and differs between one and its replacement.
	Marker string

	// Read, if set, replaces API's Get for the object's own resource.
	Read func(ctx context.Context, id string) (R, error)
	// OnCreated, if set, notes in the state what holds only of a new resource.
	OnCreated func(R)
	// Unlisted, if set, is another reason why a search may find nothing.
	Unlisted string

	// Current is the resource as last read or written, or nil if there is none.
	Current R
	// duplicates were made by a create that landed after its retry.
	duplicates []string
}

// Marker returns a Resource's Marker, given the fields that cannot change. Neutron
// takes no id or tag in a create, and names are not unique.
func Marker(mg index.Managed, immutable ...string) string {
	return fmt.Sprintf("[xp:creating %s]", strings.Join(append([]string{string(mg.GetUID())}, immutable...), " "))
}

// Exists reports whether a resource was found or created.
func (r *Resource[R]) Exists() bool {
	var none R
	return r.Current != none
}

func (r *Resource[R]) id() string {
	if !r.Exists() {
		return ""
	}
	return r.Current.Metadata().ID
}

func (r *Resource[R]) spec() v1alpha1.Identity { return r.Object.(index.Identified).Identity() }

func (r *Resource[R]) project() string { return r.Conn.Project(r.spec().ProjectID) }
