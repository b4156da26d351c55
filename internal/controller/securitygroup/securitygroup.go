// Package securitygroup manages Neutron security groups and their inline rules.
package securitygroup

import (
	"cmp"
	"context"
	"fmt"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
)

// maxObservedRules keeps a status well inside etcd's limit on an object's size.
const maxObservedRules = 1000

type object = v1alpha1.SecurityGroup

// Setup starts the controller once the kind has a CRD.
func Setup(e *rulesync.Engine) {
	identity.Setup(e.Options, identity.Kind[*object]{
		Kind:  e.Kind(v1alpha1.SecurityGroupKind),
		Noun:  "group",
		Owner: rulesync.GroupOwner,
		Driver: func(_ context.Context, p *pass.Pass, sg *object) (identity.Driver, error) {
			return &driver{Pass: e.Begin(p), sg: sg, spec: &sg.Spec.ForProvider}, nil
		},
	})
}

type driver struct {
	*rulesync.Pass

	sg   *object
	spec *v1alpha1.SecurityGroupParameters
	// group is nil if there is none.
	group *neutron.Group
	// errStateful is why this reconcile could not change stateful.
	errStateful error
}

func (d *driver) Marker() string { return identity.DescriptionMarker(d.sg) }

func (d *driver) Find(ctx context.Context, q identity.Query) ([]identity.Candidate, error) {
	groups, err := d.Conn.ListGroups(ctx, neutron.GroupFilter{ProjectID: q.ProjectID, Name: q.Name, Description: q.Marker, Tags: q.Tags})
	return identity.Candidates(groups, func(g *neutron.Group) (string, string) { return g.ID, g.Name }), err
}

func (d *driver) Read(ctx context.Context, id string) (_ string, err error) {
	if d.group, err = d.Pass.Read(ctx, id); err != nil {
		return "", err
	}
	return d.group.ProjectID, nil
}

func (d *driver) Prepare() status.Outcome {
	if err := cmp.Or(rulesync.Check(d.sg), checkTags(d.spec.Tags)); err != nil {
		return status.Rejected(err)
	}
	return status.Outcome{Reason: v1alpha1.ReasonApplying}
}

func (d *driver) Create(ctx context.Context) (_ string, err error) {
	name := cmp.Or(d.spec.Name, d.sg.Name)
	d.group, err = d.Conn.CreateGroup(ctx, neutron.GroupFields{
		Name: &name, Description: new(d.Marker()), Stateful: new(d.stateful()), ProjectID: string(d.spec.ProjectID),
	})
	if err != nil {
		return "", identity.Explain(err, name)
	}
	d.sg.Status.AtProvider.ID = d.group.ID
	return d.group.ID, nil
}

// Created records the group's rules, all of which are still Neutron's defaults.
func (d *driver) Created() {
	d.State.Listed = len(d.spec.Rules) > 0
	for _, r := range d.group.Rules {
		if _, m := ruleplan.SplitDescription(r.Description); m == "" {
			d.State.Defaults.Add(r.ID)
		}
	}
}

func (d *driver) Plan(ctx context.Context) error {
	if d.Shared() && len(d.changes().names) > 0 && pass.Writes(d.sg, d.State) {
		g, err := d.Reread(ctx, d.group.ID)
		if err != nil {
			return fmt.Errorf("cannot read the group: %w", err)
		}
		d.group = g
	}
	if err := d.Pass.Plan(ctx, d.group, false); err != nil {
		return err
	}
	d.group = d.Group()
	d.Reject(checkTags(d.spec.Tags))
	d.State.Listed = d.State.Listed || len(d.spec.Rules) > 0 && !reconciler.ObserveOnly(d.sg)
	return nil
}

func (d *driver) ApplyParts(ctx context.Context) error {
	if err := d.turnStateful(ctx); err != nil {
		return err
	}
	err := d.Apply(ctx)
	d.group = d.Group()
	return err
}

func (d *driver) Report() identity.Report {
	if d.group == nil {
		d.sg.Status.AtProvider = v1alpha1.SecurityGroupObservation{}
		return identity.Report{}
	}
	if d.Unread() {
		return identity.Report{Unread: true}
	}
	rules, c := d.Pass.Report(), d.changes()
	d.sg.Status.AtProvider = d.observation(rules)
	return identity.Report{Parts: rules.Outcome, Invalid: rules.Invalid, Attributes: c.names, Unusable: c.stateful != nil}
}

func (d *driver) observation(r rulesync.Report) v1alpha1.SecurityGroupObservation {
	g := d.group
	o := v1alpha1.SecurityGroupObservation{
		ID: g.ID, Name: g.Name, Description: g.Description, ProjectID: g.ProjectID,
		Tags: g.Tags, Stateful: g.Stateful, RuleCount: new(len(g.Rules)),
	}
	for i, s := range r.Rules {
		o.Rules = append(o.Rules, v1alpha1.NamedRuleStatus{Name: d.spec.Rules[i].Name, RuleStatus: s})
	}

	unmanaged := make(map[string]bool, len(r.Unmanaged))
	for _, f := range r.Unmanaged {
		unmanaged[f.ID] = true
	}
	all := reconciler.ObserveOnly(d.sg)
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
