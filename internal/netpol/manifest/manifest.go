// Package manifest reads Kubernetes manifests as kubectl and the API server do, and
// knows where in its file each field is.
package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// A Document is one object of a file. The items of a List are documents of their own.
type Document struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// JSON is the whole object.
	JSON []byte `json:"-"`

	origin origin
	node   *yaml.Node
	flawed bool
	// file is the text that it is a part of.
	file []byte
	// isInput is set for that of a Composition's step.
	isInput bool
}

// Flawed reports whether Read found a fault in the document's text, such as a repeated key.
func (d Document) Flawed() bool { return d.flawed }

// A Policy is a document that is a claim or a composite resource. The name and the
// namespace of a claim's composite are those of the claim, as its groups' are.
type Policy struct {
	Document

	Spec *v1alpha1.PolicySpec
	// Status is set in the output of kubectl get.
	Status v1alpha1.PolicyStatus
	// Composite is the name of the composite resource. For a claim that has none yet,
	// it is the claim's, to which Crossplane will add a random ending.
	Composite string
	// Composition is empty if the policy names none.
	Composition string
}

// newDocuments returns an object, or the items of a List.
func newDocuments(o origin, node *yaml.Node, text []byte) ([]Document, Problems) {
	d := Document{JSON: text, origin: o, node: node}
	if text[0] != '{' {
		return nil, Problems{d.errorf("", "this is not an object: start it with apiVersion and kind, and put --- between objects")}
	}
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	// Validate reports what does not fit in our kinds, and other kinds are not ours to judge.
	_ = decodeLeniently(text, &d)
	if strings.HasSuffix(d.Kind, "List") {
		_ = decodeLeniently(text, &list)
	}
	if list.Items == nil {
		return []Document{d}, nil
	}
	var docs []Document
	var problems Problems
	for i, item := range list.Items {
		at, _ := find(node, fmt.Sprintf("items[%d]", i))
		more, faults := newDocuments(o, at.value, item)
		docs, problems = append(docs, more...), append(problems, faults...)
	}
	return docs, problems
}

// decodeLeniently passes over unknown fields. It also fills in all that it can around a
// value of the wrong type, for which it returns an error. Case matters, as in Kubernetes.
func decodeLeniently[T any](text []byte, into *T) error {
	return strictjson.UnmarshalCaseSensitivePreserveInts(text, into)
}

// IsPolicy reports whether the document is of one of the policy's kinds.
func (d Document) IsPolicy() bool {
	k, ok := d.kind()
	return ok && k.role == policyRole
}

// Policy decodes a document for which IsPolicy holds. It does not validate. If a value
// has the wrong type, the error comes with all the rest of the policy.
func (d Document) Policy() (Policy, error) {
	var object struct {
		Spec v1alpha1.PolicySpec `json:"spec"`
	}
	err := decodeLeniently(d.JSON, &object)

	type reference struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	}
	var rest struct {
		Spec struct {
			Claim     reference `json:"claimRef"`
			Composite reference `json:"resourceRef"`
			// A claim has it at the top, and a namespaced policy under crossplane.
			Composition reference `json:"compositionRef"`
			Crossplane  struct {
				Composition reference `json:"compositionRef"`
			} `json:"crossplane"`
		} `json:"spec"`
		Status v1alpha1.PolicyStatus `json:"status"`
	}
	// The API server ignores a status that it is sent, so one that does not fit is no fault.
	_ = decodeLeniently(d.JSON, &rest)

	d.Name = cmp.Or(d.Name, strings.TrimRight(d.GenerateName, "-"))
	p := Policy{d, &object.Spec, rest.Status, cmp.Or(rest.Spec.Composite.Name, d.Name), cmp.Or(rest.Spec.Composition.Name, rest.Spec.Crossplane.Composition.Name)}
	if d.Kind == v1alpha1.LegacyKind {
		p.Name, p.Namespace = cmp.Or(rest.Spec.Claim.Name, d.Name), rest.Spec.Claim.Namespace
	}
	if err != nil {
		return p, Problems{d.errorf("spec", "%v", err)}
	}
	return p, nil
}

// Guardrails returns the document if it is Guardrails or ClusterGuardrails, or else those inputs of its
// steps that are, or that are meant to be, if it is a Composition.
func (d Document) Guardrails() []Document {
	if k, ok := d.kind(); ok && (k.role == guardrailsRole || k.role == clusterGuardrailsRole) {
		return []Document{d}
	}
	var composition struct {
		Spec struct {
			Pipeline []struct {
				Input json.RawMessage `json:"input"`
			} `json:"pipeline"`
		} `json:"spec"`
	}
	if !strings.HasPrefix(d.APIVersion, "apiextensions.crossplane.io/") || decodeLeniently(d.JSON, &composition) != nil {
		return nil
	}
	var inputs []Document
	for i, step := range composition.Spec.Pipeline {
		at, _ := find(d.node, fmt.Sprintf("spec.pipeline[%d].input", i))
		input := Document{JSON: step.Input, origin: d.origin, node: at.value}
		_ = decodeLeniently(step.Input, &input) // An input that is no object has no kind.
		if k, ok := input.meant(); ok && (k.role == guardrailsRole || k.role == clusterGuardrailsRole) {
			input.isInput = true
			inputs = append(inputs, input)
		}
	}
	return inputs
}
