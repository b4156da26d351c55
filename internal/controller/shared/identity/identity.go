// Package identity ties an object to the Neutron resource whose id is its external name.
// It finds or imports the resource, checks who owns it, and creates it exactly once,
// whatever is lost on the way. The kinds call it from Observe, Create, Update and Delete.
package identity

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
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
	// Recall, if set, finds what the object's policy made for an earlier object, or returns "".
	Recall func(context.Context) (id string, err error)
	// OwnerTags, if set, reads the policy that a resource belongs to.
	OwnerTags func(R) secgroup.Owner
	// ByContent is set if Marker is no description but the content, which anyone may have made.
	ByContent bool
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

// TierMarker returns the Marker of a tier's group, which any later object of the tier finds too.
func TierMarker(o secgroup.Owner) string {
	sum := sha256.Sum256([]byte(strings.Join(o.Tags(), " ")))
	return fmt.Sprintf("[xp:creating %x]", sum[:16])
}

// DefaultName returns the name for Current if the spec has none. What was adopted keeps its
// own, as others may know it by that.
func (r *Resource[R]) DefaultName() string {
	if r.State.Created {
		return r.Object.GetName()
	}
	return r.Current.Metadata().Name
}

func (r *Resource[R]) owner() secgroup.Owner {
	if r.OwnerTags == nil {
		return secgroup.Owner{}
	}
	return r.OwnerTags(r.Current)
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
