package cli

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/netpol/explain"
	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

type explainCmd struct {
	policyFlags
	cloudFlags

	Files   []string `arg:"" name:"file" help:"Files or directories with the policy and those that it names, or - for standard input. Without one, the question is for the cloud." optional:""`
	From    string   `help:"Source: a tier, POLICY/TIER, a network or an address; in a cloud, a port, server or address." placeholder:"A"`
	To      string   `help:"Target, written as the source is." placeholder:"B"`
	Service string   `help:"A name such as https, or a literal such as tcp/8080, icmp/8 or any." placeholder:"S"`
	Family  string   `help:"Ask only about IPv4 or IPv6." placeholder:"FAMILY"`
	Output  string   `default:"text" enum:"text,json" help:"Format: text or json." short:"o"`
}

func (*explainCmd) Help() string {
	return `The answer starts with ALLOW (exit code 0) if every connection that was asked about passes, and else with DENY (1).

Examples:

	netpol explain policy.yaml --from web --to db --service postgres
	netpol explain policy.yaml --from 203.0.113.7 --to web+base --service tcp/22
	netpol explain policy.yaml --to db
	netpol explain teams/ --from shop/app --to data/db --service postgres
	netpol explain policy.yaml --from app --family IPv6 -o json
	netpol explain --cloud prod --to db-0
	netpol explain --cloud prod --from web-0 --to 10.0.3.7 --service tcp/5432`
}

func (c *explainCmd) Run(ctx context.Context, env *Env) error {
	c.From, c.To, c.Service = strings.TrimSpace(c.From), strings.TrimSpace(c.To), strings.TrimSpace(c.Service)
	// OS_CLOUD is set in many shells, and must not change what a question about a file means.
	live, pair := c.Cloud != "" || len(c.Files) == 0, c.From != "" && c.To != ""
	switch {
	case len(c.Files) == 0 && !env.namesCloud(c.cloudFlags):
		return errors.New("name a policy's file, or a cloud with --cloud")
	case c.From == "" && c.To == "":
		return errors.New("give --from, --to and --service, or only --to or --from for a list")
	case pair && c.Service == "":
		return errors.New("--service is missing: give a name such as https, a literal such as tcp/8080, or any")
	}
	families, err := c.families()
	if err != nil {
		return err
	}
	var p compiled
	if len(c.Files) > 0 {
		if p, err = c.load(env); err != nil {
			return err
		}
	}

	var answer explain.Answer
	switch {
	case live && !pair:
		return c.listInCloud(ctx, env, p.Model, families)
	case live:
		answer, err = c.askCloud(ctx, env, p.Model, families)
	case pair:
		answer, err = explain.InPolicy(p.Model, policy.Question{From: c.From, To: c.To, Service: c.Service, Families: families})
		locateFlows(answer, p)
		answer.Notes = append(answer.Notes, p.notes...)
	default:
		return c.list(env, p, families)
	}
	if err != nil {
		return err
	}
	if err := c.printAnswer(env, answer); err != nil || answer.All(true) {
		return err
	}
	return exitNo
}

// load returns the policy that the question is about. Of several, an end that is written [NAMESPACE/]POLICY/TIER picks one.
func (c *explainCmd) load(env *Env) (compiled, error) {
	r, err := env.loadVerdicts(c.Files, c.policyFlags, true)
	if err != nil {
		return compiled{}, err
	}
	for _, end := range []*string{&c.From, &c.To} {
		policyOf, tier := path.Split(*end)
		named := slices.DeleteFunc(slices.Clone(r.verdicts), func(v manifest.Verdict) bool {
			return policyOf == "" || !policyFlags{Policy: strings.TrimSuffix(policyOf, "/")}.selects(v.Policy)
		})
		if len(named) == 1 && (c.From == "" || c.To == "") {
			*end = tier // A list is about a tier of the policy's own.
		}
		if len(named) == 1 {
			return compiledOf(named[0]), nil
		}
	}
	v, err := r.only(c.Files, c.policyFlags)
	if err != nil {
		return compiled{}, err
	}
	return compiledOf(v), nil
}

func (c *explainCmd) families() ([]rule.Family, error) {
	if c.Family == "" {
		return nil, nil
	}
	f, err := rule.ParseFamily(c.Family)
	if err != nil {
		return nil, fmt.Errorf("--family: %w", err)
	}
	return []rule.Family{f}, nil
}

// locateFlows says where each deciding flow is written. Those of the guardrails are in another file.
func locateFlows(a explain.Answer, p compiled) {
	for _, k := range a.Cases {
		for i, s := range k.Steps {
			path, tier := "", slices.IndexFunc(p.Spec.Tiers, func(t v1alpha1.Tier) bool { return string(t.Name) == s.Tier })
			switch n := slices.IndexFunc(p.Spec.Flows, func(f v1alpha1.Flow) bool { return string(f.Name) == s.Flow }); {
			case tier < 0 && strings.Contains(s.Tier, "/"): // It is another policy's.
			case n >= 0:
				path = fmt.Sprintf("spec.flows[%d]", n)
			case s.Flow == policy.OpenEgress:
				path = fmt.Sprintf("spec.tiers[%d].egress", tier)
			case policy.IsEssential(s.Flow):
				path = fmt.Sprintf("spec.tiers[%d].essentials", tier)
			}
			if path != "" {
				k.Steps[i].Position = p.Position(path).String()
			}
		}
	}
}
