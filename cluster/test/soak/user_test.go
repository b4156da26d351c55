//go:build soak

package soak

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

// slots is the most objects of each kind.
const slots = 12

// Few values, so that entries often overlap and share rules.
var (
	someCIDRs = []string{"10.0.0.0/8", "10.1.0.0/16", "10.1.2.0/24", "192.0.2.7/32", "203.0.113.0/24", "2001:db8::/32", "2001:db8:1::/48"}
	somePorts = [][2]int{{22, 22}, {80, 80}, {443, 443}, {1, 1024}, {8000, 8100}, {8080, 8080}}
	someTags  = []string{"blue", "green", "red"}
)

// A user edits objects, meddles in the cloud, and remembers what was asked for.
type user struct {
	*world

	rng    *rand.Rand
	groups map[string]groupSpec
	rules  map[string]ruleSpec
	// serial keeps rule objects' names from repeating, so that anything that the
	// provider keeps for each name adds up.
	serial int
}

func (u *user) step() {
	switch n := u.rng.IntN(100); {
	case n < 40:
		u.editGroup()
	case n < 44:
		remove(u, v1alpha1.SecurityGroupKind, u.groups, u.groupName())
	case n < 68:
		u.editRule()
	case n < 78:
		remove(u, v1alpha1.SecurityGroupRuleKind, u.rules, u.ruleName())
	case n < 98:
		u.drift()
	default:
		u.tally.add("faults: tokens expired")
		u.expireTokens()
	}
}

func (u *user) groupName() string { return fmt.Sprint("group-", u.rng.IntN(slots)) }

// ruleName picks a slot, and returns its object's name or else a new one.
func (u *user) ruleName() string {
	if slot := u.rng.IntN(slots); slot < len(u.rules) {
		return slices.Sorted(maps.Keys(u.rules))[slot]
	}
	u.serial++
	return fmt.Sprint("rule-", u.serial)
}

// some returns from one to three of the values, in their order.
func some[T any](rng *rand.Rand, from []T) []T {
	var values []T
	for _, i := range slices.Sorted(slices.Values(rng.Perm(len(from))[:1+rng.IntN(3)])) {
		values = append(values, from[i])
	}
	return values
}

func (u *user) entry() entry {
	e := entry{direction: pick(u.rng, []string{"ingress", "egress"}), protocol: pick(u.rng, []string{"tcp", "udp"}), ports: some(u.rng, somePorts)}
	switch n := u.rng.IntN(10); {
	case n < 1:
		e.peer = self
	case n < 5:
		e.peer = u.groupName()
	default:
		e.cidrs = some(u.rng, someCIDRs)
	}
	return e
}

func (u *user) editGroup() { u.putGroup(u.groupName()) }

func (u *user) putGroup(name string) {
	spec, exists := u.groups[name]
	if !exists || u.rng.IntN(4) == 0 {
		spec.description, spec.tags = fmt.Sprint("Version ", u.rng.IntN(100)), some(u.rng, someTags)
	}
	spec.entries = slices.DeleteFunc(slices.Clone(spec.entries), func(entry) bool { return u.rng.IntN(4) == 0 })
	spec.entries = append(spec.entries, u.entry())
	if u.put(v1alpha1.SecurityGroupKind, name, exists, spec.forProvider()) {
		u.groups[name] = spec
	}
}

func (u *user) editRule() {
	name := u.ruleName()
	spec, exists := u.rules[name]
	if !exists {
		spec.group = u.groupName()
	}
	spec.entry = u.entry()
	if u.put(v1alpha1.SecurityGroupRuleKind, name, exists, spec.forProvider()) {
		u.rules[name] = spec
	}
}

// put creates or edits an object. It reports false while an older one of that
// name is still being deleted.
func (u *user) put(kind, name string, exists bool, forProvider object) bool {
	o := standalone.Resource(kind, namespace, name, forProvider)
	if exists {
		patch, err := json.Marshal([]object{{"op": "replace", "path": "/spec/forProvider", "value": forProvider}})
		u.must(err)
		u.must(u.Kube.Patch(u.t.Context(), o, client.RawPatch(types.JSONPatchType, patch)))
		u.tally.add("objects: edited")
		return true
	}
	err := u.Kube.Create(u.t.Context(), o)
	if kerrors.IsAlreadyExists(err) {
		return false
	}
	u.must(err)
	u.tally.add("objects: created")
	return true
}

func remove[T any](u *user, kind string, from map[string]T, name string) {
	if _, exists := from[name]; exists {
		u.must(u.Kube.Delete(u.t.Context(), standalone.Resource(kind, namespace, name, nil)))
		delete(from, name)
		u.tally.add("objects: deleted")
	}
}

func (u *user) deleteAll() {
	for name := range u.groups {
		remove(u, v1alpha1.SecurityGroupKind, u.groups, name)
	}
	for name := range u.rules {
		remove(u, v1alpha1.SecurityGroupRuleKind, u.rules, name)
	}
}

// createWhatIsNamed creates each missing group that an object waits for. It edits
// nothing that exists, which might hide a stuck object by waking it.
func (u *user) createWhatIsNamed() {
	u.await(func() error {
		var named []string
		for _, g := range u.groups {
			for _, e := range g.entries {
				named = append(named, e.peer)
			}
		}
		for _, r := range u.rules {
			named = append(named, r.group, r.entry.peer)
		}
		var err error
		for _, name := range named {
			if _, exists := u.groups[name]; !exists && name != "" && name != self {
				u.putGroup(name)
				err = fmt.Errorf("an older %s is still being deleted", name)
			}
		}
		return err
	})
}

func (u *user) cloudGroups() ([]raw.Group, error) {
	groups, err := u.project.ListGroups(u.t.Context(), nil)
	return slices.DeleteFunc(groups, func(g raw.Group) bool { return g.Name == "default" }), err
}

// drift changes a group by hand.
func (u *user) drift() {
	groups, err := u.cloudGroups()
	u.must(err)
	if len(groups) == 0 {
		return
	}
	ctx, g := u.t.Context(), pick(u.rng, groups)
	switch n := u.rng.IntN(20); {
	case n < 1:
		err = u.project.DeleteGroup(ctx, g.ID)
	case n < 3:
		_, err = u.project.UpdateGroup(ctx, g.ID, raw.GroupUpdate{Name: new("renamed")})
	case n < 5:
		err = u.project.SetGroupTags(ctx, g.ID, "by-hand")
	case n < 12 && len(g.Rules) > 0:
		err = u.project.DeleteRule(ctx, pick(u.rng, g.Rules).ID)
	default:
		rule := rig.RawTCP(pick(u.rng, []int{22, 23, 80}), someCIDRs[0])
		rule.GroupID = g.ID
		_, err = u.project.CreateRule(ctx, rule)
	}
	// The provider may have got there first.
	if !raw.IsNotFound(err) && raw.Status(err) != http.StatusConflict {
		u.must(err)
		u.tally.add("drift")
	}
}
