package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

const (
	// maxText is the most characters in a name, description or tag in Neutron.
	maxText = 255
	maxTags = 50
)

// A tier is a group being written.
type tier struct {
	at    *field.Path
	group Group
	peer  *peer
	// ports is nil without attachTo.
	ports *neutron.PortSelector
	// essentials is empty for an Open tier, which needs none.
	essentials []v1alpha1.Essential

	open           bool
	subnets        traffic.Addresses
	virtual        traffic.Addresses
	bySubnets      bool
	ephemeralPorts rule.PortRange
	// answers is true for a stateless tier that gets rules for replies.
	answers  bool
	unmerged bool

	ingress, egress byFamily[side]
	// size counts Neutron rules, and a DNS name as one address in each family.
	size int
	// written are the entries of the written flows, and parts counts them by base name.
	written []Entry
	parts   map[string]int
}

func compareTiers(a, b *tier) int { return cmp.Compare(a.group.Tier, b.group.Tier) }

func (c *compiler) declareTiers(policy string, spec *v1alpha1.PolicySpec) {
	list := c.policy.root.Child("tiers")
	if len(spec.Tiers) == 0 {
		c.errorf(list, "a policy needs a tier: to remove every group, delete the policy")
	}
	c.policies = c.resolvePolicies(c.policy.root.Child("managementPolicies"), spec.ManagementPolicies, xpv2.ManagementPolicies{xpv2.ManagementActionAll})
	seen := map[v1alpha1.Name]bool{}
	owners, importers := map[string]v1alpha1.Name{}, map[string]v1alpha1.Name{}
	for i, spec := range spec.Tiers {
		at := list.Index(i)
		c.checkName(at.Child("name"), spec.Name, seen)
		c.checkNotBuiltin(at.Child("name"), string(spec.Name))
		t := c.resolveTier(at, policy, spec)
		c.policy.tiers[t.group.Tier] = t

		// Groups that exist already may well share a name.
		if t.group.Import != nil {
			key := fmt.Sprintf("%q", *t.group.Import)
			if other, ok := importers[key]; ok {
				c.errorf(at.Child("import"), "tier %q imports the same group, which can serve only one: remove a tier, or import another group", other)
			}
			importers[key] = spec.Name
			continue
		}
		if other, ok := owners[t.group.Name]; ok && other != spec.Name {
			c.errorf(at.Child("groupName"), "tier %q also has a group named %q: give each its own groupName", other, t.group.Name)
		}
		owners[t.group.Name] = spec.Name
	}
}

func (c *compiler) resolveTier(at *field.Path, policy string, spec v1alpha1.Tier) *tier {
	c.checkSettings(at, spec)
	t := &tier{
		at: at, open: spec.Egress == v1alpha1.EgressOpen, bySubnets: spec.MatchBy == v1alpha1.MatchBySubnets,
		subnets: c.resolvePrefixes(at.Child("subnets"), spec.Subnets), ephemeralPorts: ownPorts,
		group: Group{
			Tier:               string(spec.Name),
			Name:               cmp.Or(spec.GroupName, policy+"-"+string(spec.Name)),
			Description:        spec.Description,
			Tags:               distinct(spec.Tags),
			Stateless:          spec.Stateful != nil && !*spec.Stateful,
			UnmanagedRules:     spec.UnmanagedRules,
			UpdateStrategy:     spec.UpdateStrategy,
			Import:             c.resolveImport(at.Child("import"), spec.Import),
			ManagementPolicies: c.resolvePolicies(at.Child("managementPolicies"), spec.ManagementPolicies, c.policies),
			Logging:            spec.Logging,
			ExportTo:           c.resolveExports(at.Child("exportTo"), spec.ExportTo),
		},
	}
	t.peer = &peer{Peer: Peer{Name: t.group.Tier}, tier: t}
	t.answers = t.group.Stateless && (spec.ReplyRules == nil || *spec.ReplyRules)
	t.unmerged = spec.MergeRules != nil && !*spec.MergeRules
	t.initSides()
	t.group.KeepsName = spec.Import != nil && spec.Import.Name == "" && spec.GroupName == ""
	if from := t.group.Import; from != nil && from.Name != "" && spec.GroupName == "" {
		t.group.Name = from.Name
		if strings.EqualFold(from.Name, "default") { // A SecurityGroup keeps this name by having none.
			t.group.Name = ""
		}
	}

	checkCount(c, at.Child("subnets"), spec.Subnets, MaxItems)
	c.resolveVirtualIPs(t, spec.VirtualIPs)
	if t.bySubnets && spec.Subnets == nil {
		c.errorf(at.Child("matchBy"), "tier %q has no subnets to be matched by: list them, or leave matchBy out", spec.Name)
	}
	if spec.EphemeralPorts != "" {
		var err error
		if t.ephemeralPorts, err = rule.ParsePorts(spec.EphemeralPorts); err != nil {
			c.errorf(at.Child("ephemeralPorts"), "%v", err)
		} else if !t.group.Stateless {
			c.warnf(at.Child("ephemeralPorts"), "tier %q is stateful, so its replies need no ports: remove ephemeralPorts", spec.Name)
		} else if !t.answers {
			c.warnf(at.Child("ephemeralPorts"), "tier %q has no rules for replies, so they need no ports: remove ephemeralPorts or replyRules", spec.Name)
		}
	}
	if spec.ReplyRules != nil && !t.group.Stateless {
		c.warnf(at.Child("replyRules"), "tier %q is stateful, so its replies pass with no rules: remove replyRules", spec.Name)
	}
	return t
}

// checkSettings reports what a SecurityGroup's schema would refuse. Crossplane
// would apply the other groups, and tell the claim nothing about this one.
func (c *compiler) checkSettings(at *field.Path, t v1alpha1.Tier) {
	checkEnum(c, at.Child("egress"), t.Egress, v1alpha1.EgressOpen, v1alpha1.EgressRestricted)
	checkEnum(c, at.Child("unmanagedRules"), t.UnmanagedRules, neutron.UnmanagedRulesDelete, neutron.UnmanagedRulesReport)
	checkEnum(c, at.Child("updateStrategy"), t.UpdateStrategy, neutron.MakeBeforeBreak, neutron.RevokeFirst)
	checkEnum(c, at.Child("matchBy"), t.MatchBy, v1alpha1.MatchByGroup, v1alpha1.MatchBySubnets)
	checkEnum(c, at.Child("logging"), t.Logging, neutron.LogAccept, neutron.LogDrop, neutron.LogAll)

	c.checkText(at.Child("groupName"), t.GroupName)
	c.checkText(at.Child("description"), t.Description)
	if strings.EqualFold(t.GroupName, "default") {
		c.errorf(at.Child("groupName"), "Neutron reserves the name %q: choose another", t.GroupName)
	}

	c.checkTags(at.Child("tags"), t.Tags)
	set := secgroup.TagSet{}
	for i, tag := range t.Tags {
		if err := set.Add(string(tag)); err != nil {
			c.errorf(at.Child("tags").Index(i), "%v", err)
		}
	}
}

func (c *compiler) checkText(at *field.Path, text string) {
	if n := utf8.RuneCountInString(text); n > maxText {
		c.errorf(at, "has %d characters: Neutron stores up to %d", n, maxText)
	}
}

func (c *compiler) checkTags(at *field.Path, tags []neutron.Tag) {
	for i, tag := range tags {
		if c.checkText(at.Index(i), string(tag)); tag == "" {
			c.errorf(at.Index(i), "a tag cannot be empty: remove it")
		}
	}
}

// resolveImport reports what a SecurityGroup's schema would refuse.
func (c *compiler) resolveImport(at *field.Path, given *neutron.Import) *neutron.Import {
	if given == nil {
		return nil
	}
	out := *given
	switch {
	case out.ID == "" && out.Name == "" && len(out.Tags) == 0:
		c.errorf(at, "an empty import would match any group: set id, or name or tags")
	case out.ID != "" && (out.Name != "" || out.Tags != nil):
		c.errorf(at, "import takes either id, or name and tags: leave one out")
	case out.ID != "":
		out.ID = c.resolveID(at.Child("id"), out.ID)
	}
	checkCount(c, at.Child("tags"), out.Tags, maxTags)
	c.checkTags(at.Child("tags"), out.Tags)
	out.Tags = distinct(out.Tags)
	return &out
}

// resolvePolicies returns management policies in their one spelling.
func (c *compiler) resolvePolicies(at *field.Path, given v1alpha1.ManagementPolicies, fallback xpv2.ManagementPolicies) xpv2.ManagementPolicies {
	if given == nil {
		return fallback
	}
	before := c.errors
	for i, action := range given {
		checkEnum(c, at.Index(i), cmp.Or(action, `""`), xpv2.ManagementActionAll, xpv2.ManagementActionObserve, xpv2.ManagementActionCreate,
			xpv2.ManagementActionUpdate, xpv2.ManagementActionDelete, xpv2.ManagementActionLateInitialize)
	}
	actions := distinct(given)
	if all := slices.Contains(actions, xpv2.ManagementActionAll); c.errors == before && (all && len(actions) > 1 || !all && !slices.Contains(actions, xpv2.ManagementActionObserve)) {
		c.errorf(at, `the provider cannot act on %q: write ["*"] alone, or Observe with any of Create, Update and Delete`, given)
	}
	return actions
}

// mayWrite reports whether the provider may change the tier's rules.
func (t *tier) mayWrite() bool {
	return slices.ContainsFunc(t.group.ManagementPolicies, func(a xpv2.ManagementAction) bool {
		return a == xpv2.ManagementActionAll || a == xpv2.ManagementActionUpdate
	})
}

// observed reports whether the provider writes nothing at all for the tier.
func (t *tier) observed() bool {
	return !slices.ContainsFunc(t.group.ManagementPolicies, func(a xpv2.ManagementAction) bool {
		return a != xpv2.ManagementActionObserve && a != xpv2.ManagementActionLateInitialize
	})
}
