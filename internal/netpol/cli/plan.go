package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

type planCmd struct {
	File string `arg:"" help:"The policy to compare with the cloud, or the old one of two: a file, a directory, or - for standard input."`
	New  string `arg:"" help:"The new policy. No cloud is read then." optional:""`

	Output string `default:"text" enum:"text,markdown,json" help:"Format: text, markdown or json." short:"o"`
	Quota  *int   `help:"The project's limit on rules, or -1 for none. The default is the cloud's, or 100 for two files." placeholder:"N"`

	policyFlags
	cloudFlags
}

func (*planCmd) Help() string {
	return `Shows the connections that are gained and lost, then the provider's steps, then the quota that they need. It writes nothing to the cloud. The exit code is 0 for no changes, 1 for changes and 2 for an error.

Examples:

	netpol plan old.yaml new.yaml
	git show main:policy.yaml | netpol plan - policy.yaml -o markdown
	netpol plan /dev/null policy.yaml
	netpol plan policy.yaml --cloud prod
	kubectl get cloudnetworkpolicy shop -o yaml | netpol plan - --cloud prod`
}

// defaultRuleQuota is Neutron's own default.
const defaultRuleQuota = 100

// A planResult is all that plan has found.
type planResult struct {
	Changes  bool             `json:"changes"`
	Policies []preview.Report `json:"policies"`
	Quota    previewQuota     `json:"quota"`
	// Project is nil for two files.
	Project *shownProject `json:"project,omitempty"`
}

type previewQuota struct {
	// Scope is "project" if all its usage is counted, and "policies" if only theirs is.
	Scope string `json:"scope"`
	// Rules and Groups are nil if they are not known.
	Rules  *preview.Quota `json:"rules"`
	Groups *preview.Quota `json:"groups"`
	Note   string         `json:"note,omitempty"`
}

func (c *planCmd) Run(ctx context.Context, env *Env) error {
	var p planResult
	var err error
	switch {
	case c.Quota != nil && *c.Quota < -1:
		return errors.New("--quota must be a number of rules, or -1 for no limit")
	case c.New == "":
		p, err = c.againstCloud(ctx, env)
	case c.cloudFlags != cloudFlags{}:
		return errors.New("two files are compared with each other: leave out the cloud's flags, or the old file")
	case c.File == "-" && c.New == "-":
		return errors.New("standard input can be only one of the two files")
	default:
		p, err = c.betweenFiles(env)
	}
	if err != nil {
		return err
	}
	p.Changes = slices.ContainsFunc(p.Policies, preview.Report.Changes)

	switch c.Output {
	case "json":
		err = writeIndentedJSON(env.Stdout, p)
	case "markdown":
		_, err = io.WriteString(env.Stdout, p.markdown())
	default:
		_, err = io.WriteString(env.Stdout, p.text(env.painter(env.Stdout)))
	}
	if err == nil && p.Changes {
		return exitNo
	}
	return err
}

// policies bears failed tests and guardrails in an old file, or their correcting could
// not be planned.
func (c *planCmd) policies(env *Env, path string, old bool) ([]*preview.Policy, error) {
	r, err := env.loadVerdicts([]string{path}, c.policyFlags, old)
	if err != nil {
		return nil, err
	}
	policies := make([]*preview.Policy, len(r.verdicts))
	for i, v := range r.verdicts {
		policies[i] = changeVerdict(v, v.Preview.Model)
	}
	return policies, nil
}

func changePolicy(p manifest.Policy, m *policy.Model) *preview.Policy {
	return &preview.Policy{
		Kind: p.Kind, Namespace: p.Namespace, Name: p.Name, Composition: p.Composition,
		Spec: withShared(p.Spec, m), Status: p.Status, Groups: m.Groups(), Attachment: m.Attachment(), Model: m,
	}
}

// changeVerdict is changePolicy for one that is to be planned. m may be compiled on subnets.
func changeVerdict(v manifest.Verdict, m *policy.Model) *preview.Policy {
	p := changePolicy(v.Policy, m)
	p.Others, p.LeftOut, p.Notes = v.Preview.Model.Linked(), len(v.LeftOut()) > 0, guardrailNotes(v)
	for _, f := range v.Preview.Model.CheckReferences() {
		p.Notes = append(p.Notes, f.String()+".")
	}
	return p
}

func (c *planCmd) nothingToPlan(where string) error {
	if c.Policy != "" {
		return fmt.Errorf("there is no policy %q in %s", c.Policy, where)
	}
	return fmt.Errorf("there is no CloudNetworkPolicy or CloudNetworkPolicyClaim in %s", where)
}

func (c *planCmd) betweenFiles(env *Env) (planResult, error) {
	old, err := c.policies(env, c.File, true)
	if err != nil {
		return planResult{}, err
	}
	next, err := c.policies(env, c.New, false)
	if err != nil {
		return planResult{}, err
	}
	if len(old)+len(next) == 0 {
		return planResult{}, c.nothingToPlan("either file")
	}
	pairs, err := preview.Pair(old, next)
	if err != nil {
		return planResult{}, err
	}
	var p planResult
	for _, pair := range pairs {
		if pair.New == nil && len(next) > 0 { // Those that stay may still name it.
			pair.Old.Others = append(slices.Clone(next[0].Others), next[0].Model)
		}
		r, err := preview.Between(pair.Old, pair.New)
		if err != nil {
			return planResult{}, err
		}
		p.Policies = append(p.Policies, r)
	}
	limit := defaultRuleQuota
	if c.Quota != nil {
		limit = *c.Quota
	}
	p.Quota = previewQuota{
		Scope: "policies", Rules: new(preview.RuleQuota(p.Policies, limit, 0)),
		Note: "Other rules of the project count too, and are left out here. Set the limit with --quota, or plan against the cloud.",
	}
	return p, nil
}
