package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// The most ids of one sort, and the most names, tags and networks, in a target of a PortAttachment.
const (
	maxTargetIDs      = 256
	maxTargetNames    = 64
	maxTargetTags     = 16
	maxTargetNetworks = 16
)

// maxServerTag is Nova's limit.
const maxServerTag = 60

// An Attachment says which ports carry the group of which tier. A policy has one
// for all its tiers, so that a port moves between two in one write.
type Attachment struct {
	Mode neutron.AttachmentMode
	// KeepGroups are sorted.
	KeepGroups []neutron.GroupSelector
	// Targets are sorted by tier. There are none if no tier has attachTo.
	Targets []Target
	// ManagementPolicies are those that the targets' tiers share, or else the policy's.
	ManagementPolicies xpv2.ManagementPolicies

	policy *neutron.PortPolicy
}

// A Target is the ports of one tier.
type Target struct {
	Tier  string
	Ports neutron.PortSelector
}

// Parameters returns the attachment as a PortAttachment's forProvider, with
// targets named after their tiers. objectName gives the name of a tier's SecurityGroup.
func (a Attachment) Parameters(objectName func(tier string) string) neutron.PortAttachmentParameters {
	p := neutron.PortAttachmentParameters{Mode: a.Mode, KeepGroups: a.KeepGroups, Policy: a.policy.DeepCopy()}
	for i := 0; p.Policy != nil && i < len(p.Policy.Tiers); i++ {
		p.Policy.Tiers[i].GroupRef.Name = objectName(p.Policy.Tiers[i].Name)
	}
	for _, t := range a.Targets {
		p.Targets = append(p.Targets, neutron.AttachmentTarget{
			Name: t.Tier, GroupRefs: []neutron.Reference{{Name: objectName(t.Tier)}}, PortSelector: t.Ports,
		})
	}
	return p
}

func (c *compiler) resolveAttachment(spec *v1alpha1.PolicySpec) *Attachment {
	root := c.policy.root
	checkEnum(c, root.Child("attachmentMode"), spec.AttachmentMode, neutron.ReplaceDefault, neutron.Exclusive, neutron.Additive)
	a := &Attachment{
		Mode: cmp.Or(spec.AttachmentMode, neutron.ReplaceDefault), ManagementPolicies: c.policies,
		KeepGroups: c.resolveKeepGroups(root.Child("keepGroups"), spec.KeepGroups),
	}
	for i, t := range spec.Tiers {
		if t.AttachTo == nil {
			continue
		}
		tier := c.policy.tiers[string(t.Name)]
		at, policies := root.Child("tiers").Index(i).Child("attachTo"), tier.group.ManagementPolicies
		if len(a.Targets) == 0 {
			a.ManagementPolicies = policies
		} else if !slices.Equal(a.ManagementPolicies, policies) {
			c.errorf(at, "tiers %q and %q have different managementPolicies, and one PortAttachment serves both: give them the same, or leave attachTo out of one",
				a.Targets[0].Tier, t.Name)
		}
		tier.ports = new(c.resolveSelector(at, *t.AttachTo))
		a.Targets = append(a.Targets, Target{Tier: string(t.Name), Ports: *tier.ports})
	}
	if len(a.Targets) == 0 && spec.AttachmentMode != "" && a.Mode != neutron.Additive {
		c.warnf(root.Child("attachmentMode"), "no tier has attachTo, so no group is taken off any port")
	}
	slices.SortFunc(a.Targets, func(a, b Target) int { return cmp.Compare(a.Tier, b.Tier) })
	return a
}

// resolveSelector reports what a PortAttachment would refuse.
func (c *compiler) resolveSelector(at *field.Path, s neutron.PortSelector) neutron.PortSelector {
	if s.PortIDs == nil && s.ServerIDs == nil && s.PortTags == nil && s.Networks == nil && s.ServerNames == nil && s.ServerTags == nil && s.ServerMetadata == nil {
		c.errorf(at, "selects no port: set serverNames, serverTags, serverMetadata, serverIDs, portTags, portIDs or networks, or leave attachTo out")
	}
	c.checkServers(at, s)
	checkCount(c, at.Child("portTags"), s.PortTags, maxTargetTags)
	for i, tag := range s.PortTags {
		if tag == "" || utf8.RuneCountInString(string(tag)) > maxText || strings.Contains(string(tag), ",") {
			c.errorf(at.Child("portTags").Index(i), "Neutron cannot look for this tag: write 1 to %d characters, with no comma", maxText)
		}
	}
	checkCount(c, at.Child("networks"), s.Networks, maxTargetNetworks)
	for i, name := range s.Networks {
		if name == "" || utf8.RuneCountInString(string(name)) > maxText {
			c.errorf(at.Child("networks").Index(i), "no network has this name or id: write 1 to %d characters", maxText)
		}
	}
	return neutron.PortSelector{
		PortIDs:   c.resolveIDs(at.Child("portIDs"), s.PortIDs),
		ServerIDs: c.resolveIDs(at.Child("serverIDs"), s.ServerIDs),
		PortTags:  distinct(s.PortTags),
		Networks:  distinct(s.Networks),

		ServerNames: distinct(s.ServerNames), ServerTags: distinct(s.ServerTags), ServerMetadata: s.ServerMetadata,
	}
}

func (c *compiler) checkServers(at *field.Path, s neutron.PortSelector) {
	checkCount(c, at.Child("serverNames"), s.ServerNames, maxTargetNames)
	for i, name := range s.ServerNames {
		if name == "" || utf8.RuneCountInString(string(name)) > maxText {
			c.errorf(at.Child("serverNames").Index(i), "no server has this name: write 1 to %d characters", maxText)
		}
	}
	checkCount(c, at.Child("serverTags"), s.ServerTags, maxTargetTags)
	for i, tag := range s.ServerTags {
		if tag == "" || utf8.RuneCountInString(string(tag)) > maxServerTag || strings.ContainsAny(string(tag), ",/") {
			c.errorf(at.Child("serverTags").Index(i), "no server has this tag: write 1 to %d characters, with no comma and no slash", maxServerTag)
		}
	}
	if n := len(s.ServerMetadata); s.ServerMetadata != nil && (n == 0 || n > maxTargetTags) {
		c.errorf(at.Child("serverMetadata"), "has %d keys: give 1 to %d, or leave it out", n, maxTargetTags)
	}
	for _, key := range slices.Sorted(maps.Keys(s.ServerMetadata)) {
		if key == "" || max(utf8.RuneCountInString(key), utf8.RuneCountInString(string(s.ServerMetadata[key]))) > maxText {
			c.errorf(at.Child("serverMetadata"), "no server has a key that is empty, or a key or value of over %d characters: correct %.40q", maxText, key)
		}
	}
}

func (c *compiler) resolveIDs(list *field.Path, given []neutron.ID) []neutron.ID {
	checkCount(c, list, given, maxTargetIDs)
	ids := make([]neutron.ID, len(given))
	for i, id := range given {
		ids[i] = c.resolveID(list.Index(i), id)
	}
	return distinct(ids)
}
