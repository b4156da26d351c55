package function

import (
	"encoding/json"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// A Subject is a policy outside a cluster.
type Subject struct {
	// Kind is that of the claim or the composite.
	Kind string
	// Name is the claim's, if there is one.
	Name types.NamespacedName
	// Composite is the name of the composite: the policy's own, unless it has a claim.
	Composite string
	Spec      *v1alpha1.PolicySpec
}

// A Preview is the function's answer to a policy that has composed nothing yet.
type Preview struct {
	// Result has the function's own findings beside the compiler's.
	policy.Result

	children []composedResource
}

// Evaluate returns what the function would make of a policy. The guardrails may be nil.
func Evaluate(s Subject, guardrails *v1alpha1.Guardrails) (Preview, error) {
	xr := &composite{}
	xr.Kind, xr.Name = v1alpha1.LegacyKind, s.Composite
	if s.Kind == v1alpha1.Kind {
		xr.Kind, xr.Namespace = s.Kind, s.Name.Namespace
	} else {
		xr.claim = s.Name
	}
	out, err := composer{xr: xr, spec: s.Spec}.evaluate(nil, guardrails)
	if err != nil {
		return Preview{}, err
	}
	p := Preview{out.result, out.children}
	p.Findings = slices.Concat(out.faults, out.findings)
	// A claim in a file may leave its namespace to kubectl.
	if s.Kind != v1alpha1.ClaimKind {
		p.Findings = append(p.Findings, xr.checkClaim()...)
	}
	if len(p.Findings.Of(policy.Error)) > 0 {
		p.Groups, p.Attachment, p.children = nil, nil, nil
	}
	return p, nil
}

// Resources returns the composed resources: the groups, the attachment, then the logs.
func (p Preview) Resources() ([]json.RawMessage, error) {
	out := make([]json.RawMessage, len(p.children))
	for i, c := range p.children {
		var err error
		if out[i], err = json.Marshal(c.desired.AsMap()); err != nil {
			return nil, fmt.Errorf("cannot encode composed resource %q: %w", c.key(), err)
		}
	}
	return out, nil
}

// ParseGuardrails reads a step's input from JSON, and returns the errors that it would
// give every policy.
func ParseGuardrails(text []byte) (*v1alpha1.Guardrails, policy.Findings) {
	input := &structpb.Struct{}
	if err := input.UnmarshalJSON(text); err != nil {
		return nil, policy.Findings{invalid(inputPath, err.Error())}
	}
	guardrails, faults := readGuardrails(input)
	if guardrails == nil {
		return nil, faults
	}
	return guardrails, append(faults, compileBlank(guardrails)...)
}
