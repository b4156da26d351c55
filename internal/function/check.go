package function

import (
	"fmt"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	"github.com/provider-neutron/provider-neutron/internal/policy"
)

func invalid(path, message string) policy.Finding {
	return policy.Finding{Severity: policy.Error, Path: path, Message: message}
}

func checkInput(req *fnv1.RunFunctionRequest) policy.Findings {
	if req.GetInput() == nil {
		return nil
	}
	return policy.Findings{invalid("Composition", "this version of the function takes no input: remove it from the pipeline step")}
}

// checkKeys reports children whose keys an earlier step has taken.
func checkKeys(req *fnv1.RunFunctionRequest, children []child) policy.Findings {
	var findings policy.Findings
	for _, c := range children {
		if _, ok := req.GetDesired().GetResources()[c.key()]; ok {
			findings = append(findings, invalid("Composition",
				fmt.Sprintf("an earlier pipeline step composes %q, a key that the policy needs for a %s: have that step use another", c.key(), c.kind.name)))
		}
	}
	return findings
}

// checkNetworks reports networks that stand for the policy's own groups. A flow
// would write only one of its sides, and the group would go with its tier.
func (c composer) checkNetworks() policy.Findings {
	byName, byID := map[string]string{}, map[string]string{}
	for _, t := range c.spec.Tiers {
		byName[c.groupName(string(t.Name))] = string(t.Name)
	}
	for s, o := range c.observed {
		if s.kind == groupKind {
			byName[o.GetName()], byID[groupID(o)] = s.tier, s.tier
		}
	}

	const format = "this is the group of the policy's own tier %q: remove network %q, and name the tier in its flows"
	var findings policy.Findings
	for i, n := range c.spec.Networks {
		at := fmt.Sprintf("spec.networks[%d].", i)
		if n.GroupRef != nil && byName[n.GroupRef.Name] != "" {
			findings = append(findings, invalid(at+"groupRef", fmt.Sprintf(format, byName[n.GroupRef.Name], n.Name)))
		}
		// Only a warning: whether a policy is valid must not depend on a status.
		if tier := byID[strings.ToLower(string(n.GroupID))]; n.GroupID != "" && tier != "" {
			findings = append(findings, policy.Finding{Severity: policy.Warning, Path: at + "groupID", Message: fmt.Sprintf(format, tier, n.Name)})
		}
	}
	return findings
}

// maxComposedBytes leaves room for other steps in the 4 MiB that Crossplane
// accepts in a response. A larger one fails without a word to the claim.
const maxComposedBytes = 3 << 20

func checkSize(children []child) policy.Findings {
	size := 0
	for _, c := range children {
		size += proto.Size(c.desired)
	}
	if size <= maxComposedBytes {
		return nil
	}
	return policy.Findings{invalid("spec",
		fmt.Sprintf("the composed resources come to %d KiB, and one policy may compose %d KiB: split the policy", size>>10, maxComposedBytes>>10))}
}
