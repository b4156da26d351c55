package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// Records gathers groups and rules as terraform-provider-openstack records them, in
// state files and in contrib's objects. The zero value is empty.
type Records struct {
	groups []recordedGroup
	rules  []recordedRule
	notes  []string
}

type recordedGroup struct {
	Group

	origin          string
	deletesDefaults bool
	// object is nil for a group of a state.
	object *object
}

// The numbers of a recordedRule are 0 where Neutron has none.
type recordedRule struct {
	origin, description string
	fields              rule.Fields
	min, max            int
	// groupID is empty if the rule has only a reference.
	groupID string
	// refersTo is nil for a rule of a state.
	refersTo func(group *object) bool
}

// Len returns the number of resources that were read, or that a note tells of.
func (rs *Records) Len() int { return len(rs.groups) + len(rs.rules) + len(rs.notes) }

// Source gives each group its rules, and says what the records leave in doubt.
func (rs *Records) Source() Source {
	s, groups := Source{Notes: slices.Clone(rs.notes)}, slices.Clone(rs.groups)
	for _, r := range rs.rules {
		switch i := rs.groupOf(r); {
		case i >= 0:
			groups[i].add(r)
			continue
		case r.groupID != "":
			s.Notes = append(s.Notes, fmt.Sprintf("%s is not read, since no group in the source has the id %s: import that group from the cloud", r.origin, r.groupID))
		default:
			s.Notes = append(s.Notes, r.origin+" is not read, since the source does not tell which group it is in")
		}
		for i := range groups {
			groups[i].Incomplete = groups[i].Incomplete || r.groupID == "" || groups[i].ID == ""
		}
	}
	for i, g := range groups {
		if g.ID != "" && rs.indexOf(g.ID) != i {
			s.Notes = append(s.Notes, fmt.Sprintf("%s is a second record of group %s, which is imported once", g.origin, g.ID))
			continue
		}
		g.complete()
		s.Groups = append(s.Groups, g.Group)
	}
	return s
}

// indexOf returns the first group with an id, or -1.
func (rs *Records) indexOf(id string) int {
	return slices.IndexFunc(rs.groups, func(g recordedGroup) bool { return id != "" && strings.EqualFold(g.ID, id) })
}

// groupOf returns the index of a rule's group, or -1. An id is where the rule is,
// whatever its reference has come to mean.
func (rs *Records) groupOf(r recordedRule) int {
	found := rs.indexOf(r.groupID)
	if found >= 0 || r.refersTo == nil {
		return found
	}
	for i, g := range rs.groups {
		if g.object == nil || !r.refersTo(g.object) || r.groupID != "" && g.ID != "" {
			continue
		}
		if found >= 0 {
			return -1
		}
		if found = i; g.ID != "" {
			found = rs.indexOf(g.ID)
		}
	}
	return found
}

func (g *recordedGroup) add(r recordedRule) {
	f := r.fields
	f.RemoteGroupID, f.RemoteAddressGroupID = strings.ToLower(f.RemoteGroupID), strings.ToLower(f.RemoteAddressGroupID)
	if r.min != 0 || r.max != 0 {
		f.PortRangeMin = &r.min
	}
	if r.max != 0 {
		f.PortRangeMax = &r.max
	}
	meaning, _ := f.Rule() // The zero value is reported as unreadable.
	if meaning.Spec().Protocol.IsICMP() && r.max == 0 {
		lost := "code"
		if r.min == 0 {
			lost = "type"
		}
		g.Doubts = append(g.Doubts, fmt.Sprintf("%s is read as %s, but the source cannot tell ICMP %s 0 from any %[3]s", r.origin, meaning, lost))
	}
	g.Rules = append(g.Rules, secgroup.Rule{Meaning: meaning, Description: r.description, ID: r.origin})
}

// complete adds what no record lists.
func (g *recordedGroup) complete() {
	g.ID, g.Tags = strings.ToLower(g.ID), distinct(g.Tags)
	if g.ID == "" {
		g.Doubts = append(g.Doubts, g.origin+" has no id, so its group is adopted by name")
	}
	if g.Stateless {
		g.Doubts = append(g.Doubts, "it is read as stateless, which is also what is recorded on a cloud that has only stateful groups")
	}
	if g.deletesDefaults {
		return
	}
	for _, f := range rule.Families() {
		g.Rules = append(g.Rules, secgroup.Rule{Meaning: rule.OpenEgress(f), ID: "a default rule"})
	}
	g.Doubts = append(g.Doubts, "it is taken to have Neutron's two default egress rules, which the source neither lists nor deletes")
}
