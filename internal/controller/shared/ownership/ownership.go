// Package ownership decides which object may write to a Neutron resource that several name.
//
// Anyone can write an id in a spec or an annotation. So an object of another namespace
// counts only if its own login reaches the resource, and that check can fail to give an answer.
package ownership

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
)

// Candidates returns the objects of a kind that have a Neutron id, in all namespaces.
// Those that are recorded as its owner come first, then the oldest, and last those that only observe or are unconfirmed.
func Candidates(ctx context.Context, s *reconciler.Scope, kind, id string) ([]index.Identified, error) {
	all, err := index.Find[index.Identified](ctx, s.Index, kind, index.HasID(id))
	if self, ok := s.Object.(index.Identified); ok && index.KindOf(self) == kind { // The cache may lag behind it.
		all = append(slices.DeleteFunc(all, func(o index.Identified) bool { return o.GetUID() == self.GetUID() }), self)
	}
	rank := func(o index.Identified) int {
		switch {
		case bystander(o):
			return 2
		case state.Read(o).Owns(id):
			return 0
		}
		return 1
	}
	slices.SortFunc(all, func(a, b index.Identified) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
			cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return all, err
}

func bystander(o index.Identified) bool { return permit.ObserveOnly(o) || composed.Unconfirmed(o) }

// A Question asks who owns a resource.
type Question struct {
	ID         string
	Candidates []index.Identified
	// ProjectOf reads the resource's project with a candidate's login.
	ProjectOf func(ctx context.Context, conn *cloud.Conn, id string) (string, error)
	// Established is set if the asking namespace manages the resource already. A
	// candidate that was never verified then holds up nothing, least of all a revocation.
	Established bool
	// Namespace is the one that the resource's owner tags name, if any. Neutron's word needs no check.
	Namespace string
}

// An Owner is the one object that may write to a resource. Object is nil if there is none.
type Owner struct {
	Object index.Identified
	// Unverified is set if it only may be the owner.
	Unverified bool
}

// String names the owner.
func (o Owner) String() string {
	return index.KindOf(o.Object) + " " + client.ObjectKeyFromObject(o.Object).String()
}

// Find returns the owner. A candidate that cannot be checked keeps the resource for good
// if it was verified before. If not, it keeps it for the grace period, so that a forged
// claim with a dead login cannot block for ever. The verified owner and the start of
// the grace period go in the caller's dispute annotation.
func Find(ctx context.Context, s *reconciler.Scope, q Question) Owner {
	was, now := readDispute(s.Object, q.ID), dispute{ID: q.ID}
	defer func() { now.write(s.Object, was) }()
	candidates := slices.DeleteFunc(slices.Clone(q.Candidates), func(c index.Identified) bool { return permit.ObserveOnly(c) || Successor(c, q.Candidates) != nil })
	// An unconfirmed object keeps other namespaces out, and gives way within its own.
	if i := slices.IndexFunc(candidates, func(c index.Identified) bool { return c.GetNamespace() == q.Namespace }); i >= 0 {
		return Owner{Object: candidates[i]}
	}
	for _, c := range slices.DeleteFunc(candidates, bystander) {
		if c.GetNamespace() == s.Object.GetNamespace() {
			return Owner{Object: c}
		}
		name := client.ObjectKeyFromObject(c).String()
		switch answer := Verify(ctx, s, c, c.Identity().ProjectID, func(ctx context.Context, conn *cloud.Conn) (string, error) { return q.ProjectOf(ctx, conn, q.ID) }); {
		case answer == Yes, answer == Unknown && was.Owner == name:
			now.Owner = name
			return Owner{Object: c}
		case answer == Unknown && !q.Established:
			// The owner that was verified may yet come after this one.
			now.Owner, now.Since = was.Owner, cmp.Or(was.Since, time.Now().UTC())
			if time.Since(now.Since) < s.OwnerGracePeriod {
				return Owner{Object: c, Unverified: true}
			}
		}
	}
	return Owner{}
}

// Successor returns the candidate that supersedes an object, or nil.
func Successor(of index.Managed, candidates []index.Identified) index.Identified {
	if i := slices.IndexFunc(candidates, func(c index.Identified) bool { return composed.Supersedes(c, of) }); i >= 0 {
		return candidates[i]
	}
	return nil
}

// Annotation is on an object that wants a resource which another namespace claims.
const Annotation = state.Prefix + "dispute"

type dispute struct {
	ID string `json:"id"`
	// Owner is the object that was verified to own the resource.
	Owner string `json:"owner,omitempty"`
	// Since is when a candidate first could not be checked.
	Since time.Time `json:"since,omitzero"`
}

func readDispute(mg index.Managed, id string) dispute {
	var d dispute
	if json.Unmarshal([]byte(mg.GetAnnotations()[Annotation]), &d) != nil || d.ID != id {
		return dispute{ID: id}
	}
	return d
}

func (d dispute) write(mg index.Managed, was dispute) {
	switch d {
	case was:
	case dispute{ID: d.ID}:
		meta.RemoveAnnotations(mg, Annotation)
	default:
		data, _ := json.Marshal(d) //nolint:errchkjson // Only a year past 9999 could fail.
		meta.AddAnnotations(mg, map[string]string{Annotation: string(data)})
	}
}
