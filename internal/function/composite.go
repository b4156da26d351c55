package function

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xrdv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	strictjson "sigs.k8s.io/json"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// A composite is an observed composite resource, of either kind.
type composite struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   map[string]json.RawMessage `json:"spec"`
	Status struct {
		xpv2.ConditionedStatus `json:",inline"`
		v1alpha1.PolicyStatus  `json:",inline"`
	} `json:"status"`

	// claim and claimKind are the zero value for a namespaced composite.
	claim     types.NamespacedName
	claimKind metav1.TypeMeta
}

func readComposite(s *structpb.Struct) (*composite, error) {
	xr := &composite{}
	if err := decode(s, xr); err != nil {
		return nil, err
	}
	if ref, ok := xr.Spec["claimRef"]; ok && xr.Namespace == "" {
		if err := errors.Join(json.Unmarshal(ref, &xr.claim), json.Unmarshal(ref, &xr.claimKind)); err != nil {
			return nil, fmt.Errorf("cannot read spec.claimRef: %w", err)
		}
	}
	return xr, nil
}

// policyName is the name that the user gave: the claim's, if there is one.
func (xr *composite) policyName() string { return cmp.Or(xr.claim.Name, xr.Name) }

// policyID is KIND/NAME of what the user wrote.
func (xr *composite) policyID() string {
	if xr.claim.Name != "" {
		return cmp.Or(xr.claimKind.Kind, v1alpha1.ClaimKind) + "/" + xr.claim.Name
	}
	return xr.Kind + "/" + xr.Name
}

// groupNamespace is where the policy's SecurityGroups go.
func (xr *composite) groupNamespace() string { return cmp.Or(xr.Namespace, xr.claim.Namespace) }

// policy returns the spec without Crossplane's own fields, or nil if it cannot
// be read. An unknown field is an error: it comes from an XRD that is newer
// than this function, and may well narrow a flow.
func (xr *composite) policy() (*v1alpha1.PolicySpec, policy.Findings) {
	findings := xr.checkClaim()
	fields := maps.Clone(xr.Spec)
	for _, scope := range []xrdv1.CompositeResourceScope{xrdv1.CompositeResourceScopeNamespaced, xrdv1.CompositeResourceScopeLegacyCluster} {
		for name := range xcrd.CompositeResourceSpecProps(scope, nil) {
			delete(fields, name)
		}
	}
	raw, err := json.Marshal(fields)
	if err != nil {
		return nil, append(findings, invalid("spec", err.Error()))
	}
	spec := &v1alpha1.PolicySpec{}
	unknown, err := strictjson.UnmarshalStrict(raw, spec)
	if err != nil {
		return nil, append(findings, invalid("spec", err.Error()))
	}
	return spec, append(findings, unknownFields("spec", unknown)...)
}

func (xr *composite) checkClaim() policy.Findings {
	if xr.Kind != v1alpha1.LegacyKind || xr.groupNamespace() != "" {
		return nil
	}
	return policy.Findings{invalid("spec.claimRef",
		fmt.Sprintf("without a claim there is no namespace for the groups: create a %s or a %s instead", v1alpha1.ClaimKind, v1alpha1.Kind))}
}

func unknownFields(root string, unknown []error) policy.Findings {
	var findings policy.Findings
	for _, err := range unknown {
		path := root
		if field, ok := errors.AsType[strictjson.FieldError](err); ok {
			path += "." + field.FieldPath()
		}
		findings = append(findings, invalid(path, "this version of the function does not know the field: remove it, or upgrade the function"))
	}
	return findings
}

// hash identifies a spec.
func hash(spec *v1alpha1.PolicySpec) (string, error) {
	raw, err := json.Marshal(spec)
	if err != nil {
		return "", fmt.Errorf("cannot hash the spec: %w", err)
	}
	sum := sha256.Sum256(raw)
	return fmt.Sprintf("%x", sum[:8]), nil
}
