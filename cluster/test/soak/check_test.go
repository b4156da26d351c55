//go:build soak

package soak

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

// settledObjects checks that just the user's objects exist, all of them settled,
// and returns the groups' ids by name.
func (u *user) settledObjects() (map[string]string, error) {
	var groups v1alpha1.SecurityGroupList
	var rules v1alpha1.SecurityGroupRuleList
	u.must(errors.Join(u.Kube.List(u.t.Context(), &groups), u.Kube.List(u.t.Context(), &rules)))

	var errs []error
	ids := map[string]string{}
	for _, g := range groups.Items {
		ids[g.Name] = meta.GetExternalName(&g)
		errs = append(errs, settled(&g))
	}
	for _, r := range rules.Items {
		errs = append(errs, settled(&r))
	}
	if distinct := slices.Compact(slices.Sorted(maps.Values(ids))); len(distinct) != len(u.groups) || len(rules.Items) != len(u.rules) {
		errs = append(errs, fmt.Errorf("want %d groups and %d rule objects, got %v and %d", len(u.groups), len(u.rules), ids, len(rules.Items)))
	}
	return ids, errors.Join(errs...)
}

func settled(mg index.Managed) error {
	if meta.WasDeleted(mg) {
		return fmt.Errorf("%s is still being deleted: %+v", mg.GetName(), mg.ManagedStatus().Conditions)
	}
	for kind, want := range map[xpv2.ConditionType]corev1.ConditionStatus{
		"Ready": corev1.ConditionTrue, "Synced": corev1.ConditionTrue, "SubResourcesReady": corev1.ConditionTrue, "Progressing": corev1.ConditionFalse,
	} {
		if c := mg.GetCondition(kind); c.Status != want || c.ObservedGeneration != mg.GetGeneration() {
			return fmt.Errorf("%s is not settled at generation %d: %+v", mg.GetName(), mg.GetGeneration(), mg.ManagedStatus().Conditions)
		}
	}
	return nil
}

// foundGroups returns what Neutron holds, by id.
func (u *user) foundGroups() (map[string]group, error) {
	groups, err := u.cloudGroups()
	found := map[string]group{}
	for _, g := range groups {
		found[g.ID] = group{Name: g.Name, Description: g.Description, Tags: slices.Sorted(slices.Values(g.Tags)), Rules: rig.Spell(g.Rules)}
	}
	return found, err
}
