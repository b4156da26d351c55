package change

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/attach"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/spell"
)

// portSteps plans the attachment, without the record that it keeps in the cluster.
func (p *planner) portSteps(next *Policy) {
	self := attach.Attachment{Exclusive: next.Attachment.Mode == neutron.Exclusive}
	for _, t := range next.Attachment.Targets {
		target := attach.Target{
			Name: t.Tier, Groups: []attach.Group{{ID: p.ids[t.Tier], Ready: true}},
			PortIDs: sets.New(sorted(t.Ports.PortIDs)...), ServerIDs: sets.New(sorted(t.Ports.ServerIDs)...), Tags: sorted(t.Ports.PortTags),
		}
		self.Targets = append(self.Targets, target)
	}
	world := attach.World{Facts: map[string]attach.Fact{}}
	for _, port := range p.cloud.Ports {
		world.Ports = append(world.Ports, attachPort(port))
	}
	for id, g := range p.cloud.Groups {
		world.Facts[id] = attach.Fact{Name: g.Name, Stateless: g.Stateless}
	}
	for _, g := range next.Groups {
		if p.found[g.Tier] == nil {
			world.Facts[p.ids[g.Tier]] = attach.Fact{Name: g.Name, Stateless: g.Stateless}
		}
	}

	made := self.Plan(world)
	var moves []string
	ports, removed := map[string][]attach.Port{}, map[string]attach.IDs{}
	for _, s := range made.Writes() {
		move := p.moveText(s)
		p.moves[s.Port.ID] = s
		p.step(SetPorts, "", s.Port.ID, "%s %s", s.Port, move)
		if ports[move] == nil {
			moves = append(moves, move)
		}
		ports[move], removed[s.Port.ID] = append(ports[move], s.Port), s.Remove
		if len(s.Remove) > 0 {
			say(&p.Notes, "A port keeps any group that another PortAttachment wants on it.")
		}
	}
	for _, move := range moves {
		who := "1 port"
		if n := len(ports[move]); n > 1 {
			who = "Each of " + spell.Count(n, "port")
		}
		say(&p.Effects, "%s %s.", who, move)
	}
	if report := made.Report(nil); report.State >= attach.Rejected {
		say(&p.Unknown, "Some ports may not get their groups: %s.", report.Message())
	}
	for _, t := range self.Targets {
		id, alone := t.Groups[0].ID, attach.Attachment{Targets: []attach.Target{t}}
		strays := slices.DeleteFunc(p.cloud.carriers(id), func(port secgroup.Port) bool { return alone.Concerns(attachPort(port)) || removed[port.ID].Has(id) })
		if len(strays) > 0 {
			say(&p.Unknown, "Tier %s comes off the ports that its attachTo does not select, if the provider put it there: %s.", t.Name, plan.Each(strays, secgroup.Port.String))
		}
	}
}

func (p *planner) moveText(s attach.Step) string {
	var parts []string
	describe := func(verb string, ids attach.IDs) {
		var names []string
		for id := range ids {
			names = append(names, p.peerText(rule.FromGroup(id)))
		}
		if len(names) > 0 {
			parts = append(parts, verb+strings.Join(sorted(names), ", "))
		}
	}
	describe("gets ", s.Add)
	describe("loses ", s.Remove)
	return strings.Join(parts, " and ")
}

func attachPort(p secgroup.Port) attach.Port {
	return attach.Port{ID: p.ID, Name: p.Name, DeviceID: p.DeviceID, DeviceOwner: p.DeviceOwner, Tags: p.Tags, Groups: p.Groups, Unsecured: p.Unsecured}
}
