package function

import (
	"crypto/sha256"
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// keyPrefix starts the key of each composed group. Crossplane knows a composed
// resource by its key, so changing this would delete every group in the cloud.
const keyPrefix = "tier-"

func keyOf(tier string) string { return keyPrefix + tier }

// A child is the SecurityGroup of one tier.
type child struct {
	tier string
	// rules is the number of Neutron rules that the tier compiles to.
	rules   int
	desired *structpb.Struct
	// observed is nil until the object exists.
	observed *neutron.SecurityGroup
	state    state
}

// readGroups returns, by tier, the SecurityGroups that this step composed before.
func readGroups(req *fnv1.RunFunctionRequest) (map[string]*neutron.SecurityGroup, error) {
	groups := map[string]*neutron.SecurityGroup{}
	for key, r := range req.GetObserved().GetResources() {
		tier, ours := strings.CutPrefix(key, keyPrefix)
		_, fromEarlierStep := req.GetDesired().GetResources()[key]
		fields := r.GetResource().GetFields()
		isGroup := fields["kind"].GetStringValue() == neutron.SecurityGroupKind &&
			strings.HasPrefix(fields["apiVersion"].GetStringValue(), neutron.Group+"/")
		if !ours || fromEarlierStep || !isGroup {
			continue
		}
		sg := &neutron.SecurityGroup{}
		if err := decode(r.GetResource(), sg); err != nil {
			return nil, fmt.Errorf("cannot read composed resource %q: %w", key, err)
		}
		groups[tier] = sg
	}
	return groups, nil
}

// compose returns the children that a compiled policy asks for.
func compose(xr *composite, spec *v1alpha1.PolicySpec, groups []policy.Group, observed map[string]*neutron.SecurityGroup) ([]child, error) {
	config := xpv2.ProviderConfigReference{Kind: neutron.ClusterProviderConfigKind, Name: "default"}
	if ref := spec.ProviderConfigRef; ref != nil {
		config = xpv2.ProviderConfigReference{Kind: ref.Kind, Name: ref.Name}
	}
	// Crossplane never renames an existing object, so references must follow it.
	nameOf := func(tier string) string {
		if sg := observed[tier]; sg != nil {
			return sg.Name
		}
		return objectName(xr, tier)
	}

	children := make([]child, 0, len(groups))
	for _, g := range groups {
		want := &neutron.SecurityGroup{}
		want.Name, want.Namespace = nameOf(g.Tier), xr.groupNamespace()
		want.Spec.ProviderConfigReference = &config
		want.Spec.ForProvider = g.Parameters(nameOf)

		rules, err := g.Rules()
		if err != nil {
			return nil, err
		}
		desired, err := manifest(g.Tier, want)
		if err != nil {
			return nil, err
		}
		children = append(children, child{
			tier: g.Tier, rules: len(rules), desired: desired,
			observed: observed[g.Tier], state: assess(want, observed[g.Tier]),
		})
	}
	return children, nil
}

// objectName returns POLICY-TIER-HASH, in at most 63 characters. The hash tells
// policy "a-b" with tier "c" from "a" with "b-c", and a claim from a namespaced
// policy of the same name. It leaves out the UID, which a restore changes.
func objectName(xr *composite, tier string) string {
	sum := sha256.Sum256([]byte(xr.Kind + "/" + xr.Name + "/" + tier))
	suffix := fmt.Sprintf("-%x", sum[:5])
	prefix := xr.policyName() + "-" + tier
	return strings.TrimRight(prefix[:min(len(prefix), 63-len(suffix))], "-.") + suffix
}

// owned returns the fields of a spec that this function sets. The rest belong
// to the API server's defaults, to other steps and to people.
func owned(spec neutron.SecurityGroupSpec) neutron.SecurityGroupSpec {
	p := spec.ForProvider
	return neutron.SecurityGroupSpec{
		ManagedResourceSpec: xpv2.ManagedResourceSpec{ProviderConfigReference: spec.ProviderConfigReference},
		ForProvider: neutron.SecurityGroupParameters{
			Name: p.Name, Description: p.Description, Tags: p.Tags, Stateful: p.Stateful,
			UnmanagedRules: p.UnmanagedRules, UpdateStrategy: p.UpdateStrategy, Rules: p.Rules,
		},
	}
}

// manifest returns what Crossplane is to apply of a tier's SecurityGroup.
func manifest(tier string, sg *neutron.SecurityGroup) (*structpb.Struct, error) {
	s, err := encode(&neutron.SecurityGroup{
		TypeMeta:   metav1.TypeMeta{APIVersion: neutron.GroupVersion.String(), Kind: neutron.SecurityGroupKind},
		ObjectMeta: metav1.ObjectMeta{Name: sg.Name, Namespace: sg.Namespace, Labels: map[string]string{v1alpha1.LabelTier: tier}},
		Spec:       owned(sg.Spec),
	})
	if err != nil {
		return nil, fmt.Errorf("cannot encode the group of tier %q: %w", tier, err)
	}
	return s, nil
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
		fmt.Sprintf("the groups come to %d KiB, and one policy may compose %d KiB: split the policy", size>>10, maxComposedBytes>>10))}
}
