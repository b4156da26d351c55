package cli

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// guardrailNotes says where a verdict may differ from the cluster's for want of guardrails.
func guardrailNotes(v manifest.Verdict) []string {
	var notes []string
	if names := v.LeftOut(); len(names) > 0 {
		notes = append(notes, fmt.Sprintf("Guardrails were left out, which may add or take away traffic: the policy is bound by %s. "+
			"Pass them with --guardrails, as from kubectl get clusterguardrails -o yaml.", strings.Join(names, ", ")))
	}
	if len(v.Assumed) > 0 {
		notes = append(notes, fmt.Sprintf("ClusterGuardrails %s are taken to bind the policy. To be sure, give it a namespace, and put that Namespace in the file of guardrails.", strings.Join(v.Assumed, ", ")))
	}
	return notes
}

// A guardrailsFile is what was read for one --guardrails.
type guardrailsFile struct {
	docs     []manifest.Document
	problems manifest.Problems
}

func (e *Env) guardrailsFile(path string) guardrailsFile {
	if known, ok := e.guardrails[path]; ok {
		return known
	}
	docs, err := e.read(path)
	f := guardrailsFile{docs, manifest.AsProblems(fileName(path), err)}
	for _, d := range docs {
		if d.IsMistaken() {
			_, more := d.Validate()
			f.problems = append(f.problems, more...)
		}
	}
	if len(f.problems) == 0 && !slices.ContainsFunc(docs, func(d manifest.Document) bool { return len(d.Guardrails()) > 0 }) {
		f.problems = manifest.AsProblems(fileName(path), errors.New("has no ClusterGuardrails, no Guardrails, and no Composition with them as a step's input"))
	}
	if e.guardrails == nil {
		e.guardrails = map[string]guardrailsFile{}
	}
	e.guardrails[path] = f
	return f
}

// readGuardrails returns those that --guardrails names, and the ClusterGuardrails of other names among some documents.
func (e *Env) readGuardrails(paths []string, beside []manifest.Document) (guardrails manifest.Guardrails, problems manifest.Problems) {
	var inputs, objects []manifest.Document
	for _, d := range beside {
		guardrails.AddNamespace(d)
	}
	for _, path := range paths {
		f := e.guardrailsFile(path)
		problems = append(problems, f.problems...)
		for _, d := range f.docs {
			if guardrails.AddNamespace(d); d.IsClusterGuardrails() {
				objects = append(objects, d)
			} else {
				inputs = append(inputs, d.Guardrails()...)
			}
		}
	}
	given := slices.Clone(objects)
	for _, d := range beside {
		if d.IsClusterGuardrails() && !slices.ContainsFunc(given, named(d.Name)) {
			objects = append(objects, d)
		}
	}
	// The Compositions of a claim and of a namespaced policy may well share theirs.
	inputs = slices.CompactFunc(inputs, func(a, b manifest.Document) bool { return bytes.Equal(a.JSON, b.JSON) })
	switch {
	case len(problems) > 0:
		return manifest.Guardrails{}, problems
	case len(inputs) > 1:
		return manifest.Guardrails{}, manifest.Problems{inputs[1].Place(policy.Finding{
			Severity: policy.Error, Message: fmt.Sprintf("these Guardrails differ from those in line %d: give --guardrails a file with one set", inputs[0].Position("").Line),
		})}
	}
	for i, d := range slices.Concat(objects, inputs) {
		if problems = append(problems, guardrails.Add(d)...); i < len(objects) && slices.ContainsFunc(objects[:i], named(d.Name)) {
			problems = append(problems, d.Place(policy.Finding{Severity: policy.Error, Path: "metadata.name", Message: "an earlier ClusterGuardrails has this name, and would be replaced: rename or remove one"}))
		}
	}
	if len(problems.Of(policy.Error)) > 0 {
		return manifest.Guardrails{}, problems
	}
	return guardrails, problems
}

func named(name string) func(manifest.Document) bool {
	return func(d manifest.Document) bool { return d.Name == name }
}
