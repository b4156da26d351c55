package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/provider-neutron/provider-neutron/internal/netpol/explain"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// list prints all that can reach a tier, or that it can reach.
func (c *explainCmd) list(env *Env, p compiled, families []rule.Family) error {
	service, err := explain.ParseService(p.Model, cmp.Or(c.Service, "any"), families)
	if err != nil {
		return err
	}
	s := explain.Survey{Tier: c.To, Direction: rule.Ingress, Service: service}
	if c.To == "" {
		s.Tier, s.Direction = c.From, rule.Egress
	}
	listing, err := explain.List(p.Model, p.Spec, s)
	if err != nil {
		return err
	}
	listing.Notes = append(listing.Notes, p.notes...)
	if c.Output == "json" {
		return writeIndentedJSON(env.Stdout, listing)
	}
	w := tabwriter.NewWriter(env.Stdout, 0, 0, 2, ' ', 0)
	if len(listing.Peers) == 0 {
		fmt.Fprintf(w, "Tier %s allows no such %s.\n", s.Tier, s.Direction)
	} else {
		printRows(w, s.Direction, listing.Peers)
	}
	for _, note := range listing.Notes {
		fmt.Fprintln(w, "Note:", textfmt.Printable(note))
	}
	return w.Flush()
}

func printRows(w io.Writer, d rule.Direction, rows []explain.Row) {
	fmt.Fprintf(w, "%s\tSERVICES\tFAMILY\tFLOWS\tRESULT\n", map[rule.Direction]string{rule.Ingress: "FROM", rule.Egress: "TO"}[d])
	results := map[explain.Status]string{
		explain.Passes: "passes", explain.Partly: "passes in part", explain.Replies: "passes a rule for replies",
		explain.OneWay: "passes one way: replies are stopped", explain.Stopped: "stopped by its own " + string(d.Opposite()),
	}
	for _, r := range rows {
		if r.IsTier {
			r.Peer = "tier " + r.Peer
		}
		for i, name := range r.Flows {
			r.Flows[i], _ = policy.FlowLabel(name)
		}
		family := string(r.Families[0])
		if len(r.Families) > 1 {
			family = "both"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", textfmt.Printable(r.Peer), strings.Join(r.Services, ", "), family, textfmt.Printable(strings.Join(r.Flows, ", ")), results[r.Status])
	}
	if slices.ContainsFunc(rows, func(r explain.Row) bool { return !r.IsTier }) {
		fmt.Fprintln(w, "\nA row for a network is about hosts outside every tier. A tier has rows of its own.")
	}
}
