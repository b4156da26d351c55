package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/netpol/diagram"
)

type graphCmd struct {
	File   string   `arg:""        help:"File with the policy, or - for standard input."`
	Output string   `default:"svg" enum:"svg,mermaid,dot" help:"Format: svg, mermaid or dot." short:"o"`
	Tier   []string `help:"Draw only the flows to and from these tiers." placeholder:"NAME"`
	Policy string   `help:"Which policy, if a file has several."         placeholder:"[NAMESPACE/]NAME"`
}

func (*graphCmd) Help() string {
	return `Examples:

	netpol graph policy.yaml > policy.svg
	netpol graph policy.yaml --tier db > db.svg
	netpol graph policy.yaml -o mermaid
	netpol graph policy.yaml -o dot | dot -Tpng > policy.png`
}

func (c *graphCmd) Run(env *Env) error {
	p, err := env.loadModel(c.File, policyFlags{Policy: c.Policy})
	if err != nil {
		return err
	}
	text, err := c.draw(p)
	if errors.Is(err, diagram.ErrTooLarge) {
		return fmt.Errorf("the policy is %w: draw a part with --tier NAME; -o dot takes more, for Graphviz to lay out", err)
	} else if err != nil {
		return err
	}
	_, err = io.WriteString(env.Stdout, text)
	return err
}

func (c *graphCmd) draw(p compiled) (string, error) {
	spec := *p.Spec
	spec.Tiers = slices.Clone(spec.Tiers)
	for i, t := range spec.Tiers {
		spec.Tiers[i].Essentials = p.Model.Essentials(string(t.Name))
	}
	d, err := diagram.New(p.Name, &spec, c.Tier)
	switch {
	case err != nil:
		return "", err
	case c.Output == "mermaid":
		return d.Mermaid(), nil
	case c.Output == "dot":
		return d.DOT(), nil
	}
	return d.SVG()
}
