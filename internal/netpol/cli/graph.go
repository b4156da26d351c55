package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/provider-neutron/provider-neutron/internal/netpol/diagram"
	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
)

type graphCmd struct {
	Files  []string `arg:"" name:"file" help:"Files or directories, or - for standard input. Several policies make one picture."`
	Output string   `default:"svg" enum:"svg,mermaid,dot" help:"Format: svg, mermaid or dot." short:"o"`
	Tier   []string `help:"Draw only the flows to and from these tiers." placeholder:"NAME"`
	policyFlags
}

func (*graphCmd) Help() string {
	return `Examples:

	netpol graph policy.yaml > policy.svg
	netpol graph policy.yaml --tier db > db.svg
	netpol graph teams/ > teams.svg
	netpol graph policy.yaml -o mermaid
	netpol graph policy.yaml -o dot | dot -Tpng > policy.png`
}

func (c *graphCmd) Run(env *Env) error {
	r, err := env.loadVerdicts(c.Files, c.policyFlags, true)
	if err != nil {
		return err
	}
	if len(r.verdicts) == 0 {
		return noPolicy(fileNames(c.Files), c.policyFlags, r.passedOver)
	}
	text, err := c.draw(r.verdicts)
	if errors.Is(err, diagram.ErrTooLarge) {
		return fmt.Errorf("the policy is %w: draw a part with --tier NAME; -o dot takes more, for Graphviz to lay out", err)
	} else if err != nil {
		return err
	}
	_, err = io.WriteString(env.Stdout, text)
	return err
}

func (c *graphCmd) draw(verdicts []manifest.Verdict) (string, error) {
	policies := make([]diagram.Policy, len(verdicts))
	for i, v := range verdicts {
		policies[i] = diagram.Policy{Spec: v.Policy.Spec, Model: v.Preview.Model}
	}
	title, spec, err := diagram.Join(policies)
	if err != nil {
		return "", err
	}
	d, err := diagram.New(title, spec, c.Tier)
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
