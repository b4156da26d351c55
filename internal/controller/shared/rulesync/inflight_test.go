package rulesync

import (
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

func TestWhichObjectsInheritABulkInFlight(t *testing.T) {
	group := func(reason xpv2.ConditionReason, synced xpv2.Condition) *v1alpha1.SecurityGroup {
		sg := &v1alpha1.SecurityGroup{}
		status.Set(sg, true, status.Outcome{Reason: reason})
		sg.SetConditions(synced)
		return sg
	}
	edited := group(v1alpha1.ReasonApplied, xpv2.ReconcileSuccess())
	edited.Generation++
	member := &v1alpha1.SecurityGroupRule{}
	(&state.State{ID: selfID}).Write(member)

	for name, tc := range map[string]struct {
		object index.Managed
		want   bool
	}{
		"New":                  {&v1alpha1.SecurityGroupRule{}, false},
		"InPlace":              {group(v1alpha1.ReasonApplied, xpv2.ReconcileSuccess()), false},
		"EditedWhileNobodyLed": {edited, false},
		"Applying":             {group(v1alpha1.ReasonApplying, xpv2.ReconcileSuccess()), true},
		"OnlyTagsFailed":       {group(v1alpha1.ReasonApplied, xpv2.ReconcileError(neutron.ErrRefused)), false},
		"InABatch":             {member, true},
	} {
		t.Run(name, func(t *testing.T) {
			d := inFlight{window: time.Hour}
			d.inherit(tc.object)
			if got := d.left(tc.object) > 0; got != tc.want {
				t.Errorf("in flight: want %t, got %t", tc.want, got)
			}
		})
	}
}
