package portplan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

func ids(text string) portplan.IDs { return sets.New(strings.Fields(text)...) }

// wanting returns an attachment for the port "p". A group that ends in ? is not ready.
func wanting(groups string, h portplan.PortRecord) portplan.Attachment {
	a := portplan.Attachment{Name: "other", PortRecords: map[string]portplan.PortRecord{"p": h}}
	for g := range strings.FieldsSeq(groups) {
		id, unready := strings.CutSuffix(g, "?")
		a.Targets = append(a.Targets, portplan.Target{Name: id, Selector: portplan.Selector{PortIDs: ids("p")}, Groups: []portplan.Group{{Ref: id, ID: id, Ready: !unready}}})
	}
	return a
}

func exclusive(a portplan.Attachment) portplan.Attachment {
	a.Mode = v1alpha1.Exclusive
	return a
}

func replacing(a portplan.Attachment, keep ...v1alpha1.GroupSelector) portplan.Attachment {
	a.Mode, a.Keep = v1alpha1.ReplaceDefault, keep
	return a
}

// ofOps moves an attachment to another namespace, and makes it the younger.
func ofOps(a portplan.Attachment) portplan.Attachment {
	a.Name, a.Namespace, a.Created = "ops/other", "ops", a.Created.Add(time.Hour)
	return a
}

func cloudOf(ports ...secgroup.Port) *secgroup.Cloud {
	c := &secgroup.Cloud{ProjectID: "project", Ports: ports, NetworkNames: map[string]string{"n1": "front", "n2": "storage"}, Groups: map[string]*secgroup.Group{
		"gone": {Hidden: true}, "stateless": {Stateless: true}, "lb": {Name: "lb-sg-1", Tags: []string{"octavia"}},
		"default": {Name: "default", ProjectID: "project"}, "theirs": {Name: "default", ProjectID: "another"},
	}}
	for id := range ids("a b c d x") {
		c.Groups[id] = &secgroup.Group{}
	}
	return c
}

func carried(s portplan.Step) string { return strings.Join(sets.List(s.Groups()), " ") }

func paused(a portplan.Attachment) portplan.Attachment {
	a.Passive = true
	return a
}

func TestPlan(t *testing.T) {
	type holding = portplan.PortRecord
	type keep = v1alpha1.GroupSelector
	type result struct {
		Groups, NextOwner string
		State             portplan.State
		Drift             bool
	}
	cases := map[string]struct {
		reason     string
		on         string
		self, peer portplan.Attachment
		doubt      bool
		want       result
	}{
		"Move": {
			reason: "One write swaps the groups.",
			on:     "a x", self: wanting("b", holding{Added: ids("a")}), want: result{Groups: "b x", State: portplan.Applying},
		},
		"MoveWaits": {
			reason: "The old group stays until the new one is ready.",
			on:     "a", self: wanting("b?", holding{Added: ids("a")}), want: result{Groups: "a", State: portplan.Blocked},
		},
		"MoveToAMissingGroup": {
			reason: "A mistyped id takes nothing off.",
			on:     "a", self: wanting("gone", holding{Added: ids("a")}), want: result{Groups: "a", State: portplan.Blocked},
		},
		"UnreadyAndOn": {
			reason: "Doubt about a group that is still named is no revocation, and Exclusive waits for it.",
			on:     "a x", self: exclusive(wanting("a?", holding{Added: ids("a")})), want: result{Groups: "a x", State: portplan.Waiting},
		},
		"Drift": {
			reason: "A group that it held has been taken off.",
			self:   wanting("a", holding{Found: ids("a")}), want: result{Groups: "a", State: portplan.Applying, Drift: true},
		},
		"Intruder": {
			reason: "A group has been put on a port that it keeps to itself.",
			on:     "a x", self: exclusive(wanting("a", holding{Added: ids("a")})), want: result{Groups: "a", State: portplan.Applying, Drift: true},
		},
		"DyingAndNamed": {
			reason: "A group that is still named stays, though it is being deleted.",
			on:     "dying", self: wanting("dying?", holding{Added: ids("dying")}), want: result{Groups: "dying", State: portplan.Waiting},
		},
		"DyingAndForeign": {
			reason: "A dying group that it never named is not its to remove.",
			on:     "a dying", self: wanting("a", holding{}), want: result{Groups: "a dying"},
		},
		"GiveBack": {
			reason: "What is gone, or soon will be, is not given back.",
			on:     "a", self: wanting("", holding{Added: ids("a"), Removed: ids("x gone dying")}), want: result{Groups: "x", State: portplan.Applying},
		},
		"MixInOneSpec": {
			reason: "The first target gets its group.",
			self:   wanting("stateless a", holding{}), want: result{Groups: "stateless", State: portplan.Rejected},
		},
		"HeirYetToRun": {
			reason: "The pair must not be forgotten before its other owner has recorded it.",
			on:     "a", self: wanting("", holding{Added: ids("a")}), peer: wanting("a", holding{}), want: result{Groups: "a", NextOwner: "other"},
		},
		"HeirPaused": {
			reason: "A paused attachment keeps its group, and holds up no deletion.",
			on:     "a", self: wanting("", holding{Added: ids("a")}), peer: paused(wanting("a", holding{})), want: result{Groups: "a"},
		},
		"HeirOfTaken": {
			reason: "What another Exclusive would take again is left to it.",
			on:     "b", self: wanting("", holding{Removed: ids("x")}), peer: exclusive(wanting("b", holding{})), want: result{Groups: "b", NextOwner: "other"},
		},
		"PeerMoving": {
			reason: "Exclusive leaves no gap in another attachment's move.",
			on:     "a x", self: exclusive(wanting("a", holding{})), peer: wanting("b?", holding{Found: ids("x")}), want: result{Groups: "a x"},
		},
		"PeerMissing": {
			reason: "Halfway through a restore it still spares what it spared, and only that.",
			on:     "a b x", self: exclusive(wanting("a", holding{Retained: ids("b")})), doubt: true, want: result{Groups: "a b", State: portplan.Applying},
		},
		"ReplaceDefault": {
			reason: "Only the project's own default group goes, in the write that adds the new one.",
			on:     "default theirs x", self: replacing(wanting("a", holding{})), want: result{Groups: "a theirs x", State: portplan.Applying},
		},
		"DefaultComesBack": {
			reason: "A released port is as it was.",
			on:     "a", self: replacing(wanting("", holding{Added: ids("a"), Removed: ids("default")})), want: result{Groups: "default", State: portplan.Applying},
		},
		"KeptByName": {
			reason: "A pattern keeps a group on.",
			on:     "lb x", self: exclusive(replacing(wanting("a", holding{}), keep{Name: "lb-*"})), want: result{Groups: "a lb", State: portplan.Applying},
		},
		"KeptByTagAndNamespace": {
			reason: "So do a tag and an owner.",
			on:     "b lb x", self: exclusive(replacing(wanting("a", holding{}), keep{Tag: "octavia"}, keep{Namespace: "ops"})), want: result{Groups: "a b lb", State: portplan.Applying},
		},
		"KeptLater": {
			reason: "What was taken comes back once it is kept.",
			on:     "a", self: exclusive(replacing(wanting("a", holding{Added: ids("a"), Removed: ids("lb x")}), keep{Name: "lb-*"})), want: result{Groups: "a lb", State: portplan.Applying},
		},
		"HeldByAnother": {
			reason: "Another namespace adds nothing to a port that is held, though it be the older.",
			on:     "b", self: wanting("a", holding{}), peer: ofOps(replacing(wanting("b", holding{Added: ids("b")}))), want: result{Groups: "b", State: portplan.Conflict},
		},
		"HeldAdditively": {
			reason: "Additive holds no port.",
			on:     "b", self: wanting("a", holding{}), peer: ofOps(wanting("b", holding{Added: ids("b")})), want: result{Groups: "a b", State: portplan.Applying},
		},
		"NewPortGoesToTheOlder": {
			reason: "Who runs first does not matter.",
			on:     "default", self: ofOps(replacing(wanting("b", holding{}))), peer: replacing(wanting("a", holding{})), want: result{Groups: "default", State: portplan.Conflict},
		},
		"Admitted": {
			reason: "The holder may let a namespace in.",
			on:     "a", self: ofOps(wanting("b", holding{})), peer: replacing(wanting("a", holding{Added: ids("a")}), keep{Namespace: "ops"}), want: result{Groups: "a b", State: portplan.Applying},
		},
		"Hidden": {
			reason: "Any write would lose a group that the login cannot read.",
			on:     "gone", self: wanting("a", holding{}), want: result{Groups: "a gone", State: portplan.Rejected},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			plan := tc.self.Plan(portplan.World{
				Cloud: cloudOf(secgroup.Port{ID: "p", Groups: ids(tc.on)}), Peers: []portplan.Attachment{tc.peer},
				PeersMissing: tc.doubt, Dying: ids("dying"), Owners: map[string]string{"b": "ops"},
			})
			s := plan.Steps[0]
			got := result{Groups: carried(s), NextOwner: s.NextOwner, State: plan.Report().State, Drift: s.Drift}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

// Running providers have saved this format.
func TestRecordFormat(t *testing.T) {
	const text = `{"uid":"u","refs":{"web":"a"},"ports":[{"ids":"p r","added":"a b","taken":"x"},{"ids":"q","found":"a","spared":"c"},{"ids":"s","added":"b","guest":true}]}`
	same := portplan.PortRecord{Added: ids("b a"), Removed: ids("x")}
	record := portplan.Record{
		UID: "u", Refs: map[string]string{"web": "a"},
		PortRecords: map[string]portplan.PortRecord{"p": same, "q": {Found: ids("a"), Retained: ids("c")}, "r": same, "s": {Added: ids("b"), Guest: true}},
	}
	if got := record.String(); got != text {
		t.Errorf("want %s, got %s", text, got)
	}
	for text, want := range map[string]portplan.Record{text: record, "": {}, `{"ports":7}`: {}} {
		if diff := cmp.Diff(want, portplan.ParseRecord(text), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%q: -want +got:\n%s", text, diff)
		}
	}
}

func TestCheckSize(t *testing.T) {
	uuid := func(i int) string { return fmt.Sprintf("%036d", i) }
	cases := map[string]struct {
		ports, kinds int
		want         string
	}{
		"AtTheLimit":    {ports: portplan.MaxPorts, kinds: 100},
		"TooManyPorts":  {ports: portplan.MaxPorts + 1, kinds: 1, want: "the limit is 2000"},
		"EachDifferent": {ports: portplan.MaxPorts, kinds: portplan.MaxPorts, want: "128 KiB"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := portplan.World{Cloud: cloudOf()}
			for i := range tc.ports {
				w.Ports = append(w.Ports, secgroup.Port{ID: uuid(i), Tags: []string{"web"}, Groups: ids(uuid(i % tc.kinds)), Idle: true})
			}
			a := portplan.Attachment{Mode: v1alpha1.Exclusive, Targets: []portplan.Target{{Selector: portplan.Selector{Tags: []string{"web"}}, Groups: []portplan.Group{{ID: uuid(-1), Ready: true}}}}}
			if err := a.Plan(w).CheckSize(nil); (err == nil) != (tc.want == "") || !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("want an error with %q, got %v", tc.want, err)
			}
		})
	}
}
