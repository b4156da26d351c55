package securitygroup

import (
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/ruleset"
	"github.com/provider-neutron/provider-neutron/internal/controller/status"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
)

// maxObservedRules keeps a status well inside etcd's limit on an object's size.
const maxObservedRules = 1000

// report sets the status from the last read. errAttributes is why this pass
// could not change the group's own attributes.
func (e *external) report(sg *group, errAttributes error) status.Outcome {
	r, d := e.pass.Report(), diffOf(sg, e.group)
	sg.Status.AtProvider = observation(sg, e.group, r)

	l := e.pass.Ledger
	// Without Update, nothing would mend an attribute once creation is over.
	unfinished := d.stateful != nil || d != diff{} && !reconciler.May(sg).Update
	if r.Reason == v1alpha1.ReasonApplied && !unfinished && !reconciler.ObserveOnly(sg) {
		l.Ready = true
	}
	if !e.pass.Writes() && r.Reason == v1alpha1.ReasonApplied && d != (diff{}) {
		r.Outcome = status.Is(v1alpha1.ReasonDrifted, "the management policies forbid mending the group's %s", d)
	}
	// A group that the provider is never to finish is as ready as it will get.
	status.Set(sg, l.Ready || !l.Created && !reconciler.May(sg).Update || reconciler.ObserveOnly(sg), r.Outcome)

	switch {
	case d == diff{} || !e.pass.Writes() || r.Reason != v1alpha1.ReasonApplied:
	case errAttributes == nil:
		status.Progress(sg, true, v1alpha1.ReasonUpdating, "changing the group's "+d.String())
	default:
		status.Progress(sg, !neutron.Refused(errAttributes), v1alpha1.ReasonUpdateFailed, errAttributes.Error())
	}
	return r.Outcome
}

func observation(sg *group, g *neutron.Group, r ruleset.Report) v1alpha1.SecurityGroupObservation {
	o := v1alpha1.SecurityGroupObservation{
		ID: g.ID, Name: g.Name, Description: g.Description, ProjectID: g.ProjectID,
		Tags: g.Tags, Stateful: g.Stateful, RuleCount: new(len(g.Rules)),
	}
	for i, s := range r.Rules {
		o.Rules = append(o.Rules, v1alpha1.NamedRuleStatus{Name: sg.Spec.ForProvider.Rules[i].Name, RuleStatus: s})
	}

	unmanaged := make(map[string]bool, len(r.Unmanaged))
	for _, f := range r.Unmanaged {
		unmanaged[f.ID] = true
	}
	all := reconciler.ObserveOnly(sg)
	for _, n := range g.Rules {
		if (all || unmanaged[n.ID]) && len(o.ObservedRules) < maxObservedRules {
			o.ObservedRules = append(o.ObservedRules, v1alpha1.ObservedRule{
				ID: n.ID, Description: n.Description, Direction: n.Direction, Ethertype: n.Ethertype, Protocol: n.Protocol,
				PortRangeMin: n.PortRangeMin, PortRangeMax: n.PortRangeMax,
				RemoteIPPrefix: n.RemoteIPPrefix, RemoteGroupID: n.RemoteGroupID, RemoteAddressGroupID: n.RemoteAddressGroupID,
			})
		}
	}
	return o
}
