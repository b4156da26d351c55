package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/netpol/audit"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

type auditCmd struct {
	cloudFlags

	AllProjects           bool     `help:"Audit all that the login can see, as an admin."`
	Guardrails            []string `help:"Also report what breaks the guardrails in this file. It may be repeated." placeholder:"FILE" sep:"none"`
	AddressGroupsEnforced bool     `help:"The cloud is known to enforce rules with an address group."`
	FailOn                string   `default:"low" enum:"critical,high,medium,low,none" help:"The least severity that makes the exit code 1: critical, high, medium, low or none."`
	Output                string   `default:"text" enum:"text,markdown,json" help:"Format: text, markdown or json." short:"o"`
}

func (*auditCmd) Help() string {
	return `Judges each port by all of its groups together, and ranks what it finds. It needs no policy, and writes nothing to the cloud.

Examples:

	netpol audit --cloud prod
	netpol audit --cloud prod --fail-on high --guardrails guardrails.yaml
	netpol audit --cloud admin --all-projects -o json`
}

// An auditReport is all that audit has found.
type auditReport struct {
	// Project is nil for all projects.
	Project  *shownProject   `json:"project,omitempty"`
	Ports    int             `json:"ports"`
	Groups   int             `json:"groups"`
	Findings []audit.Finding `json:"findings"`
	Notes    []string        `json:"notes,omitempty"`
}

func (c *auditCmd) Run(ctx context.Context, env *Env) error {
	guardrails, problems := env.readGuardrails(c.Guardrails, nil)
	if errs := problems.Of(policy.Error); len(errs) > 0 {
		return errs
	}
	login, err := env.connect(ctx, c.cloudFlags)
	if err != nil {
		return err
	}
	r, projectID := auditReport{Project: login.shown()}, login.ProjectID
	if c.AllProjects {
		r.Project, projectID = nil, neutron.AllProjects
	}
	p, err := env.inventory(ctx, login, projectID)
	if err != nil {
		return err
	}
	if c.AllProjects && !slices.ContainsFunc(slices.Collect(maps.Values(p.Groups)), func(g *secgroup.Group) bool {
		return g.ProjectID != login.ProjectID && g.Name == secgroup.DefaultName
	}) {
		p.notes = append(p.notes, "This login sees no other project's default group, so it may not be an admin's, and the audit may be of its own project alone.")
	}
	p.AddressGroupsEnforced = c.AddressGroupsEnforced
	r.Ports, r.Groups, r.Notes, r.Findings = len(p.Ports), len(p.Groups), p.notes, audit.Audit(p.Cloud, guardrails.Limits(time.Now()))

	switch c.Output {
	case "json":
		err = writeIndentedJSON(env.Stdout, r)
	case "markdown":
		_, err = io.WriteString(env.Stdout, r.markdown())
	default:
		_, err = io.WriteString(env.Stdout, r.text(env.painter(env.Stdout)))
	}
	if err == nil && len(r.Findings) > 0 && r.Findings[0].Severity.AtLeast(audit.Severity(c.FailOn)) {
		return exitNo
	}
	return err
}

// folded gathers the findings that differ only in their subject.
func (r auditReport) folded() [][]audit.Finding {
	var all [][]audit.Finding
	index := map[[3]string]int{}
	for _, f := range r.Findings {
		key := [3]string{string(f.Severity), f.Fault, f.WayOut}
		if _, known := index[key]; !known {
			index[key], all = len(all), append(all, nil)
		}
		all[index[key]] = append(all[index[key]], f)
	}
	return all
}

// auditLines words some findings of one fault.
func auditLines(same []audit.Finding) []string {
	const most = 10
	var lines []string
	for _, f := range same[:min(len(same), most)] {
		lines = append(lines, f.Subject)
	}
	if len(same) > most {
		lines = append(lines, fmt.Sprintf("and %d more, which -o json lists", len(same)-most))
	}
	return append(lines, "Fault: "+same[0].Fault+".", "Way out: "+same[0].WayOut+".")
}

func (r auditReport) heading() string {
	where := "All projects"
	if r.Project != nil {
		where = r.Project.String()
	}
	return fmt.Sprintf("%s: %s, %s", where, textfmt.Count(r.Ports, "port"), textfmt.Count(r.Groups, "group"))
}

func (r auditReport) tally() string {
	counts := map[audit.Severity]int{}
	for _, f := range r.Findings {
		counts[f.Severity]++
	}
	var parts []string
	for _, s := range audit.Severities() {
		if counts[s] > 0 {
			parts = append(parts, fmt.Sprint(counts[s], " ", s))
		}
	}
	if parts == nil {
		return "No findings."
	}
	return textfmt.Count(len(r.Findings), "finding") + ": " + strings.Join(parts, ", ") + "."
}

func (r auditReport) text(p painter) string {
	var b strings.Builder
	fmt.Fprintln(&b, textfmt.Printable(r.heading()))
	for _, same := range r.folded() {
		shade := yellow
		if same[0].Severity.AtLeast(audit.High) {
			shade = red
		}
		fmt.Fprintf(&b, "\n%s %s\n", p.paint(shade, strings.ToUpper(string(same[0].Severity))), p.paint(bold, string(same[0].Kind)))
		for _, line := range auditLines(same) {
			fmt.Fprintf(&b, "  %s\n", textfmt.Printable(line))
		}
	}
	b.WriteString("\n")
	for _, note := range r.Notes {
		fmt.Fprintln(&b, "Note:", textfmt.Printable(note))
	}
	return b.String() + r.tally() + "\n"
}

// markdown puts all that comes from the cloud in code, where no mark-up, mention or link works.
func (r auditReport) markdown() string {
	var b strings.Builder
	block := func(lines ...string) {
		for i, line := range lines {
			lines[i] = textfmt.Printable(line) + "\n"
		}
		b.WriteString(fenced("text", strings.Join(lines, "")))
	}
	fmt.Fprintf(&b, "## Audit\n\n%s\n\n", r.tally())
	block(append([]string{r.heading()}, r.Notes...)...)
	for _, same := range r.folded() {
		fmt.Fprintf(&b, "### %s, %s\n\n", same[0].Kind, same[0].Severity)
		block(auditLines(same)...)
	}
	return strings.TrimSuffix(b.String(), "\n")
}
