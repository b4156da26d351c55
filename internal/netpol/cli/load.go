package cli

import (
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
	Policy     string   `help:"Which policy, if a file has several." placeholder:"[NAMESPACE/]NAME"`
	Guardrails []string `help:"Also apply the ClusterGuardrails in this file, and its Guardrails or those of its Composition. It may be repeated." placeholder:"FILE" sep:"none"`
}

// selects reports whether --policy lets a policy in.
func (f policyFlags) selects(p manifest.Policy) bool {
	return f.Policy == "" || f.Policy == p.Name || f.Policy == p.Namespace+"/"+p.Name
}

// A compiled is a policy of a file, and what it compiles to.
type compiled struct {
	manifest.Policy
	policy.Result
	// notes say which guardrails it was compiled without, or is only assumed to have.
	notes []string
}

// withShared returns a spec that also declares the networks that guardrails share with it, for their names.
func withShared(spec *v1alpha1.PolicySpec, m *policy.Model) *v1alpha1.PolicySpec {
	whole := *spec
	whole.Networks = m.Networks()
	return &whole
}

// A review is what became of the policies of some files.
type review struct {
	verdicts []manifest.Verdict
	// passedOver are the policies that --policy left out.
	passedOver []manifest.Policy
	// others are the documents that are no policies.
	others []manifest.Document
	// problems are those outside the verdicts.
	problems   manifest.Problems
	guardrails manifest.Guardrails
	// unguarded is set if the guardrails could not be read.
	unguarded bool
	// models are those of all the policies, once they are linked.
	models []*policy.Model
}

// review reads some files or directories, and checks their policies under the guardrails.
func (e *Env) review(paths []string, flags policyFlags) review {
	files, unreadable := manifestFiles(paths)
	r := review{problems: unreadable}
	var policies []manifest.Document
	for _, path := range files {
		docs, err := e.read(path)
		r.problems = append(r.problems, manifest.AsProblems(fileName(path), err)...)
		for _, d := range docs {
			switch {
			case d.IsMistaken():
				_, problems := d.Validate()
				r.problems = append(r.problems, problems...)
			case d.IsPolicy():
				policies = append(policies, d)
			default:
				r.others = append(r.others, d)
			}
		}
	}
	guardrails, problems := e.readGuardrails(flags.Guardrails, r.others)
	r.guardrails, r.problems, r.unguarded = guardrails, append(r.problems, problems...), len(problems.Of(policy.Error)) > 0
	for _, d := range policies {
		if p, _ := d.Policy(); flags.selects(p) {
			r.verdicts = append(r.verdicts, d.Check(guardrails))
		} else {
			r.passedOver = append(r.passedOver, p)
		}
	}
	r.link(guardrails)
	return r
}

// link lets the policies resolve their references among each other, and those that --policy left out.
func (r *review) link(guardrails manifest.Guardrails) {
	for _, v := range r.verdicts {
		r.models = append(r.models, v.Preview.Model)
	}
	for _, p := range r.passedOver {
		r.models = append(r.models, p.Check(guardrails).Preview.Model)
	}
	r.models = slices.DeleteFunc(r.models, func(m *policy.Model) bool { return m == nil })
	policy.Link(r.models...)
	for i, v := range r.verdicts {
		if v.Preview.Model == nil {
			continue
		}
		for _, f := range v.Preview.Model.CheckReferences() {
			r.verdicts[i].Problems = append(r.verdicts[i].Problems, v.Policy.Place(f))
		}
	}
}

// policyID is a policy's name as --policy takes it.
func policyID(p manifest.Policy) string { return qualified(p.Namespace, p.Name) }

func qualified(namespace, name string) string { return strings.TrimPrefix(namespace+"/"+name, "/") }

// loadVerdicts prints the errors of some files or directories, and fails if there are any. With lenient, it
// bears those that leave a policy its model.
func (e *Env) loadVerdicts(paths []string, flags policyFlags, lenient bool) (review, error) {
	r := e.review(paths, flags)
	problems := r.problems
	failed := len(problems.Of(policy.Error)) > 0
	for _, v := range r.verdicts {
		problems = append(problems, v.Problems...)
		failed = failed || len(v.Problems.Of(policy.Error)) > 0 && (!lenient || v.Preview.Model == nil)
	}
	problems = problems.Sorted()
	if e.printProblems(e.Stderr, problems.Of(policy.Error)); failed {
		for _, v := range r.verdicts {
			for _, note := range guardrailNotes(v) {
				fmt.Fprintln(e.Stderr, "netpol:", textfmt.Printable(note))
			}
		}
		return r, exitError
	}
	if n := len(problems.Of(policy.Warning)); n > 0 {
		fmt.Fprintf(e.Stderr, "netpol: %s has %s: see netpol check\n", textfmt.Printable(fileNames(paths)), textfmt.Count(n, "warning"))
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

// loadOne returns the one policy of a file that a command is about.
func (e *Env) loadOne(path string, flags policyFlags, lenient bool) (manifest.Verdict, review, error) {
	loaded, err := e.loadVerdicts([]string{path}, flags, lenient)
	if err != nil {
		return manifest.Verdict{}, loaded, err
	}
	v, err := loaded.only([]string{path}, flags)
	return v, loaded, err
}

// only returns the policy for a command that needs exactly one.
func (r review) only(paths []string, flags policyFlags) (_ manifest.Verdict, err error) {
	var names []string
	for _, v := range r.verdicts {
		names = append(names, policyID(v.Policy))
	}
	switch {
	case len(names) == 0:
		err = noPolicy(fileNames(paths), flags, r.passedOver)
	case len(names) > 1 && len(slices.Compact(slices.Clone(names))) == 1:
		err = fmt.Errorf("%s has %d policies named %s: keep one", fileNames(paths), len(names), names[0])
	case len(names) > 1:
		err = fmt.Errorf("%s has %d policies: choose one of %s with --policy", fileNames(paths), len(names), strings.Join(names, ", "))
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

// compiledOf is for a command that needs only a Model, which failed tests and broken guardrails leave.
func compiledOf(v manifest.Verdict) compiled {
	c := compiled{v.Policy, v.Preview.Result, guardrailNotes(v)}
	c.Spec = withShared(c.Spec, c.Model)
	return c
}
