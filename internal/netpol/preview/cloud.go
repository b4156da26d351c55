package preview

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A Cloud is what was read of one project, and what is known of the cluster that manages it.
type Cloud struct {
	// Its groups are the project's own, and those that a policy or a port names.
	secgroup.Cloud

	// Template has the rules of a new group. It is nil on a cloud that has none, and opens egress.
	Template []rule.Rule

	Logs []Log
	// LogsErr is why the logs could not be read.
	LogsErr error

	// Shares has, by id, the projects that each group is shared with.
	Shares map[string][]string
	// Policies may have groups in the project.
	Policies []*Policy
}

// A Log is a log of a whole group.
type Log struct {
	ID, Name, GroupID string
	Event             neutron.LogEvent
}

// group returns nil for one that is missing, or that cannot be read.
func (c *Cloud) group(id string) *secgroup.Group {
	if g := c.Groups[id]; g != nil && !g.Hidden {
		return g
	}
	return nil
}

// carriers returns the ports that have a group. A nil cloud has none.
func (c *Cloud) carriers(id string) []secgroup.Port {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Ports), func(p secgroup.Port) bool { return !p.Groups.Has(id) })
}

// matching returns the groups that an import finds, in order of id.
func (c *Cloud) matching(i neutron.Import) []*secgroup.Group {
	var out []*secgroup.Group
	for _, id := range slices.Sorted(maps.Keys(c.Groups)) {
		g := c.group(id)
		if g != nil && (id == string(i.ID) || i.ID == "" && g.ProjectID == c.ProjectID) && (i.Name == "" || i.Name == g.Name) &&
			!slices.ContainsFunc(i.Tags, func(t neutron.Tag) bool { return !slices.Contains(g.Tags, string(t)) }) {
			out = append(out, g)
		}
	}
	return out
}

// ownedBy returns the groups whose owner tags name a policy's tier, in order of id. A policy with
// no namespace may be in any.
func (c *Cloud) ownedBy(policy secgroup.Owner, tier string) []*secgroup.Group {
	return slices.DeleteFunc(c.matching(neutron.Import{}), func(g *secgroup.Group) bool {
		o := secgroup.OwnerOf(g.Tags)
		return o.Policy != policy.Policy || o.Tier != tier || policy.Namespace != "" && o.Namespace != policy.Namespace
	})
}

func (p *Policy) owner() secgroup.Owner {
	kind := p.Kind
	if kind == v1alpha1.LegacyKind {
		kind = v1alpha1.ClaimKind
	}
	return secgroup.Owner{Namespace: p.Namespace, Policy: kind + "/" + p.Name}
}

// GroupsOf returns the id of the group of each tier that has one.
func (c *Cloud) GroupsOf(of *Policy) (map[string]string, error) {
	p, err := locate(c, of)
	if err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for tier, g := range p.found {
		ids[tier] = g.ID
	}
	return ids, nil
}

// namespace is where kubectl puts a policy that names none, unless told otherwise.
func (p *Policy) namespace() string { return cmp.Or(p.Namespace, "default") }

// attachment returns what a policy wants of the ports, given its tiers' groups. The
// provider's record is in the cluster, so the groups that are in place count as found there.
func (c *Cloud) attachment(of *Policy, ids map[string]string) portplan.Attachment {
	spec, byRef := of.Attachment.Parameters(tierRef), map[string]string{}
	for tier, id := range ids {
		byRef[tierRef(tier)] = id
	}
	spec.Policy = nil // No port waits for its subnet's rules: a plan shows the end.
	a := portplan.FromSpec(spec, func(ref string) portplan.Group {
		return portplan.Group{Ref: ref, ID: byRef[ref], Ready: byRef[ref] != ""}
	})
	a.Name, a.Namespace, a.PortRecords = of.namespace()+"/"+of.Name, of.namespace(), map[string]portplan.PortRecord{}
	attached := sets.New[string]()
	for _, t := range a.Targets {
		attached.Insert(ids[t.Name])
	}
	for _, port := range c.Ports {
		if has := attached.Intersection(port.Groups); len(has) > 0 {
			a.PortRecords[port.ID] = portplan.PortRecord{Found: has}
		}
	}
	return a
}

// world has the attachments of the other policies that have groups in the project, and
// their groups' namespaces. A group that two of them may have is neither's.
func (c *Cloud) world(self *Policy, own map[string]string) portplan.World {
	cloud := c.Cloud
	cloud.Groups, cloud.Ports = maps.Clone(c.Groups), slices.Clone(c.Ports)
	for i := range cloud.Ports {
		cloud.Ports[i].Idle = true // It then gets and loses its groups in one step.
	}
	w := portplan.World{Cloud: &cloud, Owners: map[string]string{}}
	for id, g := range c.Groups {
		if o := secgroup.OwnerOf(g.Tags); o.Policy != "" {
			w.Owners[id] = o.Namespace
		}
	}
	located, claims := map[*Policy]map[string]string{}, map[string]int{}
	for _, id := range own {
		claims[id]++
		w.Owners[id] = self.namespace()
	}
	for _, other := range c.Policies {
		if other.Name != self.Name || other.Namespace != self.Namespace {
			located[other], _ = c.GroupsOf(other) // One whose groups cannot be told has none.
			for _, id := range located[other] {
				claims[id]++
			}
		}
	}
	for _, other := range c.Policies {
		ids := located[other]
		if maps.DeleteFunc(ids, func(_, id string) bool { return claims[id] > 1 }); len(ids) > 0 {
			w.Peers = append(w.Peers, c.attachment(other, ids))
		}
		for _, id := range ids {
			w.Owners[id] = other.namespace()
		}
	}
	return w
}

// hasEntries reports whether a group has a rule with the marker of an entry, which only the provider writes.
func hasEntries(g *secgroup.Group) bool {
	return slices.ContainsFunc(foundIn(g), func(f ruleplan.Found) bool { return f.Marker != "" && !f.Marker.OfObject() })
}

// unclaimed reports whether the provider has written to a group, for a namespace that is not known.
func unclaimed(w portplan.World, id string) bool {
	g := w.Groups[id]
	return g != nil && w.Owners[id] == "" && slices.ContainsFunc(foundIn(g), func(f ruleplan.Found) bool { return f.Marker != "" })
}
