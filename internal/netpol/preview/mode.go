package preview

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// modeOf returns Additive for a policy that selects no port, since it takes no group off any.
func modeOf(p *Policy) neutron.AttachmentMode {
	if len(selectors(p.Attachment)) == 0 {
		return neutron.Additive
	}
	return p.Attachment.Mode
}

// taken says what a mode takes off a port.
func taken(mode neutron.AttachmentMode) string {
	if mode == neutron.Exclusive {
		return "their other groups, such as default"
	}
	return "the default group"
}

// compareModes tells what becomes of the other groups on a policy's ports. moved is
// whether it selects other ports than before.
func (p *planner) compareModes(from, to neutron.AttachmentMode, moved bool) {
	switch {
	case from == to && (to == neutron.Additive || !moved):
	case from == to:
		say(&p.Effects, "Ports that join the policy lose %s, and ports that leave it get back what they lost.", taken(to))
	case to == neutron.Exclusive:
		p.step(SetPorts, "", "", "take other groups off the policy's ports")
		say(&p.Effects, "The policy's ports lose %s, and all that only those allow.", taken(to))
	case from == neutron.Additive:
		p.step(SetPorts, "", "", "take the default group off the policy's ports")
		say(&p.Effects, "The policy's ports lose %s, and all that only it allows.", taken(to))
	case to == neutron.Additive:
		p.step(SetPorts, "", "", "give back the groups that were taken off the policy's ports")
		say(&p.Effects, "The policy's ports get back %s, and all that comes with that.", taken(from))
	default:
		p.step(SetPorts, "", "", "give back the groups that were taken off the policy's ports, but for default")
		say(&p.Effects, "The policy's ports get back their other groups, but for default, and all that those allow.")
	}
}

func keptGroups(p *Policy) sets.Set[string] {
	texts := sets.New[string]()
	for _, s := range p.Spec.KeepGroups {
		switch {
		case s.Name != "":
			texts.Insert(fmt.Sprintf("groups named %q", s.Name))
		case s.Tag != "":
			texts.Insert(fmt.Sprintf("groups tagged %q", s.Tag))
		case s.Namespace != "":
			texts.Insert(fmt.Sprintf("the groups of namespace %q", s.Namespace))
		default:
			texts.Insert("group " + string(s.ID))
		}
	}
	return texts
}

// compareKept tells of changes to keepGroups, which mean nothing to a policy that selects no port.
func (p *planner) compareKept(old, next *Policy) {
	if len(selectors(next.Attachment)) == 0 {
		return
	}
	was, is := keptGroups(old), keptGroups(next)
	for _, groups := range sets.List(is.Difference(was)) {
		p.step(Configure, "", "", "add %s to keepGroups", groups)
		say(&p.Effects, "The policy's ports may now carry %s, and pass all that those allow.", groups)
	}
	for _, groups := range sets.List(was.Difference(is)) {
		p.step(Configure, "", "", "remove %s from keepGroups", groups)
		switch modeOf(next) {
		case neutron.Exclusive:
			say(&p.Effects, "The policy's ports lose %s, and all that only those allow.", groups)
		case neutron.ReplaceDefault:
			say(&p.Effects, "The policy's ports may no longer carry %s. Any but default stay on, and PolicyEnforced is False if they allow more than the tiers do.", groups)
		case neutron.Additive:
		}
	}
}

// compareSubnetServers tells of the essentials' rules for addresses that no file has.
func (p *planner) compareSubnetServers(old, next *Policy) {
	servers := func(of *Policy, tier string) string {
		if of.Model == nil {
			return ""
		}
		return of.Model.SubnetServers(tier, traffic.Any())
	}
	for _, tier := range slices.Sorted(maps.Keys(p.ids)) {
		switch was, is := servers(old, tier), servers(next, tier); {
		case was == is:
			continue
		case was == "":
			say(&p.Effects, "The essentials of tier %s let it out to the %s of its ports' subnets.", tier, is)
		case is == "":
			say(&p.Effects, "Tier %s loses its rules for the %s of its ports' subnets.", tier, was)
		default:
			say(&p.Effects, "The essentials of tier %s let it out to the %s of its ports' subnets, in place of the %s.", tier, is, was)
		}
		say(&p.Notes, "The steps and the quota leave out the rules for the servers of subnets. To see those, plan against the cloud.")
	}
}
