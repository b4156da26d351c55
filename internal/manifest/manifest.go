// Package manifest reads Kubernetes manifests as kubectl and the API server do, and
// knows where in its file each field is.
package manifest

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// A Document is one object of a file. The items of a List are documents of their own.
type Document struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// JSON is the whole object.
	JSON []byte `json:"-"`
}

// A Policy is a document that is a claim or a composite resource.
type Policy struct {
	Document

	Spec *v1alpha1.PolicySpec
	// Status is set in the output of kubectl get.
	Status v1alpha1.PolicyStatus
}

// Read returns the documents of a YAML or JSON file, which messages call name.
func Read(_ string, r io.Reader) ([]Document, error) {
	var docs []Document
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(r)); ; {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		var d Document
		if d.JSON, err = yaml.YAMLToJSON(text); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(d.JSON, &d); err != nil {
			return nil, err
		}
		docs = append(docs, d)
	}
}

// IsPolicy reports whether the document is of one of the policy's kinds.
func (d Document) IsPolicy() bool {
	return d.Kind == v1alpha1.Kind || d.Kind == v1alpha1.ClaimKind
}

// Policy decodes a document for which IsPolicy holds.
func (d Document) Policy() (Policy, error) {
	var p struct {
		Spec   v1alpha1.PolicySpec   `json:"spec"`
		Status v1alpha1.PolicyStatus `json:"status"`
	}
	err := json.Unmarshal(d.JSON, &p)
	return Policy{d, &p.Spec, p.Status}, err
}
