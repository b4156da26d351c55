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

func TestWhichObjectsInheritADoubt(t *testing.T) {
	group := func(parts xpv2.ConditionReason, synced xpv2.Condition) *v1alpha1.SecurityGroup {
		sg := &v1alpha1.SecurityGroup{}
		status.Set(sg, true, status.Outcome{Reason: parts})
		sg.SetConditions(synced)
		return sg
	}
	edited := group(v1alpha1.ReasonApplied, xpv2.ReconcileSuccess())
	edited.Generation++
	guest := &v1alpha1.SecurityGroupRule{}
	(&state.State{ID: selfID}).Write(guest)

	for name, tc := range map[string]struct {
		object index.Managed
		want   bool
	}{
		"New":                  {&v1alpha1.SecurityGroupRule{}, false},
		"InPlace":              {group(v1alpha1.ReasonApplied, xpv2.ReconcileSuccess()), false},
		"EditedWhileNobodyLed": {edited, false},
		"Applying":             {group(v1alpha1.ReasonApplying, xpv2.ReconcileSuccess()), true},
		"OnlyTagsFailed":       {group(v1alpha1.ReasonApplied, xpv2.ReconcileError(neutron.ErrRefused)), false},
		"InABatch":             {guest, true},
	} {
		t.Run(name, func(t *testing.T) {
			var d inFlight
			d.inherit(tc.object, time.Hour)
			if got := d.left(tc.object) > 0; got != tc.want {
				t.Errorf("in doubt: want %t, got %t", tc.want, got)
			}
		})
	}
}
