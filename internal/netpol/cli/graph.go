package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/provider-neutron/provider-neutron/internal/netpol/diagram"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

type graphCmd struct {
	Files  []string `arg:"" name:"file" help:"Files or directories, or - for standard input. Several policies make one picture." optional:""`
	Output string   `default:"svg" enum:"svg,mermaid,dot" help:"Format: svg, mermaid or dot." short:"o"`
	Tier   []string `help:"Draw only the flows to and from these tiers or, in a cloud, groups." placeholder:"NAME"`
	policyFlags
	cloudFlags
}

func (*graphCmd) Help() string {
	return `Examples:

	netpol graph policy.yaml > policy.svg
	netpol graph policy.yaml --tier db > db.svg
	netpol graph teams/ > teams.svg
	netpol graph --cloud prod > prod.svg
	netpol graph policy.yaml -o mermaid
	netpol graph policy.yaml -o dot | dot -Tpng > policy.png`
}

func (c *graphCmd) Run(ctx context.Context, env *Env) error {
	what, draw := "the policy", c.ofPolicies
	switch {
	case len(c.Files) > 0 && c.cloudFlags != cloudFlags{}:
		return errors.New("draw either files or a cloud: leave out the cloud's flags, or the files")
	case len(c.Files) == 0 && !env.namesCloud(c.cloudFlags):
		return errors.New("name a policy's file, or a cloud with --cloud")
	case len(c.Files) == 0:
		what, draw = "the project", c.ofCloud
	}
	d, err := draw(ctx, env)
	var text string
	switch {
	case err != nil:
	case c.Output == "mermaid":
		text = d.Mermaid()
	case c.Output == "dot":
		text = d.DOT()
	default:
		text, err = d.SVG()
	}
	if errors.Is(err, diagram.ErrTooLarge) {
		return fmt.Errorf("%s is %w: draw a part with --tier NAME; -o dot takes more, for Graphviz to lay out", what, err)
	} else if err != nil {
		return err
	}
	_, err = io.WriteString(env.Stdout, text)
	return err
}

func (c *graphCmd) ofPolicies(_ context.Context, env *Env) (*diagram.Diagram, error) {
	r, err := env.loadVerdicts(c.Files, c.policyFlags, true)
	if err != nil {
		return nil, err
	}
	if len(r.verdicts) == 0 {
		return nil, noPolicy(fileNames(c.Files), c.policyFlags, r.passedOver)
	}
	policies := make([]diagram.Policy, len(r.verdicts))
	for i, v := range r.verdicts {
		policies[i] = diagram.Policy{Spec: v.Policy.Spec, Model: v.Preview.Model}
	}
	title, spec, err := diagram.Join(policies)
	if err != nil {
		return nil, err
	}
	return diagram.New(title, spec, c.Tier)
}

func (c *graphCmd) ofCloud(ctx context.Context, env *Env) (*diagram.Diagram, error) {
	login, err := env.connect(ctx, c.cloudFlags)
	if err != nil {
		return nil, err
	}
	p, err := env.inventory(ctx, login, login.ProjectID)
	if err != nil {
		return nil, err
	}
	for _, note := range p.notes {
		fmt.Fprintln(env.Stderr, "netpol:", textfmt.Printable(note))
	}
	return diagram.OfCloud(cmp.Or(login.ProjectName, login.ProjectID), p.Cloud, c.Tier)
}
