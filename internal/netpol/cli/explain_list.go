package cli

import (
	"cmp"
	"context"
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
	return c.printListing(env, "Tier "+s.Tier, listing)
}

// listInCloud does the same for a port or a server.
func (c *explainCmd) listInCloud(ctx context.Context, env *Env, names *policy.Model, families []rule.Family) error {
	service, err := explain.ParseService(names, cmp.Or(c.Service, "any"), families)
	if err != nil {
		return err
	}
	login, err := env.connect(ctx, c.cloudFlags)
	if err != nil {
		return err
	}
	in, end, d := newInspector(login), c.To, rule.Ingress
	if in.portsOnly = true; end == "" {
		end, d = c.From, rule.Egress
	}
	ends, err := in.endpoints(ctx, end, d)
	if err != nil {
		return err
	}
	projectID := login.ProjectID
	if ends[0].Port != nil {
		projectID = ends[0].Port.ProjectID
	}
	p, err := env.inventory(ctx, login, projectID)
	if err != nil {
		return err
	}
	listing, err := explain.ListInCloud(p.Cloud, ends, d, service)
	if err != nil {
		return err
	}
	listing.Notes = slices.Concat(in.notes, p.notes, listing.Notes)
	return c.printListing(env, end, listing)
}

func (c *explainCmd) printListing(env *Env, subject string, listing explain.Listing) error {
	if c.Output == "json" {
		return writeIndentedJSON(env.Stdout, listing)
	}
	w := tabwriter.NewWriter(env.Stdout, 0, 0, 2, ' ', 0)
	switch {
	case len(listing.Peers) == 0:
		fmt.Fprintf(w, "%s allows no such %s.\n", textfmt.Printable(subject), listing.Direction)
	case listing.Tier == "":
		printCloudRows(w, listing.Direction, listing.Peers)
	default:
		printRows(w, listing.Direction, listing.Peers)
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

func printCloudRows(w io.Writer, d rule.Direction, rows []explain.Row) {
	fmt.Fprintln(w, "FROM\tTO\tSERVICES\tBY GROUP")
	for _, r := range rows {
		from, to, services := r.Peer, r.At, strings.Join(r.Services, ", ")
		if d == rule.Egress {
			from, to = to, from
		}
		if r.Status == explain.OneWay {
			services += " (replies are stopped)"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", textfmt.Printable(from), textfmt.Printable(to), services, textfmt.Printable(strings.Join(r.Groups, ", ")))
	}
	if slices.ContainsFunc(rows, func(r explain.Row) bool { return r.PortIDs == nil }) {
		fmt.Fprintln(w, "\nA row for addresses is about hosts outside the project. Its ports have rows of their own, with their groups in brackets.")
	}
}
