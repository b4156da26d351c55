package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// Records gathers groups and rules as other tools record them, in state files and in
// Kubernetes objects. The zero value is empty.
type Records struct {
	groups []recordedGroup
	rules  []recordedRule
	notes  []string
}

type recordedGroup struct {
	Group

	origin string
	// deletesDefaults is set if the group has none of Neutron's default rules but those that are listed.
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

func (r recordedRule) read() secgroup.Rule {
	f := r.fields
	f.RemoteGroupID, f.RemoteAddressGroupID = strings.ToLower(f.RemoteGroupID), strings.ToLower(f.RemoteAddressGroupID)
	if r.min != 0 || r.max != 0 {
		f.PortRangeMin = &r.min
	}
	if r.max != 0 {
		f.PortRangeMax = &r.max
	}
	meaning, _ := f.Rule() // The zero value is reported as unreadable.
	return secgroup.Rule{Meaning: meaning, Description: r.description, ID: r.origin}
}

func (g *recordedGroup) add(r recordedRule) {
	switch read := r.read(); {
	case !read.Meaning.Spec().Protocol.IsICMP() || r.max != 0:
		g.Rules = append(g.Rules, read)
	case r.min == 0:
		g.guess(r, "the source cannot tell ICMP type 0 from any type")
	default:
		g.guess(r, "the source cannot tell ICMP code 0 from any code")
	}
}

// guess keeps a rule out of the import, which might otherwise widen it.
func (g *recordedGroup) guess(r recordedRule, why string) {
	g.Guessed = append(g.Guessed, r.read())
	g.Doubts = append(g.Doubts, fmt.Sprintf("%s (%s) stays in Neutron as it is, since %s", r.origin, r.read().Meaning, why))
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
		g.Guessed = append(g.Guessed, secgroup.Rule{Meaning: rule.OpenEgress(f), ID: "a default rule"})
	}
	g.Doubts = append(g.Doubts, "its default egress rules stay in Neutron if it has them, since the source neither lists nor deletes them")
}

// lookalike matches a kind or a resource type that may be a group or a rule.
var lookalike = regexp.MustCompile(`(?i)sec(urity)?_?group|^openstack_fw_`)

const leftUnknown = "is not imported, since netpol does not read that kind: import its group with --cloud and no file"
