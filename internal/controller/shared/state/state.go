// Package state keeps, in one annotation, what a managed resource must remember
// about its resource. Unlike status, an annotation survives a backup and restore.
package state

import (
	"encoding/json"
	"fmt"
	"net/netip"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
)

const (
	// Prefix starts each annotation that the provider keeps for itself.
	Prefix = "neutron.m.crossplane.io/"
	// Annotation holds the state as JSON.
	Annotation = Prefix + "state"
)

// A State is about one Neutron resource. The zero value claims nothing.
type State struct {
	ruleplan.Record

	// ID is the resource that the fields up to Ready are about: for a rule
	// object, its group.
	ID string `json:"id,omitempty"`
	// Project and Region are those of the login that last saw the resource.
	Project string `json:"project,omitempty"`
	Region  string `json:"region,omitempty"`
	// Created is false for a resource that was adopted.
	Created bool `json:"created,omitempty"`
	// Found is set for one that was there already, and that the object did not ask for by id.
	// It is somebody else's, and so is never changed or deleted.
	Found bool `json:"found,omitempty"`
	// Claimed is set once the object is known to be the one that manages the resource.
	Claimed bool `json:"claimed,omitempty"`
	// Listed is set once the spec has had a rule or an address.
	Listed bool `json:"listed,omitempty"`
	// Ready is set once the whole spec has been in place.
	Ready bool `json:"ready,omitempty"`

	// InFlight has the creates that got no answer or, for an attachment, the write to a port.
	InFlight InFlight `json:"creates,omitzero"`
	// Replaced is a predecessor that is yet to be deleted.
	Replaced string `json:"replaced,omitempty"`

	// Remainders are the prefixes for which the object may have made an address group, of what blocks leave of them.
	Remainders []netip.Prefix `json:"remainders,omitempty"`

	// The rest are for the objects of a policy.

	// UID is that of the object that wrote the state. A restore changes the object's.
	UID types.UID `json:"uid,omitempty"`
	// Config is the one that last served Project and Region.
	Config *xpv2.ProviderConfigReference `json:"config,omitempty"`
	// Searched is set once an attachment has found no stale group of its policy on a port.
	Searched bool `json:"searched,omitempty"`
}

// Read returns an object's state. One that cannot be read claims nothing.
func Read(o metav1.Object) *State {
	s := &State{}
	if json.Unmarshal([]byte(o.GetAnnotations()[Annotation]), s) != nil {
		return &State{}
	}
	return s
}

// Write puts the state on the object in memory. It empties the annotation and never
// removes it, since the managed reconciler's retry after a conflict only adds them.
func (s *State) Write(o metav1.Object) {
	data, _ := json.Marshal(s) //nolint:errchkjson // Only a year past 9999 could fail.
	if string(data) != "{}" || o.GetAnnotations()[Annotation] != "" {
		meta.AddAnnotations(o, map[string]string{Annotation: string(data)})
	}
}

// About forgets all that is about another resource than this one.
func (s *State) About(id string) *State {
	if s.ID != id {
		*s = State{ID: id, InFlight: s.InFlight, Replaced: s.Replaced, Remainders: s.Remainders, UID: s.UID, Config: s.Config}
	}
	return s
}

// Owns reports whether the object is recorded as the one that manages a resource.
func (s *State) Owns(id string) bool { return s.ID == id && s.Claimed }

// SeenBy notes the login that has just read the resource.
func (s *State) SeenBy(login neutron.Session) { s.Project, s.Region = login.ProjectID, login.Region }

// TrustGone returns an error unless a 404 for this login means that the resource
// is gone. To another project or region, one that lives on is just as missing.
func (s *State) TrustGone(login neutron.Session) error {
	switch {
	case s.Project != "" && s.Project != login.ProjectID:
		return fmt.Errorf("%s was last seen from project %s, and the credentials are now for project %s", s.ID, s.Project, login.ProjectID)
	case s.Region != "" && login.Region != "" && s.Region != login.Region:
		return fmt.Errorf("%s was last seen in region %s, and the config is now for region %s", s.ID, s.Region, login.Region)
	}
	return nil
}
