package manifest

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/function"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// Guardrails are a platform's limits, and where they are written. The zero value has none.
type Guardrails struct {
	sets []guardrailSet
	// labels has those of the namespaces that are known.
	labels map[string]map[string]string
}

type guardrailSet struct {
	policy.Guardrails

	document Document
}

// IsClusterGuardrails reports whether the document is an object of that kind.
func (d Document) IsClusterGuardrails() bool {
	k, ok := d.kind()
	return ok && k.role == clusterGuardrailsRole && !d.isInput
}

// Add reads a document that Document.Guardrails returned.
func (g *Guardrails) Add(d Document) Problems {
	stored, problems := d.Validate()
	faults := problems.Of(policy.Error)
	var read []policy.Guardrails
	var findings policy.Findings
	if d.IsClusterGuardrails() {
		var o guardrailsv1.ClusterGuardrails
		_ = decodeLeniently(stored.JSON, &o) // Validate has reported what does not fit.
		read = []policy.Guardrails{{Name: cmp.Or(d.Name, "unnamed"), ClusterGuardrailsSpec: o.Spec}}
		d.Name = read[0].Name
	} else {
		// The function gets its input as it is written, with no field pruned.
		text := d.JSON
		if len(faults) > 0 {
			text = stored.JSON
		}
		input, unread := function.ParseInput(text)
		read, findings = policy.FromInput(input), unread
	}
	for _, each := range read {
		findings, g.sets = append(findings, each.Check()...), append(g.sets, guardrailSet{each, d})
	}
	for _, f := range findings {
		if p := d.Place(f); len(faults) == 0 || read != nil && !faults.Touch(p.Path) {
			problems = append(problems, p)
		}
	}
	// The function's order.
	slices.SortStableFunc(g.sets, func(a, b guardrailSet) int {
		return cmp.Or(cmp.Compare(min(len(b.Name), 1), min(len(a.Name), 1)), strings.Compare(a.Name, b.Name))
	})
	return problems
}

// AddNamespace notes the labels of a document that is a Namespace.
func (g *Guardrails) AddNamespace(d Document) {
	if d.APIVersion != "v1" || d.Kind != "Namespace" {
		return
	}
	if g.labels == nil {
		g.labels = map[string]map[string]string{}
	}
	g.labels[d.Name] = d.Labels
}

// binding returns those that bind a namespace, with the names of the ones that are only assumed to.
func (g Guardrails) binding(namespace string) (bound []policy.Guardrails, assumed []string) {
	for _, s := range g.sets {
		binds, err := s.Binds(namespace, func() (map[string]string, error) {
			if labels, known := g.labels[namespace]; known {
				return labels, nil
			}
			return nil, errors.ErrUnsupported
		})
		if unsure := err != nil || namespace == "" && s.NamespaceSelector != nil; unsure {
			binds, assumed = true, append(assumed, s.Name)
		}
		if binds {
			bound = append(bound, s.Guardrails)
		}
	}
	return bound, assumed
}

// documentOf returns the one that a finding about some guardrails is in.
func (g Guardrails) documentOf(f policy.Finding) Document {
	return g.sets[max(slices.IndexFunc(g.sets, func(s guardrailSet) bool { return within(f.Path, s.Path().String()) }), 0)].document
}

// Limits returns all that they ask of a group at some time, whichever namespaces they select.
func (g Guardrails) Limits(now time.Time) guardrail.Limits {
	var all []guardrail.Limits
	for _, s := range g.sets {
		limits, _ := s.Limits()
		limits.Exposures = append(limits.Exposures, s.Denied()...)
		all = append(all, limits)
	}
	return guardrail.Join(now, all...)
}
