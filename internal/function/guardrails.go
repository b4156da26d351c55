package function

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// A binding is the guardrails of one policy.
type binding struct {
	// guardrails are the ClusterGuardrails in order of name, and then the step's input.
	guardrails []policy.Guardrails
	faults     policy.Findings
	// awaited says what must be known first, if anything.
	awaited string
}

// bind asks Crossplane for every ClusterGuardrails, so that no Composition need name them.
func (xr *composite) bind(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) (binding, error) {
	var b binding
	for _, found := range require(req, rsp, "guardrails", &fnv1.ResourceSelector{
		ApiVersion: neutron.GroupVersion.String(), Kind: guardrailsv1.Kind, Match: &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{}},
	}) {
		o := &guardrailsv1.ClusterGuardrails{}
		if err := decode(found, o); err != nil {
			return b, fmt.Errorf("cannot read a %s: %w", guardrailsv1.Kind, err)
		}
		g := policy.Guardrails{Name: o.Name, ClusterGuardrailsSpec: o.Spec}
		switch binds, err := o.Spec.Binds(xr.groupNamespace(), func() (map[string]string, error) { return xr.namespaceLabels(req, rsp, o) }); {
		case errors.Is(err, errUnjudged):
			b.awaited = fmt.Sprintf("waiting for the provider to look at %s %s", guardrailsv1.Kind, o.Name)
		case err != nil:
			b.faults = append(b.faults, invalid(g.Path().Child("namespaceSelector").String(), err.Error()))
		case binds:
			b.guardrails, b.faults = append(b.guardrails, g), append(b.faults, unknownLimits(g, found)...)
		}
	}
	slices.SortFunc(b.guardrails, func(g, h policy.Guardrails) int { return strings.Compare(g.Name, h.Name) })
	input, faults := readInput(req.GetInput())
	b.guardrails, b.faults = append(b.guardrails, policy.FromInput(input)...), append(b.faults, faults...)
	return b, nil
}

// unknownLimits reports the fields of a newer provider's CRD, since a limit that is passed over is a limit lifted.
func unknownLimits(g policy.Guardrails, object *structpb.Struct) policy.Findings {
	raw, err := protojson.Marshal(object.GetFields()["spec"].GetStructValue())
	var unknown []error
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(raw, &guardrailsv1.ClusterGuardrailsSpec{})
	}
	if err != nil {
		return policy.Findings{invalid(g.Path().String(), err.Error())}
	}
	return unknownFields(g.Path().String(), unknown)
}

var errUnjudged = errors.New("the provider has not looked at the guardrails")

// namespaceLabels asks for the namespace only once the provider could read it. Crossplane gets that permission
// with it, and would otherwise hang, with no word to the policy.
func (xr *composite) namespaceLabels(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse, o *guardrailsv1.ClusterGuardrails) (map[string]string, error) {
	switch c := o.Status.GetCondition(guardrailsv1.TypeEnforced); {
	case c.Reason == guardrailsv1.ReasonNamespacesUnreadable:
		return nil, errors.New(c.Message)
	case c.Reason == "" && o.Generation > 0: // An object from a file has no generation, and no provider.
		return nil, errUnjudged
	}
	found := require(req, rsp, "namespace", &fnv1.ResourceSelector{ApiVersion: "v1", Kind: "Namespace", Match: &fnv1.ResourceSelector_MatchName{MatchName: xr.groupNamespace()}})
	if len(found) == 0 {
		return nil, fmt.Errorf("it goes by the labels of namespace %q, which was not found", xr.groupNamespace())
	}
	var namespace metav1.PartialObjectMetadata
	err := decode(found[0], &namespace)
	return namespace.Labels, err
}

// ownFaults returns those of a policy's errors that are the guardrails' own: the ones that any policy gets.
func ownFaults(guardrails []policy.Guardrails, findings policy.Findings) policy.Findings {
	suspects := slices.DeleteFunc(findings.Of(policy.Error), func(f policy.Finding) bool { return !f.InGuardrails() })
	if len(suspects) == 0 {
		return nil
	}
	var anyway policy.Findings
	for _, g := range guardrails {
		anyway = append(anyway, g.Check().Of(policy.Error)...)
	}
	return slices.DeleteFunc(suspects, func(f policy.Finding) bool {
		return !slices.ContainsFunc(anyway, func(g policy.Finding) bool { return g.Path == f.Path })
	})
}

// inCluster reports whether a finding is about a ClusterGuardrails.
func inCluster(f policy.Finding) bool { return strings.HasPrefix(f.Path, policy.GuardrailsPath+"[") }
