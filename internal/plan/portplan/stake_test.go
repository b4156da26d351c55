package portplan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A sharedPort is the port "p", and the attachments that select it.
type sharedPort struct {
	t           *testing.T
	groups      portplan.IDs
	attachments []*portplan.Attachment
}

func (p *sharedPort) join(namespace, group string, mode v1alpha1.AttachmentMode, age time.Duration) *portplan.Attachment {
	a := wanting(group, portplan.PortRecord{})
	a.Name, a.Namespace, a.Mode, a.Created = namespace+"/pa", namespace, mode, time.Time{}.Add(-age)
	p.attachments = append(p.attachments, &a)
	return &a
}

// run reconciles one attachment, with its record stored as text in between.
func (p *sharedPort) run(a *portplan.Attachment) portplan.State {
	w := portplan.World{Cloud: cloudOf(secgroup.Port{ID: "p", Groups: p.groups})}
	for _, peer := range p.attachments {
		if peer != a {
			w.Peers = append(w.Peers, *peer)
		}
	}
	plan := a.Plan(w)
	a.PortRecords = portplan.ParseRecord(portplan.Record{PortRecords: plan.PortRecordsAhead()}.String()).PortRecords
	for _, s := range plan.Writes() {
		p.groups = s.Groups()
	}
	return plan.Report().State
}

// settles runs all attachments until nothing changes, and checks the port and who is kept off it.
func (p *sharedPort) settles(when, groups string, barred ...*portplan.Attachment) {
	p.t.Helper()
	for range 3 {
		for _, a := range p.attachments {
			p.run(a)
		}
	}
	for _, a := range p.attachments {
		if got, want := p.run(a) == portplan.Conflict, slices.Contains(barred, a); got != want {
			p.t.Fatalf("%s: %s has a conflict: want %t, got %t", when, a.Name, want, got)
		}
	}
	if !p.groups.Equal(ids(groups)) {
		p.t.Fatalf("%s: want the groups %s, got %v", when, groups, p.groups.UnsortedList())
	}
}

func admit(namespace string) []v1alpha1.GroupSelector {
	return []v1alpha1.GroupSelector{{Namespace: namespace}}
}

func TestAPortStaysWithItsHolder(t *testing.T) {
	for _, age := range []time.Duration{-time.Hour, 0, time.Hour} {
		for _, mode := range modes {
			t.Run(fmt.Sprintf("%s guest, older by %s", mode, age), func(t *testing.T) {
				p := &sharedPort{t: t, groups: ids("default")}
				host := p.join("shop", "a", v1alpha1.ReplaceDefault, 0)
				p.settles("alone", "a")
				guest := p.join("ops", "b", mode, age)
				p.settles("not admitted", "a", guest)
				guest.Keep = admit("shop")
				p.settles("the guest admits the host", "a", guest)
				guest.Keep, host.Keep = nil, admit("ops")
				p.settles("admitted", "a b")
				guest.Mode = v1alpha1.Exclusive
				p.settles("the guest turns Exclusive", "a b")
				guest.Keep, host.Keep, guest.Targets = admit("shop"), nil, wanting("b c", portplan.PortRecord{}).Targets
				p.settles("no longer admitted", "a b", guest)

				stranger := p.join("blog", "d", v1alpha1.Exclusive, 2*time.Hour)
				host.Targets = nil
				p.settles("the host has left", "b c", stranger)
			})
		}
	}
}

func TestAGuestGainsNothingByRunningFirst(t *testing.T) {
	p := &sharedPort{t: t, groups: ids("default")}
	p.join("shop", "a", v1alpha1.ReplaceDefault, time.Hour).Keep = admit("ops")
	p.run(p.join("ops", "b", v1alpha1.Exclusive, 0))
	p.settles("a new port", "a b")
}
