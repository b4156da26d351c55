// Package state keeps, in one annotation, what a managed resource must remember
// about its resource. Unlike status, an annotation survives a backup and restore.
package state

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

	// ID is the resource that all but Creates and Replaced is about: for a rule
	// object, its group.
	ID string `json:"id,omitempty"`
	// Project and Region are those of the login that last saw the resource.
	Project string `json:"project,omitempty"`
	Region  string `json:"region,omitempty"`
	// Created is false for a resource that was adopted.
	Created bool `json:"created,omitempty"`
	// Claimed is set once the object is known to be the one that manages the resource.
	Claimed bool `json:"claimed,omitempty"`
	// Listed is set once the spec has had a rule or an address.
	Listed bool `json:"listed,omitempty"`
	// Ready is set once the whole spec has been in place.
	Ready bool `json:"ready,omitempty"`

	// Creates is, for an attachment, its write to a port that got no answer.
	Creates Creates `json:"creates,omitzero"`
	// Replaced is a predecessor that is yet to be deleted.
	Replaced string `json:"replaced,omitempty"`
}

// Creates counts the requests to create a resource that may yet make one.
type Creates struct {
	Unanswered int       `json:"unanswered"`
	Last       time.Time `json:"last"`
	// Markers find what they make, even once the spec or the UID has changed.
	Markers []string `json:"markers,omitempty"`
}

// Sent counts a request. It is saved first, in case the process dies.
func (c *Creates) Sent(marker string) {
	c.Unanswered, c.Last = c.Unanswered+1, time.Now().UTC().Truncate(time.Second)
	if !slices.Contains(c.Markers, marker) {
		c.Markers = append(c.Markers, marker)
	}
}

// Settled takes off a request whose outcome has come to light.
func (c *Creates) Settled() {
	if c.Unanswered--; c.Unanswered <= 0 {
		*c = Creates{}
	}
}

// Within reports whether a request of the last d is still unanswered.
func (c *Creates) Within(d time.Duration) bool { return c.Unanswered > 0 && time.Since(c.Last) < d }

// Read returns an object's state. One that cannot be read claims nothing.
func Read(o metav1.Object) *State {
	l := &State{}
	if json.Unmarshal([]byte(o.GetAnnotations()[Annotation]), l) != nil {
		return &State{}
	}
	return l
}

// Write puts the state on the object in memory. It empties the annotation and never
// removes it, since the managed reconciler's retry after a conflict only adds them.
func (l *State) Write(o metav1.Object) {
	data, _ := json.Marshal(l) //nolint:errchkjson // Only a year past 9999 could fail.
	if string(data) != "{}" || o.GetAnnotations()[Annotation] != "" {
		meta.AddAnnotations(o, map[string]string{Annotation: string(data)})
	}
}

// About forgets all that is about another resource than this one.
func (l *State) About(id string) *State {
	if l.ID != id {
		*l = State{ID: id, Creates: l.Creates, Replaced: l.Replaced}
	}
	return l
}

// SeenBy notes the login that has just read the resource.
func (l *State) SeenBy(s neutron.Session) { l.Project, l.Region = s.ProjectID, s.Region }

// TrustGone returns an error unless a 404 for this login means that the resource
// is gone. To another project or region, one that lives on is just as missing.
func (l *State) TrustGone(s neutron.Session) error {
	switch {
	case l.Project != "" && l.Project != s.ProjectID:
		return fmt.Errorf("%s was last seen from project %s, and the credentials are now for project %s", l.ID, l.Project, s.ProjectID)
	case l.Region != "" && s.Region != "" && l.Region != s.Region:
		return fmt.Errorf("%s was last seen in region %s, and the config is now for region %s", l.ID, l.Region, s.Region)
	}
	return nil
}
