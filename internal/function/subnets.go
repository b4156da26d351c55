package function

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/rollout"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// maxSubnetsNote is half of what an object's annotations may hold.
const maxSubnetsNote = 128 << 10

// readSubnets returns the subnets of the policy's ports, in order of id. A restore loses the
// attachment's status, and rules compiled without it would cut DNS. So until the provider
// reports again, the subnets are those that the groups were last compiled on.
func readSubnets(observed map[resourceKey]object) []neutron.SubnetObservation {
	if a := attachmentIn(observed); a != nil && a.Status.AtProvider.Policy != nil {
		return a.Status.AtProvider.Policy.Subnets
	}
	return notedSubnets(observed)
}

// notedSubnets returns those that the observed groups were compiled on.
func notedSubnets(observed map[resourceKey]object) []neutron.SubnetObservation {
	notes := map[string]string{}
	for s, o := range observed {
		if s.kind == groupKind {
			notes[s.tier] = o.GetAnnotations()[v1alpha1.AnnotationSubnets]
		}
	}
	byID := map[string]neutron.SubnetObservation{}
	for _, tier := range slices.Sorted(maps.Keys(notes)) {
		var noted []neutron.SubnetObservation
		if json.Unmarshal([]byte(notes[tier]), &noted) != nil {
			continue
		}
		for _, s := range noted {
			s.Tiers = slices.Concat(byID[s.ID].Tiers, []string{tier})
			byID[s.ID] = s
		}
	}
	return sortedBy(slices.Collect(maps.Values(byID)), func(s neutron.SubnetObservation) string { return s.ID })
}

// evaluateOnSubnets is evaluate, but stays with the earlier subnets if the rules for the present
// ones break a limit. Otherwise a port on a new subnet could block every edit, a revocation too.
// The compiler's work is bounded, so it is enough to look at ctx before and after.
func (c *composer) evaluateOnSubnets(ctx context.Context, req *fnv1.RunFunctionRequest) (composition, error) {
	if ctx.Err() != nil {
		return composition{}, ctx.Err()
	}
	out, err := c.evaluate(req)
	errs, err := out.findings.Of(policy.Error), cmp.Or(err, ctx.Err())
	if err != nil || len(errs) == 0 || len(c.subnets) == 0 {
		return out, err
	}
	earlier := *c
	if earlier.subnets = notedSubnets(c.observed); reflect.DeepEqual(earlier.subnets, c.subnets) || c.reliesOnMoreThan(earlier.subnets) {
		return out, nil
	}
	retried, err := earlier.evaluate(req)
	if err != nil || len(retried.findings.Of(policy.Error)) > 0 {
		return out, err
	}
	*c, retried.subnetErrors = earlier, errs
	return retried, nil
}

// reliesOnMoreThan reports whether a tier has rules for subnets, and none among these, as when its note was too long.
func (c composer) reliesOnMoreThan(subnets []neutron.SubnetObservation) bool {
	a := attachmentIn(c.observed)
	if a == nil || a.Spec.ForProvider.Policy == nil {
		return false
	}
	return slices.ContainsFunc(a.Spec.ForProvider.Policy.Tiers, func(t neutron.PolicyTier) bool {
		return len(t.ReadySubnetIDs) > 0 && len(subnetsOf(t.Name, subnets)) == 0
	})
}

// subnetsOf returns the subnets on which a tier has ports.
func subnetsOf(tier string, all []neutron.SubnetObservation) []neutron.SubnetObservation {
	var subnets []neutron.SubnetObservation
	for _, s := range all {
		if slices.Contains(s.Tiers, tier) {
			s.Tiers = []string{tier}
			subnets = append(subnets, s)
		}
	}
	return subnets
}

// noteSubnets gives a group the annotation that readSubnets reads.
func (c composer) noteSubnets(tier string, sg object) {
	subnets := subnetsOf(tier, c.subnets)
	if note, err := json.Marshal(subnets); err == nil && len(subnets) > 0 && len(note) <= maxSubnetsNote {
		sg.SetAnnotations(map[string]string{v1alpha1.AnnotationSubnets: string(note)})
	}
}

// listReadySubnets tells the provider on which subnets ports may lose their other groups.
// A subnet stays listed through later edits of the group.
func (c composer) listReadySubnets(p *neutron.PortPolicy, groups []composedResource) {
	listed, reported := map[string][]string{}, false
	if a := attachmentIn(c.observed); a != nil && a.Spec.ForProvider.Policy != nil {
		reported = a.Status.AtProvider.Policy != nil
		for _, t := range a.Spec.ForProvider.Policy.Tiers {
			listed[t.Name] = t.ReadySubnetIDs
		}
	}
	for _, each := range groups {
		i := slices.IndexFunc(p.Tiers, func(t neutron.PolicyTier) bool { return t.Name == each.tier })
		if i < 0 || !p.Tiers[i].FollowsSubnets {
			continue
		}
		var ready []string
		if !reported {
			ready = slices.Clone(listed[each.tier])
		}
		var waiting []neutron.SubnetObservation
		for _, s := range subnetsOf(each.tier, c.subnets) {
			if slices.Contains(listed[each.tier], s.ID) {
				ready = append(ready, s.ID)
			} else {
				waiting = append(waiting, s)
			}
		}
		if want, ok := each.want.(*neutron.SecurityGroup); ok && len(waiting) > 0 {
			found, _ := c.observed[each.resourceKey].(*neutron.SecurityGroup)
			ready = append(ready, rollout.Group{Tier: each.tier, Wanted: want, Found: found}.ReadySubnetIDs(waiting)...)
		}
		slices.Sort(ready)
		p.Tiers[i].ReadySubnetIDs = slices.Compact(ready)
	}
}
