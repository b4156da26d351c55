package function

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"google.golang.org/protobuf/types/known/structpb"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// A child is an object that the policy asks for, and how far it is.
type child struct {
	slot
	state

	desired *structpb.Struct
}

// A composition is all that a policy asks for.
type composition struct {
	// children are the groups, then the attachment, then the logs.
	children []child
	tiers    []v1alpha1.TierStatus
}

// A composer turns a compiled policy into children. Of what it observes, only the
// names of objects have a part in what is desired.
type composer struct {
	xr       *composite
	spec     *v1alpha1.PolicySpec
	observed map[slot]object
}

func (c composer) compose(result policy.Result) (composition, error) {
	var out composition
	for _, g := range result.Groups {
		s := slot{groupKind, g.Tier}
		group, err := c.child(s, &neutron.SecurityGroup{Spec: neutron.SecurityGroupSpec{ForProvider: g.Parameters(c.groupName)}})
		if err != nil {
			return out, err
		}
		rules, err := g.Rules()
		if err != nil {
			return out, err
		}
		out.children = append(out.children, group)
		out.tiers = append(out.tiers, v1alpha1.TierStatus{Name: g.Tier, GroupID: groupID(c.observed[s]), Rules: len(rules), Ready: group.phase == applied})
	}
	if a := result.Attachment; a != nil {
		attachment, err := c.child(slot{kind: attachmentKind}, &neutron.PortAttachment{Spec: neutron.PortAttachmentSpec{ForProvider: a.Parameters(c.groupName)}})
		if err != nil {
			return out, err
		}
		out.children = append(out.children, attachment)
	}
	for _, g := range result.Groups {
		if g.Logging == "" {
			continue
		}
		log, err := c.child(slot{logKind, g.Tier}, &neutron.SecurityGroupLog{Spec: neutron.SecurityGroupLogSpec{ForProvider: g.LogParameters(c.groupName)}})
		if err != nil {
			return out, err
		}
		out.children = append(out.children, log)
	}
	return out, nil
}

// child completes an object that has only its forProvider, and judges the observed one by it.
func (c composer) child(s slot, want object) (child, error) {
	config := xpv2.ProviderConfigReference{Kind: neutron.ClusterProviderConfigKind, Name: "default"}
	if ref := c.spec.ProviderConfigRef; ref != nil {
		config = xpv2.ProviderConfigReference{Kind: ref.Kind, Name: ref.Name}
	}
	want.SetProviderConfigReference(&config)
	want.SetName(c.name(s))
	want.SetNamespace(c.xr.groupNamespace())
	desired, err := s.manifest(want)
	return child{slot: s, state: c.assess(s, want), desired: desired}, err
}

// name returns the name of a slot's object. Crossplane never renames an existing
// object, so references must follow it.
func (c composer) name(s slot) string {
	if o := c.observed[s]; o != nil {
		return o.GetName()
	}
	return objectName(c.xr, cmp.Or(s.tier, "ports"))
}

func (c composer) groupName(tier string) string { return c.name(slot{groupKind, tier}) }

// objectName returns POLICY-TIER-HASH, in at most 63 characters. The hash tells
// policy "a-b" with tier "c" from "a" with "b-c", and a claim from a namespaced
// policy of the same name. It leaves out the UID, which a restore changes.
func objectName(xr *composite, tier string) string {
	sum := sha256.Sum256([]byte(xr.Kind + "/" + xr.Name + "/" + tier))
	suffix := fmt.Sprintf("-%x", sum[:5])
	prefix := xr.policyName() + "-" + tier
	return strings.TrimRight(prefix[:min(len(prefix), 63-len(suffix))], "-.") + suffix
}

// groupID returns the Neutron id of an observed group, which may be nil.
func groupID(o object) string {
	if sg, ok := o.(*neutron.SecurityGroup); ok {
		return sg.Status.AtProvider.ID
	}
	return ""
}
