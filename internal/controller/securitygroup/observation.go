package securitygroup

import (
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// maxObservedRules keeps a status well inside etcd's limit on an object's size.
const maxObservedRules = 1000

func observation(sg *v1alpha1.SecurityGroup, g *neutron.Group, r rulesync.Report) v1alpha1.SecurityGroupObservation {
	o := v1alpha1.SecurityGroupObservation{
		ID: g.ID, Name: g.Name, Description: g.Description, ProjectID: g.ProjectID,
		Tags: secgroup.UserTags(g.Tags), Stateful: g.Stateful, RuleCount: new(len(g.Rules)),
	}
	for i, s := range r.Rules {
		o.Rules = append(o.Rules, v1alpha1.NamedRuleStatus{Name: sg.Spec.ForProvider.Rules[i].Name, RuleStatus: s})
	}

	unmanaged := make(map[string]bool, len(r.Unmanaged))
	for _, f := range r.Unmanaged {
		unmanaged[f.ID] = true
	}
	all := permit.ObserveOnly(sg)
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
