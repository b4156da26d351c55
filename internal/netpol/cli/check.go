package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

type checkCmd struct {
	Files []string `arg:"" name:"file" help:"YAML or JSON files, directories of them, or - for standard input."`

	policyFlags

	Strict bool   `help:"Fail on warnings too."`
	Output string `short:"o" enum:"text,json" default:"text" help:"text or json."`
}

func (*checkCmd) Help() string {
	return `Policies are checked as the API server and the function would check them, with no cluster and no cloud. Guardrails and the provider's resources in the same files are validated too, and a ClusterGuardrails there binds the policies. The exit code is 2 if there is an error, or no policy.

Examples:

	netpol check policy.yaml
	netpol check --strict --guardrails guardrails.yaml policies/
	kustomize build overlays/prod | netpol check -o json -`
}

// A checkReport is all that check has found.
type checkReport struct {
	OK       bool            `json:"ok"`
	Policies []checkedPolicy `json:"policies"`
	// Resources is the number of the provider's objects that were validated.
	Resources int               `json:"resources"`
	Problems  manifest.Problems `json:"problems"`

	// guardrails counts the ClusterGuardrails, which are worth a check by themselves.
	guardrails int
}

// A checkedPolicy has counts only if it is valid.
type checkedPolicy struct {
	manifest.Position `json:",inline"`

	Kind        string `json:"kind"`
	Namespace   string `json:"namespace,omitempty"`
	Name        string `json:"name"`
	Valid       bool   `json:"valid"`
	Tiers       int    `json:"tiers"`
	Rules       int    `json:"rules"`
	Tests       int    `json:"tests"`
	TestsPassed int    `json:"testsPassed"`
	// Notes say what guardrails and time make of it. They are no warnings.
	Notes []string `json:"notes,omitempty"`

	// tested is false if errors kept the tests from being run.
	tested bool
}

func (c *checkCmd) Run(env *Env) error {
	report, passedOver := c.check(env)
	errs, warnings := len(report.Problems.Of(policy.Error)), len(report.Problems.Of(policy.Warning))
	report.OK = errs == 0 && len(report.Policies)+report.guardrails > 0 && (!c.Strict || warnings == 0)

	var err error
	if c.Output == "json" {
		err = writeIndentedJSON(env.Stdout, report)
	} else {
		env.printProblems(env.Stdout, report.Problems)
		_, err = io.WriteString(env.Stdout, c.summarize(env.painter(env.Stdout), report, errs, warnings))
	}
	switch {
	case err != nil:
		return err
	case errs == 0 && len(report.Policies)+report.guardrails == 0:
		return noPolicy(fileNames(c.Files), c.policyFlags, passedOver)
	case !report.OK:
		return exitError
	}
	return nil
}

func (c *checkCmd) check(env *Env) (report checkReport, passedOver []manifest.Policy) {
	all := env.review(c.Files, c.policyFlags)
	problems, passedOver := slices.Concat(all.problems, findRepeats(all.verdicts)), all.passedOver
	report.Policies = []checkedPolicy{}
	for _, v := range all.verdicts {
		checked := newCheckedPolicy(v)
		// A repeated key, or guardrails that could not be read, leave a policy unproven.
		checked.Valid = checked.Valid && !all.unguarded && !v.Policy.Flawed()
		problems, report.Policies = append(problems, v.Problems...), append(report.Policies, checked)
	}
	for _, d := range all.others {
		for _, g := range d.Guardrails() {
			problems = append(problems, new(manifest.Guardrails).Add(g)...)
		}
		if d.IsProvider() {
			_, more := d.Validate()
			problems, report.Resources = append(problems, more...), report.Resources+1
		} else if d.IsClusterGuardrails() {
			report.Resources, report.guardrails = report.Resources+1, report.guardrails+1
		}
	}
	report.Problems = append(manifest.Problems{}, problems.Sorted()...)
	return report, passedOver
}

// findRepeats warns of a policy that a later one of its file would overwrite.
func findRepeats(verdicts []manifest.Verdict) manifest.Problems {
	var problems manifest.Problems
	lines := map[[2]string]int{}
	for _, v := range verdicts {
		id := v.Policy.Kind + " " + policyID(v.Policy)
		key := [2]string{v.Policy.Position("").File, id}
		if line, ok := lines[key]; ok && v.Policy.Name != "" {
			problems = append(problems, v.Policy.Place(policy.Finding{
				Severity: policy.Warning, Path: "metadata.name", Message: fmt.Sprintf("this replaces the %s in line %d: rename or remove one", id, line),
			}))
		}
		lines[key] = v.Policy.Position("").Line
	}
	return problems
}

func newCheckedPolicy(v manifest.Verdict) checkedPolicy {
	p, errs := v.Policy, v.Problems.Of(policy.Error)
	out := checkedPolicy{
		Position: p.Position(""), Kind: p.Kind, Namespace: p.Namespace, Name: p.Name,
		Valid: len(errs) == 0, Tiers: len(p.Spec.Tiers), Tests: len(p.Spec.Tests), tested: v.Preview.Model != nil,
	}
	if v.Preview.Groups != nil {
		for _, g := range v.Preview.Model.Groups() {
			out.Rules += g.Size()
		}
		out.Notes = v.Preview.Notes()
	}
	out.Notes = append(out.Notes, guardrailNotes(v)...)
	// The compiler stops where a policy grows too large, so the tests after that have not passed.
	if slices.ContainsFunc(errs, func(e manifest.Problem) bool { return strings.Contains(e.Message, policy.TooLarge) }) {
		out.tested = false
	}
	for i := range p.Spec.Tests {
		if out.tested && !errs.Touch(fmt.Sprintf("spec.tests[%d]", i)) {
			out.TestsPassed++
		}
	}
	return out
}

func (c *checkCmd) summarize(paint painter, report checkReport, errs, warnings int) string {
	var b strings.Builder
	for _, p := range report.Policies {
		verdict, facts := paint.paint(red, "FAIL"), []string{}
		if p.Valid {
			verdict, facts = paint.paint(green, "ok  "), []string{textfmt.Count(p.Tiers, "tier"), textfmt.Count(p.Rules, "rule")}
		}
		switch {
		case p.Tests == 0:
			facts = append(facts, "no tests")
		case !p.tested:
			facts = append(facts, textfmt.Count(p.Tests, "test")+" not run")
		default:
			facts = append(facts, fmt.Sprintf("%d of %s passed", p.TestsPassed, textfmt.Count(p.Tests, "test")))
		}
		name := cmp.Or(qualified(p.Namespace, p.Name), p.Kind)
		fmt.Fprintf(&b, "%s %s (%s): %s\n", verdict, textfmt.Printable(name), textfmt.Printable(p.File), strings.Join(facts, ", "))
		for _, note := range p.Notes {
			fmt.Fprintf(&b, "     note: %s\n", textfmt.Printable(note))
		}
	}
	if report.Resources > 0 {
		fmt.Fprintf(&b, "Also checked %s of the provider.\n", textfmt.Count(report.Resources, "resource"))
	}
	if errs+warnings > 0 {
		fmt.Fprintf(&b, "%s, %s", textfmt.Count(errs, "error"), textfmt.Count(warnings, "warning"))
		if c.Strict && errs == 0 {
			b.WriteString(": failed because of --strict")
		}
		b.WriteString("\n")
	}
	return b.String()
}
