package preview

import (
	"cmp"
	"slices"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/enforce"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// An Enforcement is whether one policy holds on its ports.
type Enforcement struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Enforced is true if there are no violations, and nothing is unknown.
	Enforced bool `json:"enforced"`
	// Ports counts those that carry a tier's group.
	Ports      int                 `json:"ports"`
	Violations []neutron.Violation `json:"violations,omitempty"`
	Unknown    []string            `json:"unknown,omitempty"`
	Notes      []string            `json:"notes,omitempty"`
}

// tierRef is a name for a tier's SecurityGroup that no network's groupRef can have.
func tierRef(tier string) string { return "tier/" + tier }

// SubnetsOf returns the subnets that the provider would report for a policy.
func (c *Cloud) SubnetsOf(of *Policy) ([]neutron.SubnetObservation, error) {
	ids, err := c.GroupsOf(of)
	if err != nil {
		return nil, err
	}
	return c.subject(of, ids).Subnets(&c.Cloud), nil
}

// Test judges a policy as the provider does.
func (c *Cloud) Test(of *Policy) (Enforcement, error) {
	e := Enforcement{Namespace: of.Namespace, Name: of.Name, Notes: slices.Clone(of.Notes)}
	ids, err := c.GroupsOf(of)
	if err != nil {
		return e, err
	}
	var groups []string
	for _, g := range of.Groups {
		if groups = append(groups, ids[g.Tier]); ids[g.Tier] == "" {
			say(&e.Unknown, "Tier %s has no group in this project: apply the policy first, or test the output of kubectl get -o yaml, whose status has the ids.", g.Tier)
		}
	}
	if len(e.Unknown) > 0 {
		return e, nil
	}
	p, world := c.subject(of, ids), c.world(of, ids)
	for id, namespace := range world.Owners {
		if namespace == of.namespace() {
			p.Siblings.Insert(id)
		}
	}
	// The provider writes such a rule only if its config vouches for the cloud.
	world.AddressGroupsEnforced = slices.ContainsFunc(groups, func(id string) bool { return namesAddressGroup(c.Groups[id]) })
	for _, n := range p.Networks {
		if n.GroupRef != nil && p.Groups[n.GroupRef.Name].ID == "" {
			say(&e.Unknown, "Only the cluster knows the group of network %s, so what the policy says of it is not judged: name it by groupID.", n.Name)
		}
	}
	for _, port := range c.Ports {
		if port.Groups.HasAny(groups...) {
			e.Ports++
		}
	}
	e.Violations = slices.Collect(p.Violations(world))
	for _, v := range e.Violations {
		if v.Reason == neutron.ViolationOpen && unclaimed(world, v.GroupID) {
			say(&e.Notes, "The provider manages group %s, for a namespace that Neutron does not record. If it is another policy's that may share these ports, add that policy to the file.", v.GroupID)
		}
	}
	e.Enforced = len(e.Violations)+len(e.Unknown) == 0
	return e, nil
}

// subject returns a policy as the provider would have it, given its tiers' groups.
func (c *Cloud) subject(of *Policy, ids map[string]string) enforce.Policy {
	p := enforce.Policy{
		PortPolicy: *of.Attachment.Parameters(tierRef).Policy, Attachment: c.attachment(of, ids),
		Groups: map[string]enforce.Group{}, Siblings: portplan.IDs{},
		Referents: map[neutron.TierReference]enforce.Group{}, Limits: of.Model.Env().Limits(), Now: of.Model.Env().Now,
	}
	for _, g := range of.Groups {
		if id := ids[g.Tier]; id != "" {
			p.Groups[tierRef(g.Tier)] = enforce.Group{ID: id, Rules: g.Parameters(tierRef).Rules}
		}
	}
	for _, g := range of.Groups {
		for _, r := range p.Groups[tierRef(g.Tier)].Rules {
			if ref := r.Remote.TierRef; ref != nil && p.Referents[*ref].ID == "" {
				p.Referents[*ref] = enforce.Group{ID: remoteGroupOf(c.Groups[ids[g.Tier]], ruleplan.Marker(r.Name))}
			}
			if ref := r.Remote.GroupRef; ref != nil && p.Groups[ref.Name].ID == "" {
				p.Groups[ref.Name] = enforce.Group{ID: remoteGroupOf(c.Groups[ids[g.Tier]], ruleplan.Marker(r.Name))}
			}
		}
	}
	return p
}

// remoteGroupOf returns the group that the provider took an entry's groupRef for, or "".
func remoteGroupOf(g *secgroup.Group, entry ruleplan.Marker) string {
	var id string
	for _, f := range foundIn(g) {
		if remote, ok := f.Rule.Spec().Remote.Group(); ok && f.Marker == entry {
			id = cmp.Or(id, remote)
		}
	}
	return id
}

func namesAddressGroup(g *secgroup.Group) bool {
	return slices.ContainsFunc(foundIn(g), func(f ruleplan.Found) bool {
		_, ok := f.Rule.Spec().Remote.AddressGroup()
		return ok && f.Marker != ""
	})
}
