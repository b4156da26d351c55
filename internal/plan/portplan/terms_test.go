package portplan_test

import (
	"testing"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// An attachment that its terms missed would be no peer, and another would take its groups off.
func TestTermsFindEveryAttachmentThatConcernsAPort(t *testing.T) {
	nic := secgroup.Port{ID: "nic", DeviceID: "trunk", ServerID: "vm", Tags: []string{"web", "prod"}, ServerUnknown: true}
	selecting := func(s portplan.Selector) portplan.Attachment {
		return portplan.Attachment{Targets: []portplan.Target{onTag("a", "other"), target("b", s)}}
	}
	for name, tc := range map[string]struct {
		attachment portplan.Attachment
		concerns   bool
	}{
		"Port":           {selecting(portplan.Selector{PortIDs: ids("nic")}), true},
		"Device":         {selecting(portplan.Selector{ServerIDs: ids("trunk")}), true},
		"Server":         {selecting(portplan.Selector{ServerIDs: ids("vm")}), true},
		"Tags":           {selecting(portplan.Selector{Tags: []string{"prod", "web"}}), true},
		"Network":        {selecting(portplan.Selector{Networks: []string{"front"}}), true},
		"ServerName":     {selecting(portplan.Selector{PortIDs: ids("other"), ServerNames: []string{"web-*"}}), true},
		"ServerTags":     {selecting(portplan.Selector{Tags: []string{"db"}, ServerTags: []string{"web"}}), true},
		"ServerMetadata": {selecting(portplan.Selector{ServerMetadata: map[string]v1alpha1.MetadataValue{"role": "web"}}), true},
		"Record":         {portplan.Attachment{PortRecords: map[string]portplan.PortRecord{"nic": {Found: ids("a")}}}, true},
		"OtherPorts":     {selecting(portplan.Selector{PortIDs: ids("other"), Networks: []string{"front"}}), false},
	} {
		if concerns, found := tc.attachment.Concerns(nic), tc.attachment.Terms().HasAny(portplan.TermsOf(nic).UnsortedList()...); concerns != tc.concerns || found != tc.concerns {
			t.Errorf("%s: it concerns the port: %v, and is found: %v; want %v", name, concerns, found, tc.concerns)
		}
	}
}
