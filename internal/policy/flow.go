package policy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// OpenEgress stands for a flow's name where an Open tier's egress is meant. No
// flow can have it.
const OpenEgress = "Open"

// baselinePrefix starts the names of the guardrails' flows and networks.
const baselinePrefix = "Baseline."

// A flow is a flow of the spec or of the baseline with its names resolved, the
// egress of an Open tier, or an implied one.
type flow struct {
	at   *field.Path
	name string
	deny bool
	// cluster is set for a baseline flow of a ClusterGuardrails, which no Composition may outrank.
	baseline, cluster bool
	priority          int
	description       string
	// expires is the zero value for a flow that lasts.
	expires time.Time
	// implied is true for an essential, and for the multicast of a vrrp flow. Their rules
	// come once the others are settled, so they change none of those and bring no conflict.
	implied bool
	// essential is empty unless the flow is for one.
	essential v1alpha1.Essential

	// Flows share ends.
	from, to        *end
	spans           byFamily[[]traffic.ServiceRange]
	ingress, egress bool
	// services are as listed, before merging made spans of them.
	services []service

	usage
}

func openFlow(t *tier) *flow {
	return &flow{at: t.at.Child("egress"), name: OpenEgress, priority: math.MaxInt}
}

// String names the flow in a message.
func (f *flow) String() string {
	if f.name == OpenEgress {
		return "egress: Open"
	}
	if e, ok := strings.CutPrefix(f.name, essentialPrefix); ok {
		return "essential " + e
	}
	return fmt.Sprintf("flow %q", f.name)
}

// compareRank puts first the flow that decides a connection which both match.
func compareRank(a, b *flow) int {
	if a == b {
		return 0
	}
	return cmp.Or(trueFirst(a.cluster, b.cluster), trueFirst(a.baseline, b.baseline), cmp.Compare(a.priority, b.priority), trueFirst(a.deny, b.deny), strings.Compare(a.name, b.name))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// resolveFlows checks every flow, and returns the sound ones that are enabled.
func (c *compiler) resolveFlows(specs []v1alpha1.Flow, declared bool) []*flow {
	list := c.policy.root.Child("flows")
	var flows []*flow
	seen := map[v1alpha1.Name]bool{}
	for i, spec := range specs {
		at, before := list.Index(i), c.errors
		c.checkName(at.Child("name"), spec.Name, seen)
		checkEnum(c, at.Child("sides"), spec.Sides, v1alpha1.SidesBoth, v1alpha1.SidesIngress, v1alpha1.SidesEgress)
		f := c.newFlow(at, string(spec.Name), spec.Action, spec.Priority)
		f.ingress, f.egress = spec.Sides != v1alpha1.SidesEgress, spec.Sides != v1alpha1.SidesIngress

		f.description = spec.Description
		c.checkText(at.Child("description"), spec.Description)
		c.resolveExpiry(f, spec)
		owner := f.String()
		how := reading{c.resolveFamilies(at.Child("ipFamilies"), spec.IPFamilies, c.familiesOf(f)), spec.IPFamilies != nil, f.deny}
		f.from = c.resolveEnd(c.policy, at.Child("from"), owner, how, spec.From)
		f.to = c.resolveEnd(c.policy, at.Child("to"), owner, how, spec.To)
		services := c.resolveServices(c.policy, at.Child("services"), owner, spec.Services)
		if !declared || c.exhausted || c.errors > before {
			continue
		}
		if c.setServices(f, services); !spec.Disabled {
			flows = append(flows, f)
		}
	}
	return flows
}

// familiesOf returns those of a flow that names none. Nothing may get past a Deny in a
// family that the policy leaves out.
func (c *compiler) familiesOf(f *flow) families {
	if f.deny {
		return bothFamilies()
	}
	return c.families
}

func (c *compiler) newFlow(at *field.Path, name string, action v1alpha1.Action, priority *int32) *flow {
	checkEnum(c, at.Child("action"), action, v1alpha1.ActionAllow, v1alpha1.ActionDeny)
	f := &flow{at: at, name: name, deny: action == v1alpha1.ActionDeny, priority: v1alpha1.DefaultPriority}
	if priority != nil {
		f.priority = int(*priority)
	}
	if f.priority < 0 {
		c.errorf(at.Child("priority"), "%d is negative: write 0 or more, where the lowest decides", f.priority)
	}
	return f
}

// A binding is one end of a flow, seen from the tiers that get rules for it.
//
//	from: [web, office], to: [app, 10.0.0.2]
//
//	direction  tiers  far
//	ingress    app    web, office
//	egress     web    app, 10.0.0.2
type binding struct {
	direction rule.Direction
	tiers     []*tier
	far       *end
}

func (f *flow) bindings() []binding {
	out := make([]binding, 0, 2) // On the caller's stack.
	if f.ingress && len(f.to.tiers) > 0 {
		out = append(out, binding{rule.Ingress, f.to.tiers, f.from})
	}
	if f.egress && len(f.from.tiers) > 0 {
		out = append(out, binding{rule.Egress, f.from.tiers, f.to})
	}
	return out
}

// setServices completes a flow, and reports it, or a service of it, if it can
// match no traffic.
func (c *compiler) setServices(f *flow, items [][]service) {
	f.services = slices.Concat(items...)
	f.spans = spansOf(f.services)
	bindings := f.bindings()
	if len(bindings) == 0 {
		c.errorf(f.at, "%s has no group to write to, since only tiers get rules, and networks never do: name a tier in to, for ingress, or in from, for egress", f)
		return
	}
	reachesPeer := func(s service) bool {
		return slices.ContainsFunc(bindings, func(b binding) bool {
			ps := b.far.peers.in(s.family)
			return !ps.addresses.IsEmpty() || len(ps.named) > 0
		})
	}
	var idle []int
	for i, services := range items {
		if !slices.ContainsFunc(services, reachesPeer) {
			idle = append(idle, i)
		}
	}
	switch {
	case f.baseline: // It serves policies of every family.
	case len(idle) == len(items):
		c.errorf(f.at, "%s matches nothing, since its services and its peers share no IP family: check ipFamilies", f)
	default:
		for _, i := range idle {
			c.warnf(f.at.Child("services").Index(i), "%s has no peer in this service's IP family: check ipFamilies", f)
		}
	}
}
