package portplan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// Recover returns the records for an attachment that is new while its policy's groups are not, as
// far as the ports show them, and whether they differ from those that it has.
//
// A group that the policy created counts as added, so that it comes off a port that leaves the policy.
// Under ReplaceDefault, a port that is older than its groups and has no other must have had the default
// one. Any other port is owed nothing, since a wrong guess would open it.
func (a Attachment) Recover(w World, policy secgroup.Owner, defaultID string) (records map[string]PortRecord, changed bool) {
	records = map[string]PortRecord{}
	maps.Copy(records, a.PortRecords)
	created := func(id string) bool {
		if w.Groups[id] == nil {
			return false
		}
		o := secgroup.OwnerOf(w.Groups[id].Tags)
		return o.SamePolicy(policy) && !o.Imported
	}
	for _, p := range w.Ports {
		want, h := a.desire(w.Cloud, p), records[p.ID]
		lost := where(want.named.Intersection(p.Groups).Difference(h.Added), created)
		if len(lost) == 0 || want.unnamed || slices.ContainsFunc(w.Peers, func(peer Attachment) bool { return some(lost, peer.PortRecords[p.ID].wanted().Has) }) {
			continue
		}
		h.Added, h.Found = h.Added.Union(lost), h.Found.Difference(lost)
		older := func(id string) bool { return !p.Created.IsZero() && !p.Created.After(w.Groups[id].Created) }
		if a.Mode == v1alpha1.ReplaceDefault && defaultID != "" && lost.Equal(p.Groups) && where(lost, older).Equal(lost) {
			h.Removed = h.Removed.Union(sets.New(defaultID))
		}
		records[p.ID], changed = h, true
	}
	return records, changed
}
