package cli

import (
	"bytes"
	"io"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/internal/function"
	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

type renderCmd struct {
	File string `arg:"" help:"The policy's file, or - for standard input."`

	policyFlags

	Output string `short:"o" enum:"table,yaml,json" default:"table" help:"table, yaml or json."`
}

func (*renderCmd) Help() string {
	return `The table has each tier's rules and the flows that they come from. YAML has the managed resources that the function composes, and JSON every Neutron rule.

Examples:

	netpol render policy.yaml
	netpol render policy.yaml -o yaml --guardrails guardrails.yaml
	netpol render policy.yaml -o json | jq '.groups[].rules | length'`
}

func (c *renderCmd) Run(env *Env) error {
	v, _, err := env.loadOne(c.File, c.policyFlags, false)
	if err != nil {
		return err
	}
	switch c.Output {
	case "json":
		return renderJSON(env.Stdout, v.Preview.Model.Groups())
	case "yaml":
		return renderYAML(env.Stdout, v.Preview)
	}
	_, err = io.WriteString(env.Stdout, renderTable(env.painter(env.Stdout), v.Preview.Model))
	return err
}

func renderYAML(w io.Writer, p function.Preview) error {
	resources, err := p.Resources()
	if err != nil {
		return err
	}
	documents := make([][]byte, len(resources))
	for i, r := range resources {
		if documents[i], err = yaml.JSONToYAML(r); err != nil {
			return err
		}
	}
	_, err = w.Write(bytes.Join(documents, []byte("---\n")))
	return err
}

type renderedGroup struct {
	Tier  string         `json:"tier"`
	Name  string         `json:"name"`
	Rules []renderedRule `json:"rules"`
}

// A renderedRule has exactly one remote.
type renderedRule struct {
	preview.Rule `json:",inline"`

	rule rule.Rule
}

func renderJSON(w io.Writer, groups []policy.Group) error {
	var out struct {
		Groups []renderedGroup `json:"groups"`
	}
	for _, g := range groups {
		rendered := renderedGroup{g.Tier, preview.GroupName(g), []renderedRule{}}
		for _, e := range g.Entries {
			rules, err := e.Rules()
			if err != nil {
				return err
			}
			for _, r := range rules {
				rendered.Rules = append(rendered.Rules, newRenderedRule(e.Peer, r))
			}
		}
		// Renaming a flow must not show in a diff.
		slices.SortStableFunc(rendered.Rules, func(a, b renderedRule) int { return rule.Compare(a.rule, b.rule) })
		out.Groups = append(out.Groups, rendered)
	}
	return writeIndentedJSON(w, out)
}

func newRenderedRule(peer policy.Peer, r rule.Rule) renderedRule {
	out := renderedRule{preview.NewRule(r, ""), r}
	if peer.Name != "" && peer.Remote == nil {
		out.RemoteTier, out.RemoteGroupID = peer.Name, ""
	}
	return out
}
