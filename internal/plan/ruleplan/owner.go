package ruleplan

import "github.com/provider-neutron/provider-neutron/internal/secgroup/rule"

// A Mode is what an owner can be expected to do.
type Mode int

// The standings.
const (
	// Active owners add the rules that they want and revoke those that they drop.
	Active Mode = iota
	// ReadOnly owners do not write: they are paused, observe-only or invalid. What
	// they want or hold is protected, and nobody waits for them.
	ReadOnly
	// Deleting owners are being deleted, and want nothing.
	Deleting
)

// An Owner is an object that wants rules in a group: the group's own object, or
// a rule object.
type Owner struct {
	// Object is the marker of a rule object, and empty for the group's object.
	Object  Marker
	Mode    Mode
	Entries []Entry
	// IgnoresMarkers is for a group object that has never listed a rule, so that
	// entry markers in the group are a predecessor's.
	IgnoresMarkers bool
	// AddressGroupsEnforced is what the owner's config says of the cloud.
	AddressGroupsEnforced bool
	// InFlight is set while a request with its rules has had no answer. Neutron
	// lists a bulk's rules at once, and only then hands them to its backend.
	InFlight bool
	Record   Record
}

// A Record is what an owner must remember about rules whose markers do not say.
type Record struct {
	// Adopted rules were wanted and already there. They count as the owner's own.
	Adopted IDs `json:"adopted,omitempty"`
	// Shared rules stay only because another owner wants them. Should that owner
	// vanish, as it does halfway through a restore, they get a grace period.
	Shared IDs `json:"lent,omitempty"`
	// Defaults are what Neutron put in the group when the provider created it.
	Defaults IDs `json:"defaults,omitempty"`
	// Twins are the sets of rules that share an ACL with a wanted one.
	Twins []IDs `json:"twins,omitempty"`
	// Carved are the rules that a block has cut and that no spec would bring back.
	Carved []Carved `json:"carved,omitempty"`
}

// A Found is a rule that is in Neutron.
type Found struct {
	ID string
	// Rule is the zero value if the rule cannot be read.
	Rule rule.Rule
	// Prefixed is set if Neutron stores a prefix for it, be that only 0.0.0.0/0.
	Prefixed    bool
	Description string
	Marker      Marker
}

// NewFound reads a rule, given its prefix and its description as Neutron stores them.
func NewFound(id string, meaning rule.Rule, prefix, description string) Found {
	text, marker := SplitDescription(description)
	return Found{ID: id, Rule: meaning, Prefixed: prefix != "", Description: text, Marker: marker}
}

func (o *Owner) isGroup() bool { return o.Object == "" }

// marked reports whether the rule carries the owner's marker.
func (o *Owner) marked(f Found) bool {
	if o.isGroup() {
		return f.Marker == pieceMarker || f.Marker != "" && !f.Marker.OfObject() && !o.IgnoresMarkers
	}
	return f.Marker == o.Object
}

func (o *Owner) holds(f Found) bool { return o.marked(f) || o.Record.Adopted.Has(f.ID) }

// distrusts reports whether a rule of the owner's may be letting everyone through,
// which is worse than any cut: it goes without waiting for a replacement.
func (o *Owner) distrusts(f Found) bool {
	_, byAddressGroup := f.Rule.Spec().Remote.AddressGroup()
	return byAddressGroup && !o.AddressGroupsEnforced && o.holds(f)
}

// wants yields each rule that the owner wants, in the order of its spec.
func (o *Owner) wants(yield func(Want) bool) {
	if o.Mode == Deleting {
		return
	}
	for i := range o.Entries {
		for _, r := range o.Entries[i].Rules {
			if !yield(Want{Rule: r, Entry: &o.Entries[i]}) {
				return
			}
		}
	}
}
