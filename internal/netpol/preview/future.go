package preview

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A Future is a cloud as it will be once a policy is applied.
type Future struct {
	*secgroup.Cloud

	// Tiers has the tier of each of the policy's groups, by id.
	Tiers map[string]string
	// Accepted are the ids of the other groups that the policy lets stay on its ports.
	Accepted sets.Set[string]
}

// After returns the cloud with a policy's rules, and its groups on their ports, in the same order.
func (c *Cloud) After(next *Policy) (Future, error) {
	p, err := planAgainst(c, next)
	if err != nil {
		return Future{}, err
	}
	after := c.Cloud
	after.Groups, after.Ports = maps.Clone(c.Groups), slices.Clone(c.Ports)
	f := Future{Cloud: &after, Tiers: map[string]string{}, Accepted: sets.New[string]()}
	for _, g := range next.Groups {
		id := p.ids[g.Tier]
		f.Tiers[id], after.Groups[id] = g.Tier, &secgroup.Group{ID: id, Name: g.Name, ProjectID: c.ProjectID, Stateless: g.Stateless, Rules: p.after[g.Tier]}
	}
	for i, port := range c.Ports {
		after.Ports[i].Groups = p.groupsAfter(port)
	}
	self, world := p.attachment(next)
	for id := range c.Groups {
		if f.Tiers[id] == "" && (self.Mode == neutron.Additive && len(self.Targets) > 0 || self.Keeps(world, id) || world.Owners[id] == next.namespace()) {
			f.Accepted.Insert(id)
		}
	}
	return f, nil
}
