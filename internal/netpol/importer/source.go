// Package importer writes a policy, or managed resources, for security groups that
// exist, and the flows for connections that were logged (learn.go). It does no I/O.
//
// A Source comes from Neutron, from a state file (state.go), or from the objects of
// crossplane-contrib/provider-openstack (contrib.go) or of ORC (orc.go). Import
//
//  1. makes a tier of each group, and a flow of each rule (draft.go);
//  2. folds those flows into few (fold.go), and names them (name.go);
//  3. prints them (manifest.go), reads that text back, and compares the rules that it
//     stands for with the source's (verify.go).
package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A Source is the groups to import.
type Source struct {
	Groups []Group
	// Notes are about no one group.
	Notes []string
	// Others has the names of groups that are not imported, by id, where known.
	Others map[string]string
}

// A Group is a security group as a source tells it. With no id, it is adopted by name.
// A rule's id finds it in the source: it may be a resource's address or an object's name.
type Group struct {
	secgroup.Group

	// Region is empty if the source does not tell, and so is ProjectID.
	Region string
	// Doubts are what the source leaves open, and only Neutron can settle.
	Doubts []string
	// Guessed are rules that the source only suggests. They are never imported.
	Guessed []secgroup.Rule
	// Incomplete is set if the group may have rules that are not in Rules.
	Incomplete bool
	// NamedOnly, if set, says where the source names the group. It tells too little of it for a takeover.
	NamedOnly string
}

// IsDefault reports whether this is the group that Neutron gives each project.
func (g Group) IsDefault() bool { return g.Name == secgroup.DefaultName }

// Select keeps the groups that have one of the names or ids, if any are given, and
// all of the tags. The default group is kept only if it is named.
func (s Source) Select(names, tags []string) (Source, error) {
	for _, name := range names {
		if len(s.Groups) > 0 && !slices.ContainsFunc(s.Groups, func(g Group) bool { return g.isCalled(name) && g.hasAll(tags) }) {
			return Source{}, fmt.Errorf("no group%s has the name or id %q: choose from %s", tagged(tags), name, s.names())
		}
	}
	out := Source{Notes: slices.Clone(s.Notes), Others: map[string]string{}}
	for _, g := range s.Groups {
		switch chosen := g.hasAll(tags) && (len(names) == 0 || slices.ContainsFunc(names, g.isCalled)); {
		case chosen && g.IsDefault() && len(names) == 0:
			out.Notes = append(out.Notes, `the project's "default" group is left out: name it with --group to import it`)
		case chosen:
			out.Groups = append(out.Groups, g)
			continue
		}
		out.Others[g.ID] = g.Name
	}
	if len(out.Groups) == 0 {
		return Source{}, out.nothing(tags)
	}
	return out, nil
}

func (s Source) nothing(tags []string) error {
	return fmt.Errorf("found no group%s to import%s", tagged(tags), strings.Join(append([]string{""}, s.Notes...), "\n  "))
}

// Unsettled returns what is safe to take over with no word from Neutron: each group keeps
// the rules that the source lacks, or cannot tell exactly.
func (s Source) Unsettled() (Source, error) {
	out := Source{Notes: slices.Clone(s.Notes), Others: s.Others}
	for _, g := range s.Groups {
		if g.Incomplete = true; g.NamedOnly == "" {
			out.Groups = append(out.Groups, g)
		} else {
			out.Notes = append(out.Notes, g.NamedOnly+" is not imported, since it tells too little of its group: add --cloud")
		}
	}
	if len(out.Groups) == 0 {
		return Source{}, out.nothing(nil)
	}
	out.Notes = append(out.Notes, "Neutron was not read, so unmanagedRules: Report keeps every rule that is not here: add --cloud to import them all")
	return out, nil
}

func (g Group) isCalled(name string) bool {
	return name != "" && (g.Name == name || strings.EqualFold(g.ID, name))
}

func (g Group) hasAll(tags []string) bool {
	return !slices.ContainsFunc(tags, func(tag string) bool { return !slices.Contains(g.Tags, tag) })
}

func tagged(tags []string) string {
	if len(tags) == 0 {
		return ""
	}
	return fmt.Sprintf(" with the tags %q", tags)
}

func (s Source) names() string {
	const most = 20
	var names []string
	for _, g := range s.Groups {
		names = append(names, cmp.Or(g.Name, g.ID))
	}
	if names = distinct(names); len(names) > most {
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}

// Settle returns the same groups as Neutron has them, given all of their project's.
func (s Source) Settle(live Source) (Source, error) {
	out := Source{Notes: slices.Clone(s.Notes), Others: map[string]string{}}
	for _, g := range live.Groups {
		out.Others[g.ID] = g.Name
	}
	for _, recorded := range s.Groups {
		found := slices.DeleteFunc(slices.Clone(live.Groups), func(g Group) bool {
			return g.ID != recorded.ID && (recorded.ID != "" || g.Name != recorded.Name)
		})
		if len(found) != 1 {
			return Source{}, fmt.Errorf("the cloud's project has %d groups that are %q, and not one: check --cloud, refresh the source, or choose others with --group",
				len(found), strings.TrimSpace(recorded.Name+" "+recorded.ID))
		}
		if g := found[0]; !slices.ContainsFunc(out.Groups, func(h Group) bool { return h.ID == g.ID }) {
			out.Groups, out.Notes = append(out.Groups, g), append(out.Notes, g.differences(recorded)...)
		}
	}
	return out, nil
}

// differences says where Neutron overrules a record: its owner may not know of either rule.
func (g Group) differences(recorded Group) []string {
	if recorded.NamedOnly != "" {
		return nil
	}
	var notes []string
	note := func(these, those []secgroup.Rule, text string) {
		known := map[rule.Rule]bool{}
		for _, r := range those {
			known[r.Meaning] = true
		}
		for _, r := range these {
			if !known[r.Meaning] {
				notes = append(notes, fmt.Sprintf("group %q: %s (%s) %s", g.Name, r.Meaning, r.ID, text))
			}
		}
	}
	note(g.Rules, slices.Concat(recorded.Rules, recorded.Guessed), "is in Neutron and not in the source: it is imported")
	note(recorded.Rules, g.Rules, "is in the source and not in Neutron: it is left out")
	return notes
}

// checkOneProject refuses groups that no one provider config can reach.
func (s Source) checkOneProject() error {
	var projects, regions []string
	for _, g := range s.Groups {
		projects, regions = append(projects, g.ProjectID), append(regions, g.Region)
	}
	for _, list := range [][]string{projects, regions} {
		if list = slices.DeleteFunc(distinct(list), func(s string) bool { return s == "" }); len(list) > 1 {
			return fmt.Errorf("the groups are spread over %q, and one import serves one project in one region: choose them with --group or --tag", list)
		}
	}
	return nil
}

// distinct returns a sorted copy of a list, without repeats.
func distinct[T cmp.Ordered](list []T) []T { return slices.Compact(slices.Sorted(slices.Values(list))) }
