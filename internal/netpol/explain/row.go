package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Status says how much of a row passes.
type Status string

// The statuses.
const (
	Passes Status = "passes"
	// Partly is for a tier that passes with only some of its addresses, or of the service.
	Partly Status = "partly"
	// Stopped is for a tier that a rule names, and whose own group is in the way.
	Stopped Status = "stopped"
	// Replies is for a stateless tier's rules for replies, which match new connections too.
	Replies Status = "replies"
	// OneWay is for connections that open, and of whose replies a stateless tier stops some or all.
	OneWay Status = "oneWay"
)

// A Row is a peer, and what passes between it and a tier.
type Row struct {
	Peer     string        `json:"peer"`
	IsTier   bool          `json:"isTier"`
	Services []string      `json:"services"`
	Families []rule.Family `json:"families"`
	Flows    []string      `json:"flows,omitempty"`
	Status   Status        `json:"status"`

	// In a cloud, At is the address that was asked about, PortIDs are the peer's, and Groups let it through at At.
	At      string   `json:"at,omitempty"`
	PortIDs []string `json:"portIDs,omitempty"`
	Groups  []string `json:"groups,omitempty"`
}

// A finding is a row in one family, for one span.
type finding struct {
	peer   string
	isTier bool
	status Status
	span   traffic.ServiceRange
	flows  []string
}

// addRows makes one row of a peer's findings, and of rows that differ only in family.
func addRows(rows []Row, f rule.Family, found []finding) []Row {
	type key struct {
		peer   string
		status Status
	}
	byPeer := map[key][]finding{}
	for _, one := range found {
		k := key{one.peer, one.status}
		byPeer[k] = append(byPeer[k], one)
	}
	for k, same := range byPeer {
		var spans []traffic.ServiceRange
		flows := map[string]bool{}
		for _, one := range same {
			spans = append(spans, one.span)
			for _, name := range one.flows {
				flows[name] = true
			}
		}
		row := Row{Peer: k.peer, IsTier: same[0].isTier, Status: k.status, Families: []rule.Family{f}, Flows: slices.Sorted(maps.Keys(flows))}
		for _, span := range traffic.Merge(spans) {
			row.Services = append(row.Services, span.String())
		}
		twin := slices.IndexFunc(rows, func(r Row) bool {
			return r.Peer == row.Peer && r.Status == row.Status && slices.Equal(r.Services, row.Services) && slices.Equal(r.Flows, row.Flows)
		})
		if twin < 0 {
			rows = append(rows, row)
		} else {
			rows[twin].Families = append(rows[twin].Families, f)
		}
	}
	return rows
}

// compareRows puts networks before tiers.
func compareRows(a, b Row) int {
	switch {
	case a.IsTier == b.IsTier:
		return cmp.Or(cmp.Compare(a.Peer, b.Peer), cmp.Compare(a.Status, b.Status))
	case a.IsTier:
		return 1
	}
	return -1
}
