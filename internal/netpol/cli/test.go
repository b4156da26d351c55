package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

type testCmd struct {
	File string `arg:"" help:"The policy. - is standard input."`

	Output string `default:"text" enum:"text,json" help:"Format: text or json." short:"o"`

	policyFlags
	cloudFlags
}

func (*testCmd) Help() string {
	return `Gives the verdict of the PolicyEnforced condition, from the ports and rules that the cloud has now. It writes nothing to the cloud. The exit code is 0 if every policy holds, 1 if one does not or cannot be judged, and 2 for an error.

Examples:

	netpol test policy.yaml --cloud prod
	kubectl get cloudnetworkpolicy -o yaml | netpol test - --cloud prod`
}

// A testReport is all that test has found.
type testReport struct {
	Enforced bool                  `json:"enforced"`
	Policies []preview.Enforcement `json:"policies"`
	Project  *shownProject         `json:"project"`
}

func (c *testCmd) Run(ctx context.Context, env *Env) error {
	loaded, err := env.loadVerdicts([]string{c.File}, c.policyFlags, false)
	if err != nil {
		return err
	}
	if len(loaded.verdicts) == 0 {
		return noPolicy(fileName(c.File), c.policyFlags, loaded.passedOver)
	}
	s, err := env.survey(ctx, c.cloudFlags, loaded)
	if err != nil {
		return err
	}
	r := testReport{Project: s.cloud.shown()}
	for _, each := range s.subjects {
		e, err := s.Test(each.Policy)
		if err != nil {
			return fmt.Errorf("policy %q: %w", each.Name, err)
		}
		e.Notes = append(e.Notes, each.notes...)
		r.Policies = append(r.Policies, e)
	}
	r.Enforced = !slices.ContainsFunc(r.Policies, func(e preview.Enforcement) bool { return !e.Enforced })

	if c.Output == "json" {
		err = writeIndentedJSON(env.Stdout, r)
	} else {
		_, err = io.WriteString(env.Stdout, r.text(env.painter(env.Stdout)))
	}
	if err == nil && !r.Enforced {
		return exitNo
	}
	return err
}

func (r testReport) text(p painter) string {
	var b strings.Builder
	fmt.Fprintln(&b, printableLines(r.Project.String()))
	for _, e := range r.Policies {
		verdict := p.paint(green, "ENFORCED") + " on " + textfmt.Count(e.Ports, "port")
		if len(e.Violations) > 0 {
			verdict = p.paint(red, "NOT ENFORCED")
		} else if !e.Enforced {
			verdict = p.paint(yellow, "UNKNOWN")
		}
		fmt.Fprintf(&b, "\n%s: %s\n", printableLines(qualified(e.Namespace, e.Name)), verdict)
		line := func(label, text string) { fmt.Fprintf(&b, "  %s: %s\n", label, printableLines(text)) }
		for _, v := range e.Violations {
			line(string(v.Reason), v.Message)
		}
		for _, text := range e.Unknown {
			line("Unknown", text)
		}
		for _, text := range e.Notes {
			line("Note", text)
		}
	}
	return b.String()
}
