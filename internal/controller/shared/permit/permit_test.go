package permit_test

import (
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
)

func TestAllowed(t *testing.T) {
	all := []permit.Action{permit.Create, permit.Finish, permit.Update, permit.Delete}
	for name, tc := range map[string]struct {
		policies    xpv2.ManagementPolicies
		want        []permit.Action
		observeOnly bool
	}{
		"All":            {xpv2.ManagementPolicies{"*"}, all, false},
		"Paused":         {xpv2.ManagementPolicies{}, nil, false},
		"Observe":        {xpv2.ManagementPolicies{"Observe"}, nil, true},
		"LateInitialize": {xpv2.ManagementPolicies{"Observe", "LateInitialize"}, nil, true},
		"Create":         {xpv2.ManagementPolicies{"Observe", "Create"}, []permit.Action{permit.Create, permit.Finish}, false},
		"Update":         {xpv2.ManagementPolicies{"Observe", "Update"}, []permit.Action{permit.Finish, permit.Update}, false},
		"Delete":         {xpv2.ManagementPolicies{"Observe", "Delete"}, []permit.Action{permit.Delete}, false},
	} {
		t.Run(name, func(t *testing.T) {
			sg := &v1alpha1.SecurityGroup{}
			sg.SetManagementPolicies(tc.policies)
			got := slices.DeleteFunc(slices.Clone(all), func(a permit.Action) bool { return !permit.Allowed(sg, a) })
			if !slices.Equal(got, tc.want) || permit.ObserveOnly(sg) != tc.observeOnly {
				t.Errorf("want %v and observe-only %t, got %v and %t", tc.want, tc.observeOnly, got, permit.ObserveOnly(sg))
			}
		})
	}
}
