package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/function"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// A Verdict is what the API server and the function would make of a policy.
type Verdict struct {
	Policy  Policy
	Preview function.Preview
	// Problems has the preview's findings, and those of the schema.
	Problems Problems

	// Assumed names the ClusterGuardrails that are taken to bind it, as its namespace or the labels of that are not known.
	Assumed []string

	guardrails Guardrails
	env        policy.Env
}

var wholeTest = regexp.MustCompile(`^spec\.tests\[\d+\]$`)

// Check validates and compiles a document for which IsPolicy holds. The preview is
// empty if the API server would refuse the policy.
func (d Document) Check(g Guardrails) Verdict {
	stored, problems := d.Validate()
	faults := problems.Of(policy.Error)
	p, err := stored.Policy()
	v := Verdict{Policy: p, Problems: problems, guardrails: g}
	if err != nil && len(faults) == 0 {
		v.Problems = append(v.Problems, AsProblems(d.origin.file, err)...)
		return v
	}
	if len(faults) > 0 && lacksDeclarations(p.Spec, faults) {
		return v
	}

	subject := function.Subject{Kind: p.Kind, Name: types.NamespacedName{Namespace: p.Namespace, Name: p.Name}, Composite: p.Composite, Spec: p.Spec}
	v.env = policy.Env{Namespace: p.Namespace, Now: time.Now()}
	v.env.Guardrails, v.Assumed = g.binding(p.Namespace)
	preview, err := function.Evaluate(subject, v.env.Guardrails, v.env.Now)
	if v.Problems = append(v.Problems, AsProblems(d.origin.file, err)...); len(faults) == 0 {
		v.Preview = preview
	}
	for _, f := range preview.Findings {
		switch {
		case within(f.Path, "guardrails") || len(faults) == 0:
			v.Problems = append(v.Problems, v.place(d, f))
		case f.Severity == policy.Error:
			v.addBeside(faults, d.Place(f))
		}
	}
	return v
}

// place finds a finding in the policy's document, or in that of the guardrails.
func (v Verdict) place(d Document, f policy.Finding) Problem {
	if !within(f.Path, "guardrails") {
		return d.Place(f)
	}
	f.Message = "for policy " + v.Policy.Name + ", " + f.Message
	return v.guardrails.documentOf(f).Place(f)
}

// CompileOn compiles the policy again with the subnets of its ports. The problems are those that they add.
func (v Verdict) CompileOn(subnets []neutron.SubnetObservation) (policy.Result, Problems) {
	v.env.Subnets = subnets
	result := policy.Compile(v.Policy.Name, v.Policy.Spec, v.env)
	var problems Problems
	for _, f := range result.Findings {
		if !slices.Contains(v.Preview.Findings, f) && (f.Severity == policy.Error || !f.InGuardrails()) {
			problems = append(problems, v.place(v.Policy.Document, f))
		}
	}
	return result, problems
}

// LeftOut names the guardrails that the status of a live policy has, and that it was not compiled with.
func (v Verdict) LeftOut() []string {
	return slices.DeleteFunc(slices.Clone(v.Policy.Status.Guardrails), func(name string) bool {
		return slices.ContainsFunc(v.env.Guardrails, func(g policy.Guardrails) bool { return cmp.Or(g.Name, v1alpha1.CompositionGuardrails) == name })
	})
}

// lacksDeclarations reports whether faults have cost a policy some of its names. Each
// use of one would be one more error.
func lacksDeclarations(spec *v1alpha1.PolicySpec, faults Problems) bool {
	return len(spec.Tiers) == 0 || faults.Touch("") ||
		len(spec.Networks) == 0 && faults.Touch("spec.networks") || len(spec.Services) == 0 && faults.Touch("spec.services") ||
		slices.ContainsFunc(spec.Tiers, func(t v1alpha1.Tier) bool { return t.Name == "" }) ||
		slices.ContainsFunc(spec.Networks, func(n v1alpha1.Network) bool { return n.Name == "" }) ||
		slices.ContainsFunc(spec.Services, func(s v1alpha1.Service) bool { return s.Name == "" })
}

// addBeside adds an error of the compiler's, unless it may come of one of the schema's.
func (v *Verdict) addBeside(faults Problems, p Problem) {
	if !v.Problems.reword(p) && !faults.Touch(p.Path) && !wholeTest.MatchString(p.Path) {
		v.Problems = append(v.Problems, p)
	}
}
