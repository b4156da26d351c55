package demo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

// A row is one rule in words.
type row struct {
	// mark is "+" or "-" in a list of changes.
	mark                                              string
	id                                                string
	group, direction, family, protocol, ports, remote string
}

// rows returns the rules of the groups in reading order, with remote groups by name.
func rows(groups []raw.Group) []row {
	names := map[string]string{}
	for _, g := range groups {
		names[g.ID] = g.Name
	}
	var all []row
	for _, g := range groups {
		for _, r := range g.Rules {
			all = append(all, row{
				id: r.ID, group: g.Name, direction: r.Direction, family: r.Ethertype,
				protocol: valueOr(r.Protocol, "any"), ports: ports(r), remote: remote(r, names),
			})
		}
	}
	slices.SortFunc(all, compare)
	return all
}

func compare(a, b row) int {
	return cmp.Or(
		cmp.Compare(a.group, b.group),
		cmp.Compare(b.direction, a.direction), // Ingress first.
		cmp.Compare(a.remote, b.remote),
		cmp.Compare(a.protocol, b.protocol),
		cmp.Compare(a.ports, b.ports),
		cmp.Compare(a.family, b.family),
	)
}

func ports(r raw.Rule) string {
	switch {
	case r.PortMin == nil:
		return "any"
	case r.PortMax == nil || *r.PortMin == *r.PortMax:
		return strconv.Itoa(*r.PortMin)
	}
	return fmt.Sprintf("%d-%d", *r.PortMin, *r.PortMax)
}

func remote(r raw.Rule, groupNames map[string]string) string {
	switch {
	case r.RemoteGroupID != nil:
		return "group " + cmp.Or(groupNames[*r.RemoteGroupID], *r.RemoteGroupID)
	case r.RemoteAddressGroupID != nil:
		return "address group " + *r.RemoteAddressGroupID
	}
	return valueOr(r.RemoteIPPrefix, "anywhere")
}

func valueOr(s *string, fallback string) string {
	if s == nil {
		return fallback
	}
	return *s
}

// changes returns the rows that went and came, and how many stayed. It goes by
// id, so that a rule that was deleted and made again shows up.
func changes(before, after []row) (changed []row, kept int) {
	only := func(in, notIn []row, mark string) {
		for _, r := range in {
			if !slices.ContainsFunc(notIn, func(other row) bool { return other.id == r.id }) {
				r.mark = mark
				changed = append(changed, r)
			}
		}
	}
	only(before, after, "-")
	kept = len(before) - len(changed)
	only(after, before, "+")
	slices.SortStableFunc(changed, compare)
	return changed, kept
}

func table(rows []row) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	header := row{group: "GROUP", direction: "DIRECTION", family: "FAMILY", protocol: "PROTOCOL", ports: "PORTS", remote: "REMOTE"}
	for _, r := range append([]row{header}, rows...) {
		fmt.Fprintln(w, strings.Join([]string{r.mark, r.group, r.direction, r.family, r.protocol, r.ports, r.remote}, "\t"))
	}
	_ = w.Flush() // A strings.Builder does not fail.
	return strings.TrimSuffix(b.String(), "\n")
}
