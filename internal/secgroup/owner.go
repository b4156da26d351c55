package secgroup

import (
	"slices"
	"strings"
)

// An Owner is the policy's tier that a group belongs to. Neutron keeps it in the group's
// tags, so it outlives the cluster. The zero value is that of a group with no policy.
type Owner struct {
	// Installation tells one cluster's provider from another's.
	Installation string
	Namespace    string
	// Policy is KIND/NAME.
	Policy string
	Tier   string
	// Imported is set if the policy adopted the group, and did not create it.
	Imported bool
}

// The owner tags.
const (
	installationTag = "xp:installation="
	policyTag       = "xp:policy="
	tierTag         = "xp:tier="
	importedTag     = "xp:imported"
)

// PolicyTag returns the tag that all groups of the policy have, whichever installation made them.
func (o Owner) PolicyTag() string { return policyTag + o.Namespace + "/" + o.Policy }

// Tags returns the owner tags, which are none for the zero value.
func (o Owner) Tags() []string {
	if o.Policy == "" {
		return nil
	}
	tags := []string{installationTag + o.Installation, o.PolicyTag(), tierTag + o.Tier}
	if o.Imported {
		tags = append(tags, importedTag)
	}
	return tags
}

// SamePolicy reports whether two owners name one policy, in any installation.
func (o Owner) SamePolicy(other Owner) bool {
	return o.Policy != "" && o.Policy == other.Policy && o.Namespace == other.Namespace
}

// OwnerOf reads a group's owner tags. A set that lacks a part names no owner.
func OwnerOf(tags []string) Owner {
	value := func(prefix string) string {
		if i := slices.IndexFunc(tags, func(t string) bool { return strings.HasPrefix(t, prefix) }); i >= 0 {
			return tags[i][len(prefix):]
		}
		return ""
	}
	o := Owner{Installation: value(installationTag), Tier: value(tierTag), Imported: slices.Contains(tags, importedTag)}
	if o.Namespace, o.Policy, _ = strings.Cut(value(policyTag), "/"); o.Installation == "" || o.Policy == "" || o.Tier == "" {
		return Owner{}
	}
	return o
}

// UserTags returns a group's tags without its owner tags.
func UserTags(tags []string) []string { return slices.DeleteFunc(slices.Clone(tags), isOwnerTag) }

func isOwnerTag(tag string) bool {
	return tag == importedTag || strings.HasPrefix(tag, installationTag) || strings.HasPrefix(tag, policyTag) || strings.HasPrefix(tag, tierTag)
}
