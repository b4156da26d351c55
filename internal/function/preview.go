package function

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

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
	composer composer
}

// Evaluate returns what the function would make of a policy. The guardrails are those that bind it.
func Evaluate(s Subject, guardrails []policy.Guardrails, now time.Time) (Preview, error) {
	xr := &composite{}
	xr.Kind, xr.Name = v1alpha1.LegacyKind, s.Composite
	if s.Kind == v1alpha1.Kind {
		xr.Kind, xr.Namespace = s.Kind, s.Name.Namespace
	} else {
		xr.claim = s.Name
	}
	c := composer{xr: xr, spec: s.Spec, guardrails: guardrails, now: now}
	out, err := c.evaluate(nil)
	if err != nil {
		return Preview{}, err
	}
	p := Preview{out.result, out.children, c}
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

// Notes returns what the policy's status would say of guardrails and expired flows.
func (p Preview) Notes() []string {
	c := p.composer
	c.observed = map[resourceKey]object{}
	for _, each := range p.children {
		c.observed[each.resourceKey] = each.want
	}
	return limitsOf(c.newStatus(p.Restrictions))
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

// ParseInput reads a step's input from JSON. It is nil if that cannot be read at all.
func ParseInput(text []byte) (*v1alpha1.Guardrails, policy.Findings) {
	input := &structpb.Struct{}
	if err := input.UnmarshalJSON(text); err != nil {
		return nil, policy.Findings{invalid(inputPath, err.Error())}
	}
	return readInput(input)
}
