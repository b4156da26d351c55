// Package ledger keeps, in one annotation, what a managed resource must remember
// about its group. Unlike status, an annotation survives a backup and restore.
package ledger

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-neutron/provider-neutron/internal/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan"
)

// Annotation holds the ledger as JSON.
const Annotation = "neutron.m.crossplane.io/state"

// A Ledger is about one Neutron group. The zero value claims nothing.
type Ledger struct {
	plan.Record

	// GroupID is the group that all but Creates is about.
	GroupID string `json:"groupID,omitempty"`
	// Project and Region are those of the login that last saw the group.
	Project string `json:"project,omitempty"`
	Region  string `json:"region,omitempty"`
	// Created is false for a group that was adopted.
	Created bool `json:"created,omitempty"`
	// Claimed is set once the object is known to be the one that manages the group.
	Claimed bool `json:"claimed,omitempty"`
	// ListedRules is set once the spec has had a rule.
	ListedRules bool `json:"listedRules,omitempty"`
	// Ready is set once the whole rule set has been in place.
	Ready bool `json:"ready,omitempty"`

	Creates Creates `json:"creates,omitzero"`
}

// Creates counts the requests to create a group that may yet make one.
type Creates struct {
	Unanswered int       `json:"unanswered"`
	Last       time.Time `json:"last"`
}

// Sent counts a request. It is saved first, in case the process dies.
func (c *Creates) Sent(now time.Time) {
	c.Unanswered, c.Last = c.Unanswered+1, now.UTC().Truncate(time.Second)
}

// Settled takes off a request whose outcome has come to light.
func (c *Creates) Settled() {
	if c.Unanswered--; c.Unanswered <= 0 {
		*c = Creates{}
	}
}

// Within reports whether a request of the last d is still unanswered.
func (c *Creates) Within(d time.Duration) bool { return c.Unanswered > 0 && time.Since(c.Last) < d }

// Read returns an object's ledger. One that cannot be read claims nothing.
func Read(o metav1.Object) *Ledger {
	l := &Ledger{}
	if json.Unmarshal([]byte(o.GetAnnotations()[Annotation]), l) != nil {
		return &Ledger{}
	}
	return l
}

// Write puts the ledger on the object in memory.
func (l *Ledger) Write(o metav1.Object) {
	data, _ := json.Marshal(l) //nolint:errchkjson // Only a year past 9999 could fail.
	if string(data) == "{}" {
		meta.RemoveAnnotations(o, Annotation)
		return
	}
	meta.AddAnnotations(o, map[string]string{Annotation: string(data)})
}

// About forgets all that is about another group than this one.
func (l *Ledger) About(groupID string) *Ledger {
	if l.GroupID != groupID {
		*l = Ledger{GroupID: groupID, Creates: l.Creates}
	}
	return l
}

// SeenBy notes the login that has just read the group.
func (l *Ledger) SeenBy(s neutron.Session) { l.Project, l.Region = s.ProjectID, s.Region }

// TrustGone returns an error unless a 404 for this login means that the group is
// gone. To another project or region, a group that lives on is just as missing.
func (l *Ledger) TrustGone(s neutron.Session) error {
	switch {
	case l.Project != "" && l.Project != s.ProjectID:
		return fmt.Errorf("group %s was last seen from project %s, and the credentials are now for project %s", l.GroupID, l.Project, s.ProjectID)
	case l.Region != "" && s.Region != "" && l.Region != s.Region:
		return fmt.Errorf("group %s was last seen in region %s, and the config is now for region %s", l.GroupID, l.Region, s.Region)
	}
	return nil
}
