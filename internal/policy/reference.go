package policy

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// resolveTierRef returns a reference with its namespace. Only the provider learns what it stands for.
func (c *compiler) resolveTierRef(at *field.Path, given neutron.TierReference, inGuardrails bool) *neutron.TierReference {
	ref := given.In(c.Namespace)
	switch {
	case inGuardrails && given.Namespace == "":
		c.errorf(at.Child("namespace"), "guardrails have no namespace of their own: write that of the policy")
	case given.Namespace != "" && len(validation.IsDNS1123Label(given.Namespace)) > 0:
		c.errorf(at.Child("namespace"), "%q is not the name of a namespace: write one in full, with no wildcard", given.Namespace)
	case len(validation.IsDNS1123Subdomain(ref.Policy)) > 0:
		c.errorf(at.Child("policy"), "%q is not the name of a policy: write its metadata.name", ref.Policy)
	case len(validation.IsDNS1123Label(ref.Tier)) > 0:
		c.errorf(at.Child("tier"), "%q is not the name of a tier: write up to 63 lower-case letters, digits and inner hyphens", ref.Tier)
	case !inGuardrails && ref.Namespace == c.Namespace && ref.Policy == c.name:
		c.errorf(at, "this is the policy itself: remove the network, and name tier %q in its flows", ref.Tier)
	}
	return &ref
}

func (c *compiler) resolveExports(list *field.Path, given neutron.ExportTo) neutron.ExportTo {
	if len(given) > MaxItems {
		c.errorf(list, "has %d items, and may have %d: write %q for all namespaces", len(given), MaxItems, neutron.AllNamespaces)
		return nil
	}
	for i, name := range given {
		if name != neutron.AllNamespaces && len(validation.IsDNS1123Label(name)) > 0 {
			c.errorf(list.Index(i), "%q is not the name of a namespace: write one in full, or %q alone for all", name, neutron.AllNamespaces)
		}
	}
	return distinct(given)
}

// references returns what the policy's own flows allow with other policies' tiers.
func (c *compiler) references() []neutron.PolicyReference {
	var out []neutron.PolicyReference
	for _, t := range c.tiers {
		for s := range t.eachSide() {
			spans := map[*peer][]traffic.ServiceRange{}
			for _, g := range s.grants {
				if f := g.flows[0]; g.peer != nil && g.peer.tier == nil && g.peer.Remote.TierRef != nil && !g.reply && !f.baseline && !c.past(f.expires) {
					spans[g.peer] = append(spans[g.peer], g.span)
				}
			}
			for _, p := range slices.SortedFunc(maps.Keys(spans), comparePeers) {
				out = append(out, neutron.PolicyReference{
					Tier: t.group.Tier, TierRef: *p.Remote.TierRef, Direction: neutron.Direction(s.direction), Ethertype: neutron.Ethertype(s.family),
					Services: spellSpans(traffic.Merge(spans[p])),
				})
			}
		}
	}
	return out
}
