package function

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"
	strictjson "sigs.k8s.io/json"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

const (
	inputAPIVersion = v1alpha1.InputGroup + "/" + v1alpha1.Version
	inputPath       = policy.GuardrailsPath
)

// readInput returns the step's input, which may be nil. Nothing checks an input
// before it gets here, and a limit that is passed over is a limit lifted.
func readInput(input *structpb.Struct) (*v1alpha1.Guardrails, policy.Findings) {
	if input == nil {
		return nil, nil
	}
	fields := maps.Clone(input.GetFields())
	if version, kind := fields["apiVersion"].GetStringValue(), fields["kind"].GetStringValue(); version != inputAPIVersion || kind != v1alpha1.GuardrailsKind {
		return nil, policy.Findings{invalid(inputPath,
			fmt.Sprintf("the step's input has apiVersion %q and kind %q: write %s and %s", version, kind, inputAPIVersion, v1alpha1.GuardrailsKind))}
	}
	raw, err := protojson.Marshal(input)
	if err != nil {
		return nil, policy.Findings{invalid(inputPath, err.Error())}
	}
	guardrails := &v1alpha1.Guardrails{}
	unknown, err := strictjson.UnmarshalStrict(raw, guardrails)
	if err != nil {
		return nil, policy.Findings{invalid(inputPath, err.Error())}
	}
	delete(fields, "metadata")
	return guardrails, append(unknownFields(inputPath, unknown), findNulls(inputPath, structpb.NewStructValue(&structpb.Struct{Fields: fields}))...)
}

// findNulls reports fields with no value, which is what a template leaves of an empty list.
func findNulls(path string, v *structpb.Value) policy.Findings {
	if _, null := v.GetKind().(*structpb.Value_NullValue); null {
		return policy.Findings{invalid(path, "has no value: give it one, or leave it out")}
	}
	var findings policy.Findings
	fields := v.GetStructValue().GetFields()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		findings = append(findings, findNulls(path+"."+name, fields[name])...)
	}
	for i, item := range v.GetListValue().GetValues() {
		findings = append(findings, findNulls(fmt.Sprintf("%s[%d]", path, i), item)...)
	}
	return findings
}
