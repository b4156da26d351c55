package function

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"google.golang.org/protobuf/types/known/structpb"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/rollout"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// A composedResource is an object that the policy asks for, and how far it is.
type composedResource struct {
	resourceKey
	state

	want    object
	desired *structpb.Struct
	// group is the zero value for other kinds, and for a removed tier.
	group policy.Group
	// interim is set if want is only a step on the way.
	interim bool
	// withheld is set if the object is left out of this run's answer.
	withheld bool
}

// A composition is all that a policy asks for.
type composition struct {
	// children are the groups, then the attachment, then the logs and the shares, then what is only
	// kept for the time being.
	children []composedResource
	// tiers are those of the first children.
	tiers []v1alpha1.TierStatus
	// holds and unreleased are as in rollout.Step.
	holds, unreleased []rollout.Hold

	result policy.Result
	// reason and message are those of PolicyApplied.
	reason, message string
	enforced        enforcement
	// findings are about the policy, and faults about the Composition.
	findings, faults policy.Findings
	// subnetErrors say why the rules are not compiled on the latest subnets.
	subnetErrors policy.Findings
}

// A composer turns a compiled policy into children. What it observes decides only their
// names, what they import, their essentials, and the steps by which they get to the policy.
type composer struct {
	xr       *composite
	spec     *v1alpha1.PolicySpec
	observed map[resourceKey]object
	// edits has the objects that were edited by hand, of which observed has only the rest.
	edits      map[resourceKey]handEdit
	subnets    []neutron.SubnetObservation
	guardrails []policy.Guardrails
	now        time.Time
}

func (c composer) compose(result policy.Result) (composition, error) {
	var out composition
	var logs []composedResource
	for _, g := range result.Groups {
		var findings policy.Findings
		g.Import, findings = c.settleImport(g)
		out.findings = append(out.findings, findings...)
		g.KeepsName = g.KeepsName || c.keptItsName(g)

		group := c.composedResource(resourceKey{kind: groupKind, tier: g.Tier}, g.ManagementPolicies,
			&neutron.SecurityGroup{Spec: neutron.SecurityGroupSpec{ForProvider: g.Parameters(c.groupName)}})
		group.group = g
		c.noteSubnets(g.Tier, group.want)
		out.children = append(out.children, group)
		if g.Logging != "" {
			logs = append(logs, c.composedResource(resourceKey{kind: logKind, tier: g.Tier}, g.ManagementPolicies,
				&neutron.SecurityGroupLog{Spec: neutron.SecurityGroupLogSpec{ForProvider: g.LogParameters(c.groupName)}}))
		}
	}
	if a := result.Attachment; a != nil {
		parameters := a.Parameters(c.groupName)
		c.listReadySubnets(parameters.Policy, out.children)
		out.children = append(out.children, c.composedResource(resourceKey{kind: attachmentKind}, a.ManagementPolicies,
			&neutron.PortAttachment{Spec: neutron.PortAttachmentSpec{ForProvider: parameters}}))
	}
	out.children = slices.Concat(out.children, logs, c.shares(result.Groups))
	return out, render(out.children)
}

// render gives a manifest to each composed resource that has none.
func render(children []composedResource) (err error) {
	for i := range children {
		if each := &children[i]; each.desired == nil {
			if each.desired, err = each.manifest(each.want); err != nil {
				return err
			}
		}
	}
	return nil
}

// tiers returns the status of the policy's tiers.
func (c composer) tiers(children []composedResource) []v1alpha1.TierStatus {
	var tiers []v1alpha1.TierStatus
	for _, each := range children {
		if each.group.Tier != "" {
			tiers = append(tiers, v1alpha1.TierStatus{
				Name: each.tier, GroupID: groupID(c.observed[each.resourceKey]), Rules: each.group.Size(), Ready: each.phase == applied,
			})
		}
	}
	return tiers
}

// composedResource completes an object that has only its forProvider. The policies are written
// out even when they are the default, so that going back to it is an edit like any other.
func (c composer) composedResource(s resourceKey, policies xpv2.ManagementPolicies, want object) composedResource {
	config := policy.ProviderConfig(c.spec.ProviderConfigRef)
	want.SetProviderConfigReference(&xpv2.ProviderConfigReference{Kind: config.Kind, Name: config.Name})
	want.SetManagementPolicies(policies)
	want.SetName(c.name(s))
	want.SetNamespace(c.xr.groupNamespace())
	return composedResource{resourceKey: s, want: want}
}

// name returns the name of a key's object. Crossplane never renames an existing
// object, so references must follow it.
func (c composer) name(s resourceKey) string {
	if o := c.observed[s]; o != nil {
		return o.GetName()
	}
	return objectName(c.xr, strings.TrimSuffix(cmp.Or(s.tier, "ports")+"."+s.project, "."))
}

func (c composer) groupName(tier string) string {
	return c.name(resourceKey{kind: groupKind, tier: tier})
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

// groupID returns the Neutron id of an observed group, which may be nil.
func groupID(o object) string {
	if sg, ok := o.(*neutron.SecurityGroup); ok {
		return sg.Status.AtProvider.ID
	}
	return ""
}
