package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// renderCellWidth is where a list of ports or addresses goes on in the next line.
const renderCellWidth = 40

func renderTable(paint painter, m *policy.Model) string {
	var b strings.Builder
	groups, total := m.Groups(), 0
	var anyNames, anySubnets bool
	for _, g := range groups {
		servers := m.SubnetServers(g.Tier, traffic.Any())
		names := slices.ContainsFunc(g.Entries, func(e policy.Entry) bool { return e.Peer.Remote != nil && e.Peer.Remote.FQDNs != nil })
		anyNames, anySubnets = anyNames || names, anySubnets || servers != ""
		facts := []string{"group " + textfmt.Printable(preview.GroupName(g)), countRules(g.Size(), names, servers != "")}
		if g.Stateless {
			facts = append(facts, "stateless")
		}
		fmt.Fprintf(&b, "%s: %s\n", paint.paint(bold, "Tier "+g.Tier), strings.Join(facts, ", "))
		if len(g.Entries) > 0 {
			b.WriteString(renderEntries(g.Entries))
		}
		if servers != "" {
			fmt.Fprintf(&b, "  Its essentials also let it out to the %s of its ports' subnets.\n", servers)
		}
		if preview.KeepsOthers(g) {
			b.WriteString("  Any other rules that the group has stay in force.\n")
		} else if len(g.Entries) == 0 && servers == "" {
			b.WriteString("  Nothing may enter or leave.\n")
		}
		b.WriteString("\n")
		total += g.Size()
	}
	fmt.Fprintf(&b, "Total: %s, %s\n", textfmt.Count(len(groups), "group"), countRules(total, anyNames, anySubnets))
	return b.String()
}

// countRules mentions those that cannot be counted from a file.
func countRules(n int, names, subnets bool) string {
	var more []string
	if names {
		more = append(more, "DNS names")
	}
	if subnets {
		more = append(more, "subnets")
	}
	if more == nil {
		return textfmt.Count(n, "rule")
	}
	return textfmt.Count(n, "rule") + " and those of " + strings.Join(more, " and ")
}

func renderEntries(entries []policy.Entry) string {
	// Ingress comes first: it is what a reviewer looks for.
	entries = slices.SortedStableFunc(slices.Values(entries), func(a, b policy.Entry) int { return cmp.Compare(b.Direction, a.Direction) })
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "  DIRECTION\tFAMILY\tSERVICE\tREMOTE\tFLOWS")
	for _, e := range entries {
		flows := slices.Clone(e.Flows)
		for i, name := range flows {
			if label, written := policy.FlowLabel(name); !written {
				flows[i] = "(" + label + ")"
			}
		}
		if e.Reply {
			flows[0] = "replies to " + flows[0]
		}
		if !e.ExpiresAt.IsZero() {
			flows = append(flows, "until "+e.ExpiresAt.Format(time.RFC3339))
		}
		cells := [][]string{
			{string(e.Direction)}, {cmp.Or(string(e.Family), "both")}, foldCell(renderServices(e)), foldCell(renderRemotes(e)), foldCell(flows),
		}
		for line := range max(len(cells[2]), len(cells[3]), len(cells[4])) {
			row := make([]string, len(cells))
			for i, cell := range cells {
				if line < len(cell) {
					row[i] = textfmt.Printable(cell[line])
				}
			}
			fmt.Fprintln(w, "  "+strings.Join(row, "\t"))
		}
	}
	w.Flush()

	var b strings.Builder
	for line := range strings.Lines(table.String()) {
		b.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return b.String()
}

// foldCell lists items in lines of about renderCellWidth.
func foldCell(items []string) []string {
	lines := []string{items[0]}
	for _, item := range items[1:] {
		last := &lines[len(lines)-1]
		if *last += ","; len(*last)+1+len(item) > renderCellWidth {
			lines = append(lines, item)
		} else {
			*last += " " + item
		}
	}
	return lines
}

// renderServices spells an entry's services as a flow would.
func renderServices(e policy.Entry) []string {
	if len(e.Ports) == 0 {
		return []string{traffic.Service{Protocol: e.Protocol, ICMP: e.ICMP}.String()}
	}
	services := make([]string, len(e.Ports))
	for i, ports := range e.Ports {
		services[i] = traffic.Service{Protocol: e.Protocol, Ports: ports}.String()
	}
	return services
}

func renderRemotes(e policy.Entry) []string {
	var out []string
	switch r := e.Peer.Remote; {
	case e.Peer.Name == "":
		for _, p := range e.Prefixes {
			out = append(out, p.String())
		}
	case r == nil:
		out = append(out, "tier "+e.Peer.Name)
	case r.TierRef != nil:
		out = append(out, "tier "+r.TierRef.String())
	case r.GroupRef != nil:
		out = append(out, "SecurityGroup "+r.GroupRef.Name)
	case r.GroupID != "":
		out = append(out, "group "+string(r.GroupID))
	case r.AddressGroupID != "":
		out = append(out, "address group "+string(r.AddressGroupID))
	default:
		for _, name := range r.FQDNs {
			out = append(out, string(name))
		}
		for _, except := range r.Except {
			out = append(out, "not "+except)
		}
	}
	return out
}
