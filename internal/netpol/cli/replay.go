package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/provider-neutron/provider-neutron/internal/netpol/packetlog"
	"github.com/provider-neutron/provider-neutron/internal/netpol/replay"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

type replayCmd struct {
	File string `arg:"" help:"The policy. - is standard input."`

	logFlags
	policyFlags
	cloudFlags

	Output string `default:"text" enum:"text,json" help:"Format: text or json." short:"o"`
}

func (*replayCmd) Help() string {
	return `A dry run: holds the connections that packet logs show as accepted against a policy, on the ports that it would have. It writes nothing to the cloud. The exit code is 1 if the policy would drop one.

Examples:

	netpol replay policy.yaml --cloud prod --log node*/ovn-controller.log*
	journalctl -u neutron-openvswitch-agent | netpol replay policy.yaml --cloud prod --log -`
}

// A replayReport is all that replay has found.
type replayReport struct {
	Project *shownProject     `json:"project"`
	Log     packetlog.Summary `json:"log"`
	// Dropped would not pass. Unknown may not, and Carried pass only through a group outside the policy.
	Dropped []replayed     `json:"dropped"`
	Unknown []replayed     `json:"unknown"`
	Carried []replayed     `json:"carried"`
	Flows   []replay.Usage `json:"flows"`
	Notes   []string       `json:"notes"`
}

type replayed struct {
	From        replayedEnd `json:"from"`
	To          replayedEnd `json:"to"`
	Service     string      `json:"service"`
	Connections int         `json:"connections"`
	Reason      string      `json:"reason"`
}

type replayedEnd struct {
	Address netip.Addr `json:"address"`
	PortID  string     `json:"portID,omitempty"`
	Name    string     `json:"name,omitempty"`
	Tiers   []string   `json:"tiers,omitempty"`
}

func newReplayedEnd(a netip.Addr, p *secgroup.Port, s replay.Side) replayedEnd {
	if p == nil {
		return replayedEnd{Address: a}
	}
	return replayedEnd{a, p.ID, p.Label(), s.Tiers}
}

func (e replayedEnd) String() string {
	if who := cmp.Or(strings.Join(e.Tiers, "+"), e.Name); who != "" {
		return fmt.Sprintf("%s (%s)", textfmt.Printable(who), e.Address)
	}
	return e.Address.String()
}

func (c *replayCmd) Run(ctx context.Context, env *Env) error {
	v, loaded, err := env.loadOne(c.File, c.policyFlags, false)
	if err != nil {
		return err
	}
	s, err := env.survey(ctx, c.cloudFlags, loaded)
	if err != nil {
		return err
	}
	l, err := env.readLogs(c.Log, &s.Cloud.Cloud)
	if err != nil {
		return err
	}
	verdicts, notes, err := s.judge(s.subjects[0], l)
	if err != nil {
		return err
	}
	r := replayReport{
		Project: s.cloud.shown(), Log: l.Summary, Dropped: []replayed{}, Unknown: []replayed{}, Carried: []replayed{},
		Flows: replay.Usages(v.Policy.Spec, s.subjects[0].Model, verdicts), Notes: slices.Concat(l.describe(), notes, guardrailNotes(v)),
	}
	lists := map[replay.Fate]*[]replayed{replay.Dropped: &r.Dropped, replay.Unknown: &r.Unknown, replay.Carried: &r.Carried}
	for _, v := range verdicts {
		if list := lists[v.Worse().Fate]; list != nil {
			*list = append(*list, replayed{newReplayedEnd(v.From, v.FromPort, v.Egress), newReplayedEnd(v.To, v.ToPort, v.Ingress), v.Service.String(), v.Count, v.Worse().Reason})
		}
	}
	if c.Output == "json" {
		err = writeIndentedJSON(env.Stdout, r)
	} else {
		err = r.print(env.Stdout, env.painter(env.Stdout))
	}
	if err == nil && len(r.Dropped) > 0 {
		return exitNo
	}
	return err
}

func (r replayReport) print(out io.Writer, p painter) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, textfmt.Printable(r.Project.String()))
	for _, note := range r.Notes {
		fmt.Fprintln(w, textfmt.Printable(note))
	}
	if len(r.Dropped) == 0 {
		fmt.Fprintf(w, "\n%s\n", p.paint(green, "The policy would drop none of the logged connections."))
	}
	printReplayed(w, p.paint(red, "Would be dropped"), r.Dropped)
	printReplayed(w, p.paint(yellow, "May be dropped"), r.Unknown)
	printReplayed(w, p.paint(yellow, "Would pass only through another group"), r.Carried)
	if len(r.Flows) > 0 {
		fmt.Fprintln(w, "\nFLOW\tHITS\tREMARK")
	}
	for _, f := range r.Flows {
		name, _ := policy.FlowLabel(f.Flow)
		switch {
		case f.Hits == 0:
			fmt.Fprintf(w, "%s\t0\tnot seen, which does not show that it is unused\n", name)
		case f.Wider != "":
			fmt.Fprintf(w, "%s\t%d\tfar wider than its use; %s\n", name, f.Hits, f.Wider)
		default:
			fmt.Fprintf(w, "%s\t%d\t-\n", name, f.Hits)
		}
	}
	return w.Flush()
}

// printReplayed shortens a long list by the clients of each service, so that a crowd of them hides nothing.
func printReplayed(w io.Writer, title string, all []replayed) {
	if len(all) == 0 {
		return
	}
	const mostClients, mostLines = 5, 200
	fmt.Fprintf(w, "\n%s:\n  FROM\tTO\tSERVICE\tCONNECTIONS\tWHY\n", title)
	printed, clients := 0, map[string]int{}
	for _, c := range all {
		key := c.To.String() + c.Service
		if clients[key]++; printed < mostLines && (clients[key] <= mostClients || len(all) <= mostLines) {
			fmt.Fprintf(w, "  %s\t%s\t%s\t%d\t%s\n", c.From, c.To, c.Service, c.Connections, textfmt.Printable(c.Reason))
			printed++
		}
	}
	if printed < len(all) {
		fmt.Fprintf(w, "  and %d more, which -o json lists\n", len(all)-printed)
	}
}
