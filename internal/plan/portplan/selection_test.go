package portplan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

func tagged(id string, tags ...string) secgroup.Port {
	return secgroup.Port{ID: id, Tags: tags, Groups: ids("default"), NetworkID: "n1"}
}

func target(group string, s portplan.Selector) portplan.Target {
	return portplan.Target{Name: group, Selector: s, Groups: []portplan.Group{{Ref: group, ID: group, Ready: true}}}
}

func onTag(group, tag string) portplan.Target {
	return target(group, portplan.Selector{Tags: []string{tag}})
}

// A fleet is one ReplaceDefault attachment and its cloud.
type fleet struct {
	portplan.World

	holdings  map[string]portplan.PortRecord
	selection portplan.Selection
	// rounds has what the ports carried after each round of writes.
	rounds []string
}

func newFleet(ports ...secgroup.Port) *fleet {
	return &fleet{World: portplan.World{Cloud: cloudOf(ports...)}}
}

func (f *fleet) String() string {
	var all []string
	for _, p := range f.Ports {
		all = append(all, p.ID+": "+carried(portplan.Step{Port: p}))
	}
	return strings.Join(all, ", ")
}

func (f *fleet) apply(targets ...portplan.Target) portplan.Report {
	for f.rounds = nil; ; f.rounds = append(f.rounds, f.String()) {
		plan := replacing(portplan.Attachment{Targets: targets, PortRecords: f.holdings, Selection: f.selection}).Plan(f.World)
		f.holdings, f.selection = plan.PortRecordsAhead(), portplan.ParseSelection(plan.Selection.String())
		if len(plan.Writes()) == 0 {
			return plan.Report()
		}
		for _, s := range plan.Writes() {
			f.Ports[slices.IndexFunc(f.Ports, func(p secgroup.Port) bool { return p.ID == s.Port.ID })].Groups = s.Groups()
		}
	}
}

func TestEditsOfSelectors(t *testing.T) {
	web, db, unborn := onTag("a", "web"), onTag("b", "db"), onTag("c", "cache")
	cases := map[string]struct {
		reason string
		edit   []portplan.Target
		want   string
		state  portplan.State
	}{
		"Misspelt":        {"The ports keep their groups.", []portplan.Target{web, onTag("b", "bd"), unborn}, "p: a, q: b, r: b", portplan.Held},
		"MisspeltNetwork": {"So they do for a network.", []portplan.Target{web, target("b", portplan.Selector{Tags: []string{"db"}, Networks: []string{"frnot"}})}, "p: a, q: b, r: b", portplan.Held},
		"RenamedToo":      {"A new tier may be the old one.", []portplan.Target{web, onTag("d", "bd"), unborn}, "p: a, q: b, r: b", portplan.Held},
		"Narrowed":        {"A selector that matches something is meant.", []portplan.Target{web, onTag("b", "primary"), unborn}, "p: a, q: b, r: default", portplan.Applied},
		"Removed":         {"A tier that never had ports holds no release.", []portplan.Target{web, unborn}, "p: a, q: default, r: default", portplan.Applied},
		"Moved":           {"A port that gets another group is not released.", []portplan.Target{web, onTag("b", "bd"), onTag("c", "db")}, "p: a, q: c, r: c", portplan.Applied},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFleet(tagged("p", "web"), tagged("q", "db", "primary"), tagged("r", "db"))
			if r := f.apply(web, db, unborn); r.State != portplan.Applied {
				t.Fatalf("a target with no port yet is not applied: %s", r.Message())
			}
			// A second pass must not take the edit for old news.
			for range 2 {
				if r := f.apply(tc.edit...); f.String() != tc.want || r.State != tc.state {
					t.Fatalf("%s Want %q in state %d, got %q in %d: %s", tc.reason, tc.want, tc.state, f, r.State, r.Message())
				}
			}
		})
	}
}

// Running providers have saved this format, and a changed digest would pass for an edit.
func TestSelectionFormat(t *testing.T) {
	f := newFleet(tagged("p", "web"))
	f.apply(onTag("a", "web"), target("b", portplan.Selector{PortIDs: ids("q"), ServerIDs: ids("vm"), Networks: []string{"front"}}))
	if got, want := f.selection.String(), "4c890230b024 59209cc73fae 75318c8846a3 f24fbdc81429"; got != want {
		t.Errorf("want %q, got %q", want, got)
	}
}

func TestUntaggingReleasesAPort(t *testing.T) {
	f := newFleet(tagged("p", "web"))
	f.apply(onTag("a", "web"))
	f.Ports[0].Tags = nil
	if r := f.apply(onTag("a", "web")); f.String() != "p: default" || r.State != portplan.Applied {
		t.Errorf("want the port released, got %q: %s", f, r.Message())
	}
}

func TestLivePortsAlwaysShareAGroup(t *testing.T) {
	for idle, want := range map[bool][]string{false: {"p: a default, q: b default", "p: a, q: b"}, true: {"p: a, q: b"}} {
		f := newFleet(tagged("p", "web"), tagged("q", "db"))
		f.Ports[0].Idle, f.Ports[1].Idle = idle, idle
		f.apply(onTag("a", "web"), onTag("b", "db"))
		if diff := cmp.Diff(want, f.rounds); diff != "" {
			t.Errorf("ports that are idle=%v (-want +got):\n%s", idle, diff)
		}
	}
}

func TestAPortWaitsForItsSubnetsEssentials(t *testing.T) {
	f := newFleet(tagged("p", "web"))
	f.Ports[0].FixedIPs = []secgroup.FixedIP{{SubnetID: "s"}}
	web := onTag("a", "web")
	web.ReadySubnets = ids("")
	if r := f.apply(web); f.String() != "p: default" || r.State != portplan.Waiting {
		t.Errorf("want the port to wait as it is, got %q: %s", f, r.Message())
	}
	old := onTag("b", "web")
	old.ReadySubnets, old.Leaving, web.ReadySubnets = ids(""), true, ids("s")
	if f.apply(old); f.String() != "p: default" {
		t.Errorf("want the port as it is while its only tier is leaving, got %q", f)
	}
	if f.apply(web, old); f.String() != "p: a" {
		t.Errorf("want its group alone, and no wait for a tier that is leaving, got %q", f)
	}
}

func TestSelectors(t *testing.T) {
	ports := []secgroup.Port{
		{ID: "nic", DeviceID: "vm", NetworkID: "n1"},
		{ID: "router", DeviceOwner: "network:router_interface", NetworkID: "n1"},
		{ID: "san", DeviceID: "vm", NetworkID: "n2"},
		{ID: "sub", DeviceID: "trunk", ServerID: "vm", NetworkID: "n1"},
		{ID: "unbound", NetworkID: "n1"},
	}
	vm := []v1alpha1.ID{"VM"}
	for want, s := range map[string]v1alpha1.PortSelector{
		"nic san sub":     {ServerIDs: vm},
		"nic sub":         {ServerIDs: vm, Networks: []v1alpha1.NetworkName{"front"}},
		"san":             {ServerIDs: vm, Networks: []v1alpha1.NetworkName{"N2"}},
		"nic sub unbound": {Networks: []v1alpha1.NetworkName{"front"}},
	} {
		a := portplan.FromSpec(v1alpha1.PortAttachmentParameters{Targets: []v1alpha1.AttachmentTarget{{GroupIDs: []v1alpha1.ID{"a"}, PortSelector: s}}}, nil)
		if got := strings.Join(a.Plan(portplan.World{Cloud: cloudOf(ports...)}).Report().Targets[0].PortIDs, " "); got != want {
			t.Errorf("%+v: want %q, got %q", s, want, got)
		}
	}
}
