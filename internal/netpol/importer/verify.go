package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// compile returns a policy's groups by tier.
func compile(name string, spec *v1alpha1.PolicySpec) (map[string]policy.Group, error) {
	result := policy.Compile(name, spec, policy.Env{})
	if errs := result.Findings.Of(policy.Error); len(errs) > 0 {
		return nil, fmt.Errorf("these groups do not fit one policy; import fewer at a time with --group or --tag: %s", errs[0])
	}
	groups := map[string]policy.Group{}
	for _, g := range result.Groups {
		groups[g.Tier] = g
	}
	return groups, nil
}

// identity names each tier's SecurityGroup after the tier.
func identity(tier string) string { return tier }

// wanted is what the provider would be asked for, by tier.
type wanted map[string]neutron.SecurityGroupParameters

func readPolicy(text string) (wanted, error) {
	var doc document[v1alpha1.PolicySpec]
	if err := yaml.UnmarshalStrict([]byte(text), &doc); err != nil {
		return nil, err
	}
	groups, err := compile(doc.Metadata.Name, &doc.Spec)
	out := wanted{}
	for tier, g := range groups {
		out[tier] = g.Parameters(identity)
	}
	return out, err
}

func readResources(text string) (wanted, error) {
	out := wanted{}
	for part := range strings.SplitSeq(text, "\n"+separator) {
		var doc document[neutron.SecurityGroupSpec]
		if err := yaml.UnmarshalStrict([]byte(part), &doc); err != nil {
			return nil, err
		}
		out[doc.Metadata.Name] = doc.Spec.ForProvider
	}
	return out, nil
}

// verify reads the result as a cluster would, and holds it against the source.
func (d *draft) verify(text string, read func(string) (wanted, error)) error {
	groups, err := read(text)
	if err != nil {
		return err
	}
	for i, t := range d.tiers {
		got, want := groups[t.name], d.spec.Tiers[i]
		if err := d.compare(t, got); err != nil {
			return err
		}
		if got.Name != cmp.Or(want.GroupName, got.Name) || got.Description != want.Description || !slices.Equal(got.Tags, want.Tags) {
			return fmt.Errorf("tier %q would change its name, description or tags", t.name)
		}
	}
	return nil
}

// compare expands a spec as the provider does, and fails unless it has exactly the tier's rules.
func (d *draft) compare(t *tier, spec neutron.SecurityGroupParameters) error {
	entries, err := d.expand(t, spec)
	if err != nil {
		return err
	}
	got := map[rule.Rule]bool{}
	for _, e := range entries {
		for _, r := range e.Rules {
			if got[r] = true; !t.has(r) {
				return fmt.Errorf("tier %q would gain %s", t.name, r)
			}
		}
	}
	for _, r := range t.sorted() {
		if !got[r] {
			return fmt.Errorf("tier %q would lose %s", t.name, r)
		}
	}
	return nil
}

func (d *draft) expand(t *tier, spec neutron.SecurityGroupParameters) ([]ruleplan.Entry, error) {
	peers := ruleplan.Peers{Self: t.id, ByName: map[string]string{}, AddressGroupsEnforced: true}
	for _, other := range d.tiers {
		peers.ByName[other.name] = other.id
	}
	sources := make([]ruleplan.Source, len(spec.Rules))
	for i, r := range spec.Rules {
		sources[i] = ruleplan.Source{Marker: ruleplan.Marker(r.Name), Rule: r.Rule}
	}
	return ruleplan.Expand(sources, peers)
}
