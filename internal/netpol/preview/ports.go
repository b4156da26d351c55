package preview

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// attachment returns the policy's, and its world once each tier has a group.
func (p *planner) attachment(next *Policy) (portplan.Attachment, portplan.World) {
	world := p.cloud.world(next, p.ids)
	for _, g := range next.Groups {
		if id := p.ids[g.Tier]; p.found[g.Tier] == nil {
			world.Groups[id] = &secgroup.Group{ID: id, Name: g.Name, ProjectID: world.ProjectID, Stateless: g.Stateless}
		}
	}
	return p.cloud.attachment(next, p.ids), world
}

// portSteps plans the attachment, without the record that it keeps in the cluster.
func (p *planner) portSteps(next *Policy) {
	self, world := p.attachment(next)
	made := self.Plan(world)
	var moves []string
	counts := map[string]int{}
	for _, s := range made.Writes() {
		if s.Refusal != nil {
			continue
		}
		move := p.moveText(s)
		p.moves[s.Port.ID] = s
		p.step(SetPorts, "", s.Port.ID, "%s %s", s.Port, move)
		if counts[move]++; counts[move] == 1 {
			moves = append(moves, move)
		}
		for _, id := range sets.List(s.Remove) {
			if unclaimed(world, id) {
				say(&p.Unknown, "The provider manages %s, for a namespace that Neutron does not record. It stays on the ports if that namespace is in keepGroups, or if an attachment wants it there: plan with its policy in the file.",
					p.peerText(rule.FromGroup(id)))
			}
		}
	}
	for _, move := range moves {
		who := "1 port"
		if n := counts[move]; n > 1 {
			who = "Each of " + textfmt.Count(n, "port")
		}
		say(&p.Effects, "%s %s.", who, move)
	}
	report := made.Report()
	if report.State >= portplan.Rejected {
		say(&p.Unknown, "Some ports may not get their groups: %s.", report.Message())
	}
	p.noteOtherGroups(report)
	p.noteReleases(next, self, world)
}

// noteOtherGroups names those that stay on a tier's ports, since their rules count too.
func (p *planner) noteOtherGroups(report portplan.Report) {
	for _, t := range report.Targets {
		stay := sets.New[string]()
		for _, port := range p.cloud.Ports {
			if _, selected := slices.BinarySearch(t.PortIDs, port.ID); selected {
				stay.Insert(slices.DeleteFunc(p.groupsAfter(port).UnsortedList(), p.isTier)...)
			}
		}
		if len(stay) > 0 {
			say(&p.Notes, "Ports of tier %s keep %s, whose rules count too. netpol test says whether the policy holds all the same.", t.Name, p.groupsText(stay))
		}
	}
}

// noteReleases tells what becomes of the ports that have a tier's group and are not
// selected for it, if it was the provider that put it there.
func (p *planner) noteReleases(next *Policy, self portplan.Attachment, world portplan.World) {
	is := byTier(next.Groups)
	for _, port := range p.cloud.Ports {
		added := where(port.Groups, func(id string) bool { return p.isTier(id) && is[p.tiers[id]].Tier == "" }).Union(self.PortRecords[port.ID].Found)
		if len(added) > 0 {
			self.PortRecords[port.ID] = portplan.PortRecord{Added: added}
		}
	}
	self.Selection.Digest = "earlier" // Every selector may be new.
	made := self.Plan(world)
	for _, t := range made.Report().Targets {
		if t.State == portplan.Held {
			say(&p.Unknown, "If the attachTo of tier %s is new, the provider holds the edit: %s.", t.Name, t.Message())
		}
	}
	named, leaving := self.Named(world.Cloud), map[string][]secgroup.Port{}
	for _, s := range made.Writes() {
		for id := range s.Remove.Difference(p.moves[s.Port.ID].Remove) {
			leaving[p.tiers[id]] = append(leaving[p.tiers[id]], s.Port)
		}
		if _, stays := named[s.Port.ID]; !stays && self.Closes() {
			say(&p.Unknown, "A port that leaves the policy gets back the groups that the provider took off it, such as default, and all that those allow.")
		}
	}
	for _, tier := range slices.Sorted(maps.Keys(leaving)) {
		if is[tier].Tier != "" {
			say(&p.Unknown, "Tier %s comes off the ports that its attachTo does not select, if the provider put it there: %s.", tier, textfmt.Each(leaving[tier], secgroup.Port.String))
		}
	}
}

func where(ids portplan.IDs, keep func(string) bool) portplan.IDs {
	return sets.New(slices.DeleteFunc(ids.UnsortedList(), func(id string) bool { return !keep(id) })...)
}

func (p *planner) moveText(s portplan.Step) string {
	var parts []string
	if len(s.Add) > 0 {
		parts = append(parts, "gets "+p.groupsText(s.Add))
	}
	if len(s.Remove) > 0 {
		parts = append(parts, "loses "+p.groupsText(s.Remove))
	}
	return strings.Join(parts, " and ")
}

func (p *planner) groupsText(ids portplan.IDs) string {
	var names []string
	for id := range ids {
		names = append(names, p.peerText(rule.FromGroup(id)))
	}
	return strings.Join(sorted(names), ", ")
}
