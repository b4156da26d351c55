package rollout

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	compiler "github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// Host n has the address 10.0.0.n, the port id(n) and the tag tn. Odd ones have the tag odd too.
// The first two are on the network low, and the others on high.
const hosts = 4

// deleted is a host whose port no longer exists.
const deleted = 9

func id(host int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", host) }

func network(host int) string { return []string{"low", "high"}[host/2] }

func resolver(host int) netip.Addr { return netip.AddrFrom4([4]byte{10, 9, byte(host / 2), 53}) }

func selects(s neutron.PortSelector, host int) bool {
	tags := []neutron.Tag{neutron.Tag(fmt.Sprint("t", host)), neutron.Tag([]string{"even", "odd"}[host%2])}
	picked := slices.Contains(s.PortIDs, neutron.ID(id(host))) || len(s.PortTags) > 0 && len(subtract(s.PortTags, tags)) == 0
	if s.Networks == nil {
		return picked
	}
	return slices.Contains(s.Networks, neutron.NetworkName(network(host))) && (picked || s.PortIDs == nil && s.PortTags == nil)
}

// A world is Crossplane, the provider and Neutron, as things that may happen in any order.
// An object is named after its tier.
type world struct {
	t    testing.TB
	next func(Edit) Step
	// refuse makes Neutron refuse a rule.
	refuse func(tier string, r rule.Rule) bool

	spec   *v1alpha1.PolicySpec
	wanted compiler.Result
	// subnets are those that wanted was compiled on.
	subnets    []neutron.SubnetObservation
	groups     map[string]*neutron.SecurityGroup
	attachment *neutron.PortAttachment
	// applies are what is left of Crossplane's reconcile.
	applies []func()
	step    Step

	rules  map[string]map[rule.Rule]bool
	onPort [hosts][]string
	// bare is set for a port that has lost the default group.
	bare [hosts]bool
	// writes counts those to each port.
	writes [hosts]int
	// misspelt is a tag for which the provider holds the ports that an edit would release.
	misspelt neutron.Tag
	// check is called after every write to Neutron.
	check func()
}

func newWorld(tb testing.TB) *world {
	tb.Helper()
	return &world{
		t: tb, next: ordered, refuse: func(string, rule.Rule) bool { return false }, check: func() {},
		groups: map[string]*neutron.SecurityGroup{}, rules: map[string]map[rule.Rule]bool{},
		attachment: &neutron.PortAttachment{},
	}
}

func (w *world) want(spec string) *world {
	w.t.Helper()
	w.spec = &v1alpha1.PolicySpec{}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), w.spec); err != nil {
		w.t.Fatal(err)
	}
	w.compile()
	return w
}

func (w *world) compile() {
	w.t.Helper()
	if w.wanted = compiler.Compile("p", w.spec, compiler.Env{Subnets: w.subnets}); len(w.wanted.Findings.Of(compiler.Error)) > 0 {
		w.t.Fatal(w.wanted.Findings)
	}
}

func sameName(tier string) string { return tier }

// compose runs the function, and queues a write for each object that is to change.
func (w *world) compose() {
	if p := w.attachment.Status.AtProvider.Policy; p != nil && !reflect.DeepEqual(p.Subnets, w.subnets) {
		w.subnets = p.Subnets
		w.compile()
	}
	e, specs := Edit{Found: w.attachment, Subnets: w.subnets}, map[string]neutron.SecurityGroupSpec{}
	for _, g := range w.wanted.Groups {
		sg := &neutron.SecurityGroup{Spec: neutron.SecurityGroupSpec{ForProvider: g.Parameters(sameName)}}
		sg.Name, sg.Spec.ManagementPolicies = g.Tier, g.ManagementPolicies
		e.Groups, specs[g.Tier] = append(e.Groups, Group{g.Tier, sg, w.groups[g.Tier]}), sg.Spec
	}
	for tier, sg := range w.groups {
		if _, ok := specs[tier]; !ok {
			e.Groups = append(e.Groups, Group{Tier: tier, Found: sg})
		}
	}
	targets := w.wanted.Attachment.Parameters(sameName)
	for i, t := range targets.Policy.Tiers {
		g := e.Groups[slices.IndexFunc(e.Groups, func(g Group) bool { return g.Tier == t.Name })]
		for _, s := range w.subnets {
			if t.FollowsSubnets && slices.Contains(s.Tiers, t.Name) &&
				(slices.Contains(policyTier(w.attachment, t.Name).ReadySubnetIDs, s.ID) || g.ReadySubnetIDs([]neutron.SubnetObservation{s}) != nil) {
				targets.Policy.Tiers[i].ReadySubnetIDs = append(targets.Policy.Tiers[i].ReadySubnetIDs, s.ID)
			}
		}
	}
	e.Wanted = &neutron.PortAttachment{Spec: neutron.PortAttachmentSpec{ForProvider: targets}}

	w.step = w.next(e)
	for tier, rules := range w.step.Rules {
		spec, ok := specs[tier]
		if !ok {
			spec = w.groups[tier].Spec
		}
		spec.ForProvider.Rules = rules
		specs[tier] = spec
	}
	if w.step.Attachment != nil {
		targets = *w.step.Attachment
	}
	w.queue(specs, targets)
}

func (w *world) queue(specs map[string]neutron.SecurityGroupSpec, targets neutron.PortAttachmentParameters) {
	maps.DeleteFunc(w.groups, func(tier string, _ *neutron.SecurityGroup) bool { _, ok := specs[tier]; return !ok })
	for _, tier := range slices.Sorted(maps.Keys(specs)) {
		if sg := w.groups[tier]; sg == nil || !reflect.DeepEqual(sg.Spec, specs[tier]) {
			w.applies = append(w.applies, func() {
				if sg == nil {
					sg = &neutron.SecurityGroup{}
				}
				sg.Name, sg.Generation, sg.Spec, w.groups[tier] = tier, sg.Generation+1, specs[tier], sg
			})
		}
	}
	if a := w.attachment; !reflect.DeepEqual(a.Spec.ForProvider, targets) {
		w.applies = append(w.applies, func() { a.Generation, a.Spec.ForProvider = a.Generation+1, targets })
	}
}

// run lets things happen at random, until nothing more can or for so many turns.
func (w *world) run(r *rand.Rand, turns int) (settled bool) {
	for range turns {
		events := slices.Concat(w.groupEvents(), w.portEvents())
		if len(w.applies) == 0 && (len(events) == 0 || r.IntN(4) == 0) {
			before := len(w.groups)
			if w.compose(); len(events)+len(w.applies) == 0 && len(w.groups) == before {
				return true
			}
			continue
		}
		if i := r.IntN(len(events) + len(w.applies)); i < len(events) {
			events[i]()
			w.check()
		} else {
			w.applies[i-len(events)]()
			w.applies = slices.Delete(w.applies, i-len(events), i-len(events)+1)
		}
	}
	return false
}

func (w *world) settle(r *rand.Rand) *world {
	w.t.Helper()
	if !w.run(r, 5000) {
		w.t.Fatalf("the edit never comes to rest: %+v", w.step)
	}
	return w
}

func (w *world) groupEvents() (events []func()) {
	for _, name := range slices.Sorted(maps.Keys(w.rules)) {
		if w.groups[name] == nil && !slices.ContainsFunc(w.onPort[:], func(on []string) bool { return slices.Contains(on, name) }) {
			events = append(events, func() {
				delete(w.rules, name)
				for _, rules := range w.rules {
					maps.DeleteFunc(rules, func(r rule.Rule, _ bool) bool { return r.Spec().Remote == rule.FromGroup(name) })
				}
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.groups)) {
		if w.rules[name] == nil {
			events = append(events, func() { w.rules[name] = map[rule.Rule]bool{} })
		} else {
			events = append(events, w.ruleEvents(w.groups[name])...)
		}
	}
	return events
}

// ruleEvents adds before it revokes, as the provider does.
func (w *world) ruleEvents(sg *neutron.SecurityGroup) (events []func()) {
	has, places := w.rules[sg.Name], newTier(Group{}, sg.Name).places(sg)
	states, reason := map[string]neutron.RuleState{}, neutron.ReasonApplied
	var missing []rule.Rule
	for _, at := range places {
		peer, isGroup := at.rule.Spec().Remote.Group()
		switch {
		case has[at.rule]:
			continue
		case w.refuse(sg.Name, at.rule):
			states[at.entry], reason = neutron.RuleRejected, neutron.ReasonRejected
		case !isGroup || w.groups[peer] != nil && w.rules[peer] != nil:
			events = append(events, func() { has[at.rule] = true })
			fallthrough
		default:
			states[at.entry] = max(states[at.entry], neutron.RulePending)
			reason = max(reason, neutron.ReasonApplying)
		}
		missing = append(missing, at.rule)
	}
	for _, r := range slices.SortedFunc(maps.Keys(has), rule.Compare) {
		if !slices.ContainsFunc(places, func(at place) bool { return at.rule == r }) &&
			!slices.ContainsFunc(missing, func(m rule.Rule) bool { return rule.MayOverlap(m, r) }) {
			events = append(events, func() { delete(has, r) })
		}
	}

	status := sg.Status.DeepCopy()
	status.AtProvider.Rules = nil
	for _, e := range sg.Spec.ForProvider.Rules {
		status.AtProvider.Rules = append(status.AtProvider.Rules, neutron.NamedRuleStatus{Name: e.Name, RuleStatus: neutron.RuleStatus{State: max(states[e.Name], neutron.RuleApplied)}})
	}
	status.SetConditions(xpv2.Condition{Type: neutron.TypeSubResourcesReady, Status: corev1.ConditionFalse, Reason: reason, ObservedGeneration: sg.Generation})
	if len(missing) == 0 {
		status.SetConditions(xpv2.Condition{Type: xpv2.TypeReady, Status: corev1.ConditionTrue})
	}
	if !reflect.DeepEqual(status, &sg.Status) {
		events = append(events, func() { sg.Status = *status })
	}
	return events
}

// portEvents takes nothing off a port until all of its groups are Ready, as the provider does.
func (w *world) portEvents() (events []func()) {
	a := w.attachment
	var status neutron.PortAttachmentStatus
	status.AtProvider.AdoptedGroupIDs = a.Status.AtProvider.AdoptedGroupIDs
	var named [hosts][]string
	reason, blocked := neutron.ReasonApplying, false
	for _, target := range a.Spec.ForProvider.Targets {
		s, group := neutron.TargetStatus{Name: target.Name, State: neutron.RuleApplied}, target.GroupRefs[0].Name
		for host := range hosts {
			if selects(target.PortSelector, host) {
				s.PortIDs, s.PortCount, named[host] = append(s.PortIDs, id(host)), s.PortCount+1, append(named[host], group)
				if !slices.Contains(w.onPort[host], group) {
					s.State = neutron.RulePending
				}
			}
		}
		if slices.Contains(target.PortIDs, neutron.ID(id(deleted))) {
			s.State, reason = neutron.RuleRejected, neutron.ReasonRejected
		}
		if slices.Contains(target.PortTags, w.misspelt) {
			s.State, s.Reason, reason = neutron.RuleRejected, neutron.ReasonReleaseHeld, neutron.ReasonReleaseHeld
		}
		status.AtProvider.Targets = append(status.AtProvider.Targets, s)
	}
	status.AtProvider.Policy = w.reportSubnets(named)
	waiting := false
	for host, groups := range named {
		if reason == neutron.ReasonReleaseHeld && len(groups) == 0 {
			continue
		}
		next, bare, waits := w.planPort(host, groups)
		waiting, blocked = waiting || waits, blocked || waits && len(subtract(w.onPort[host], groups)) > 0
		if !slices.Equal(next, w.onPort[host]) || bare != w.bare[host] {
			events = append(events, func() { w.onPort[host], w.bare[host] = next, bare; w.writes[host]++ })
		}
	}
	failed := blocked || reason != neutron.ReasonApplying
	switch {
	case blocked:
		reason = neutron.ReasonRevocationBlocked
	case !failed && len(events) == 0 && waiting:
		reason = neutron.ReasonWaitingForReference
	case !failed && len(events) == 0:
		reason = neutron.ReasonApplied
	}
	status.SetConditions(xpv2.Condition{Type: neutron.TypeSubResourcesReady, Status: corev1.ConditionFalse, Reason: reason, ObservedGeneration: a.Generation})
	// A failure shows in Synced only once the reconcile has made its writes.
	if failed && len(events) == 0 {
		status.SetConditions(xpv2.Condition{Type: xpv2.TypeSynced, Status: corev1.ConditionFalse, ObservedGeneration: a.Generation})
	}
	if !reflect.DeepEqual(status, a.Status) {
		events = append(events, func() { a.Status = status })
	}
	return events
}

// planPort returns what a port is to carry next, and whether it waits for more.
func (w *world) planPort(host int, groups []string) (next []string, bare, waits bool) {
	a, selected := w.attachment, len(groups) > 0
	groups = slices.DeleteFunc(slices.Clone(groups), func(g string) bool {
		return policyTier(a, g).Leaving && w.unready(g, host) && !slices.Contains(w.onPort[host], g)
	})
	if selected && len(groups) == 0 {
		return w.onPort[host], w.bare[host], true
	}
	next = slices.DeleteFunc(slices.Clone(groups), func(g string) bool { return !(&tier{Group: Group{Found: w.groups[g]}}).ready() })
	bare = takes(a) && len(groups) > 0 && !slices.Contains(a.Spec.ForProvider.KeepGroups, neutron.GroupSelector{Name: "default"})
	if waits = len(next) < len(groups); waits {
		next, bare = append(next, w.onPort[host]...), bare && w.bare[host]
	}
	slices.Sort(next)
	next = slices.Compact(next)
	if changes := bare && !w.bare[host] || !slices.Equal(w.onPort[host], next); changes && slices.ContainsFunc(groups, func(g string) bool {
		return !policyTier(a, g).Leaving && w.unready(g, host)
	}) {
		return w.onPort[host], w.bare[host], true
	}
	return next, bare, waits
}

func (w *world) unready(group string, host int) bool {
	t := policyTier(w.attachment, group)
	return takes(w.attachment) && t.FollowsSubnets && !slices.Contains(t.ReadySubnetIDs, network(host))
}

// reportSubnets names each subnet after its network.
func (w *world) reportSubnets(named [hosts][]string) *neutron.PortPolicyObservation {
	var o neutron.PortPolicyObservation
	for _, first := range []int{2, 0} {
		tiers := slices.Concat(named[first], named[first+1], w.onPort[first], w.onPort[first+1])
		slices.Sort(tiers)
		tiers = slices.DeleteFunc(slices.Compact(tiers), func(t string) bool { return !policyTier(w.attachment, t).FollowsSubnets })
		if len(tiers) > 0 {
			o.Subnets = append(o.Subnets, neutron.SubnetObservation{
				ID: network(first), CIDR: fmt.Sprintf("10.0.0.%d/31", first), Tiers: tiers, Resolvers: []string{resolver(first).String()},
			})
		}
	}
	return &o
}

// resolves reports whether a host reaches its resolver.
func (w *world) resolves(host int) bool {
	for _, g := range w.onPort[host] {
		for r := range w.rules[g] {
			if prefix, _ := r.Spec().Remote.Prefix(); r.Spec().Protocol == rule.UDP && prefix.Contains(resolver(host)) {
				return true
			}
		}
	}
	return !w.bare[host]
}

// connects judges both ends of a connection. The default group lets all out, and its members in.
func (w *world) connects(from, to int, port uint16) bool {
	allowed := w.allowed()
	return (!w.bare[from] || allowed[crossing{from, to, rule.Egress, port}]) &&
		(!w.bare[from] && !w.bare[to] || allowed[crossing{to, from, rule.Ingress, port}])
}

// A crossing is TCP at one host's port. Each end is judged alone, which is stricter than
// judging connections.
type crossing struct {
	host, other int
	direction   rule.Direction
	port        uint16
}

func (w *world) allowed() map[crossing]bool {
	all := map[crossing]bool{}
	for host, groups := range w.onPort {
		for _, g := range groups {
			for r := range w.rules[g] {
				s := r.Spec()
				prefix, _ := s.Remote.Prefix()
				peer, _ := s.Remote.Group()
				for other := range hosts {
					for _, port := range []uint16{22, 80, 443} {
						if s.Ports.Overlaps(rule.PortRange{First: port, Last: port}) && other != host &&
							(slices.Contains(w.onPort[other], peer) || prefix.Contains(netip.AddrFrom4([4]byte{10, 0, 0, byte(other)}))) {
							all[crossing{host, other, s.Direction, port}] = true
						}
					}
				}
			}
		}
	}
	return all
}

// cuts applies the policies in turn, and returns what all of them allow but was at some
// moment refused. Each but the first and the last is interrupted by the next.
func cuts(t *testing.T, r *rand.Rand, next func(Edit) Step, specs ...string) (*world, map[crossing]bool) {
	t.Helper()
	w, cut := newWorld(t).want(specs[0]).settle(r), map[crossing]bool{}
	kept := w.allowed()
	var resolved [hosts]bool
	for host := range hosts {
		resolved[host] = w.resolves(host)
	}
	closed := w.bare
	var fresh *world
	for _, spec := range specs[1:] {
		fresh = newWorld(t).want(spec).settle(r)
		allowed := fresh.allowed()
		maps.DeleteFunc(kept, func(c crossing, _ bool) bool { return !allowed[c] })
		for host := range hosts {
			resolved[host], closed[host] = resolved[host] && fresh.resolves(host), closed[host] && fresh.bare[host]
		}
	}
	w.next, w.writes = next, [hosts]int{}
	w.check = func() {
		allowed := w.allowed()
		for c := range kept {
			if !allowed[c] {
				cut[c] = true
			}
		}
		for host := range hosts {
			if resolved[host] && !w.resolves(host) {
				cut[crossing{host: host, port: 53}] = true
			}
			if closed[host] && !w.bare[host] {
				t.Fatalf("host %d gets default back, which no spec gives it: %q", host, specs)
			}
		}
	}
	for _, spec := range specs[1 : len(specs)-1] {
		w.want(spec).run(r, r.IntN(40))
		// A deleted object keeps its name until its group has gone, so no edit can make it again before.
		if slices.ContainsFunc(fresh.wanted.Groups, func(g compiler.Group) bool { return w.groups[g.Tier] == nil && w.rules[g.Tier] != nil }) {
			w.settle(r)
		}
	}
	w.want(specs[len(specs)-1]).settle(r)
	if !reflect.DeepEqual(w.rules, fresh.rules) || fmt.Sprint(w.onPort, w.bare) != fmt.Sprint(fresh.onPort, fresh.bare) {
		t.Fatalf("%q ends with %v on %v, and a new policy with %v on %v. It holds %v", specs, w.rules, w.onPort, fresh.rules, fresh.onPort, w.step.Holds)
	}
	return w, cut
}
