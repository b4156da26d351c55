package cli

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// policyFlags are those of every command that compiles a policy.
type policyFlags struct {
	Policy     string `help:"Which policy, if a file has several." placeholder:"[NAMESPACE/]NAME"`
	Guardrails string `help:"Also apply the Guardrails in this file, or in the Composition that it holds." placeholder:"FILE"`
}

// selects reports whether --policy lets a policy in.
func (f policyFlags) selects(p manifest.Policy) bool {
	return f.Policy == "" || f.Policy == p.Name || f.Policy == p.Namespace+"/"+p.Name
}

// A compiled is a policy of a file, and what it compiles to.
type compiled struct {
	manifest.Policy
	policy.Result
}

// readGuardrails returns the guardrails that --guardrails names, which are none without it.
func (e *Env) readGuardrails(path string) (manifest.Guardrails, manifest.Problems) {
	if known, ok := e.guardrails[path]; ok || path == "" {
		return known, nil
	}
	docs, err := e.read(path)
	problems := manifest.AsProblems(fileName(path), err)
	var found []manifest.Document
	for _, d := range docs {
		if found = append(found, d.Guardrails()...); d.IsMistaken() {
			_, more := d.Validate()
			problems = append(problems, more...)
		}
	}
	// The Compositions of a claim and of a namespaced policy may well share theirs.
	found = slices.CompactFunc(found, func(a, b manifest.Document) bool { return bytes.Equal(a.JSON, b.JSON) })
	switch {
	case len(problems) > 0:
		return manifest.Guardrails{}, problems
	case len(found) == 0:
		return manifest.Guardrails{}, manifest.AsProblems(fileName(path), errors.New("has no Guardrails, and no Composition with them as a step's input"))
	case len(found) > 1:
		return manifest.Guardrails{}, manifest.Problems{found[1].Place(policy.Finding{
			Severity: policy.Error, Message: fmt.Sprintf("these Guardrails differ from those in line %d: give --guardrails a file with one set", found[0].Position("").Line),
		})}
	}
	guardrails, problems := found[0].CheckGuardrails()
	if len(problems.Of(policy.Error)) > 0 {
		return manifest.Guardrails{}, problems
	}
	e.guardrails = map[string]manifest.Guardrails{path: guardrails}
	return guardrails, problems
}

// A review is what became of the policies of one file.
type review struct {
	verdicts []manifest.Verdict
	// passedOver are the policies that --policy left out.
	passedOver []manifest.Policy
	// others are the documents that are no policies.
	others []manifest.Document
	// problems are those outside the verdicts.
	problems manifest.Problems
}

func (e *Env) review(path string, flags policyFlags, guardrails manifest.Guardrails) review {
	docs, err := e.read(path)
	r := review{problems: manifest.AsProblems(fileName(path), err)}
	for _, d := range docs {
		if d.IsMistaken() {
			_, problems := d.Validate()
			r.problems = append(r.problems, problems...)
		} else if !d.IsPolicy() {
			r.others = append(r.others, d)
		} else if p, _ := d.Policy(); flags.selects(p) {
			r.verdicts = append(r.verdicts, d.Check(guardrails))
		} else {
			r.passedOver = append(r.passedOver, p)
		}
	}
	return r
}

// policyID is a policy's name as --policy takes it.
func policyID(p manifest.Policy) string { return qualified(p.Namespace, p.Name) }

func qualified(namespace, name string) string { return strings.TrimPrefix(namespace+"/"+name, "/") }

// loadVerdicts prints the errors of a file, and fails if there are any. With lenient, it
// bears those that leave a policy its model.
func (e *Env) loadVerdicts(path string, flags policyFlags, lenient bool) (review, error) {
	guardrails, problems := e.readGuardrails(flags.Guardrails)
	r := e.review(path, flags, guardrails)
	problems = append(problems, r.problems...)
	failed := len(problems.Of(policy.Error)) > 0
	for _, v := range r.verdicts {
		problems = append(problems, v.Problems...)
		failed = failed || len(v.Problems.Of(policy.Error)) > 0 && (!lenient || v.Preview.Model == nil)
	}
	problems = problems.Sorted()
	if e.printProblems(e.Stderr, problems.Of(policy.Error)); failed {
		return r, exitError
	}
	if n := len(problems.Of(policy.Warning)); n > 0 {
		fmt.Fprintf(e.Stderr, "netpol: %s has %s: see netpol check\n", textfmt.Printable(fileName(path)), textfmt.Count(n, "warning"))
	}
	// In the output of kubectl get, a claim's composite is the same policy once more.
	all := slices.Clone(r.verdicts)
	r.verdicts = slices.DeleteFunc(r.verdicts, func(v manifest.Verdict) bool {
		return v.Policy.Kind == v1alpha1.LegacyKind && slices.ContainsFunc(all, func(c manifest.Verdict) bool {
			return c.Policy.Kind == v1alpha1.ClaimKind && policyID(c.Policy) == policyID(v.Policy)
		})
	})
	return r, nil
}

// loadVerdict is loadVerdicts for a command that needs exactly one policy.
func (e *Env) loadVerdict(path string, flags policyFlags, lenient bool) (manifest.Verdict, error) {
	r, err := e.loadVerdicts(path, flags, lenient)
	if err != nil {
		return manifest.Verdict{}, err
	}
	var names []string
	for _, v := range r.verdicts {
		names = append(names, policyID(v.Policy))
	}
	switch {
	case len(names) == 0:
		err = noPolicy(fileName(path), flags, r.passedOver)
	case len(names) > 1 && len(slices.Compact(slices.Clone(names))) == 1:
		err = fmt.Errorf("%s has %d policies named %s: keep one", fileName(path), len(names), names[0])
	case len(names) > 1:
		err = fmt.Errorf("%s has %d policies: choose one of %s with --policy", fileName(path), len(names), strings.Join(names, ", "))
	default:
		return r.verdicts[0], nil
	}
	return manifest.Verdict{}, err
}

func noPolicy(where string, flags policyFlags, passedOver []manifest.Policy) error {
	if len(passedOver) > 0 {
		names := make([]string, len(passedOver))
		for i, p := range passedOver {
			names[i] = policyID(p)
		}
		return fmt.Errorf("there is no policy %q in %s: choose one of %s", flags.Policy, where, strings.Join(names, ", "))
	}
	return fmt.Errorf("there is no policy in %s: name a file with a %s or a %s", where, v1alpha1.Kind, v1alpha1.ClaimKind)
}

// loadModel is for a command that needs only the Model of exactly one policy. It prints
// failed tests and broken guardrails, and goes on: the policy then has no Groups.
func (e *Env) loadModel(path string, flags policyFlags) (compiled, error) {
	v, err := e.loadVerdict(path, flags, true)
	return compiled{v.Policy, v.Preview.Result}, err
}
