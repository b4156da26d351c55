package portplan

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// Terms find the attachments that concern a port without a look at all of them: an attachment
// shares a term with each such port. It may share one with other ports too.

// anyPort is a term of every port.
const anyPort = "*"

// Terms returns those under which to index the attachment.
func (a Attachment) Terms() sets.Set[string] {
	terms := sets.KeySet(a.PortRecords)
	for _, t := range a.Targets {
		terms.Insert(t.PortIDs.UnsortedList()...).Insert(t.ServerIDs.UnsortedList()...).Insert(t.Tags...)
		if t.NeedsNova() || len(t.PortIDs)+len(t.ServerIDs)+len(t.Tags) == 0 {
			terms.Insert(anyPort)
		}
	}
	return terms
}

// TermsOf returns those to look up for some ports.
func TermsOf(ports ...secgroup.Port) sets.Set[string] {
	terms := sets.New[string]()
	for _, p := range ports {
		terms.Insert(anyPort, p.ID, p.DeviceID, p.ServerID).Insert(p.Tags...)
	}
	return terms
}
