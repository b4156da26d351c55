// Package securitygrouplog manages Neutron's logging of a group's packets.
package securitygrouplog

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

type object = v1alpha1.SecurityGroupLog

// Setup starts the controller once the kind has a CRD.
func Setup(o reconciler.Options) {
	identity.Setup(o, identity.Kind[*object]{
		Kind:     reconciler.Kind{Name: v1alpha1.SecurityGroupLogKind},
		Noun:     "log",
		Unlisted: "By default only admins see logs",
		Owner:    func(ctx context.Context, c *cloud.Conn, id string) (string, error) { return c.Logs().Owner(ctx, id) },
		Driver:   newDriver,
	})
}

type driver struct {
	identity.Plain
	*pass.Pass

	sl    *object
	spec  *v1alpha1.SecurityGroupLogParameters
	group identity.Referent
	// log is nil if there is none.
	log *neutron.Log
}

func newDriver(ctx context.Context, p *pass.Pass, sl *object) (_ identity.Driver, err error) {
	d := &driver{Pass: p, sl: sl, spec: &sl.Spec.ForProvider}
	d.group, err = identity.Resolve(ctx, p, v1alpha1.SecurityGroupKind, d.spec.SecurityGroupRef, d.spec.SecurityGroupID)
	return d, err
}

func (d *driver) event() string {
	return strings.ToUpper(string(cmp.Or(d.spec.Event, v1alpha1.LogAll)))
}

func (d *driver) enabled() bool { return d.spec.Enabled == nil || *d.spec.Enabled }

func (d *driver) Marker() string { return identity.DescriptionMarker(d.sl, d.event(), d.group.ID) }

func (d *driver) Find(ctx context.Context, q identity.Query) ([]identity.Candidate, error) {
	logs, err := d.Conn.Logs().List(ctx, q.ProjectID, q.Filter(), func(l *neutron.Log) bool { return q.Matches(l.Name, l.Description) })
	return identity.Candidates(logs, func(l *neutron.Log) (string, string) { return l.ID, l.Name }), explain(err)
}

func (d *driver) Read(ctx context.Context, id string) (string, error) {
	l, err := d.Conn.Logs().Get(ctx, id)
	if neutron.Hidden(err) {
		return "", fmt.Errorf("%w: %s", err, adminsOnly)
	}
	if err != nil {
		return "", explain(err)
	}
	d.log = l
	return l.ProjectID, nil
}

func (d *driver) Prepare() status.Outcome { return d.group.Or(v1alpha1.ReasonApplying) }

func (d *driver) Create(ctx context.Context) (string, error) {
	name := cmp.Or(d.spec.Name, d.sl.Name)
	l, err := d.Conn.Logs().Create(ctx, neutron.LogFields{
		Text: neutron.Text{Name: &name, Description: new(d.Marker())}, Enabled: new(d.enabled()),
		ResourceType: neutron.TypeSecurityGroup, ResourceID: d.group.ID, Event: d.event(), ProjectID: string(d.spec.ProjectID),
	})
	if err != nil {
		return "", identity.Explain(explain(err), name)
	}
	d.log, d.sl.Status.AtProvider.ID = l, l.ID
	return l.ID, nil
}

// editable returns the changes that Neutron can make in place.
func (d *driver) editable(diff *identity.Diff) neutron.LogFields {
	f := neutron.LogFields{Text: neutron.Text{
		Name:        diff.Text("name", d.spec.Name, d.sl.Name, d.log.Name),
		Description: diff.Text("description", d.spec.Description, "", d.log.Description),
	}}
	if diff.Note("enabled", d.spec.Enabled != nil, d.enabled() != d.log.Enabled) {
		f.Enabled = new(d.enabled())
	}
	return f
}

func (d *driver) Report() identity.Report {
	l := d.log
	if l == nil {
		d.sl.Status.AtProvider = v1alpha1.SecurityGroupLogObservation{}
		return identity.Report{}
	}
	d.sl.Status.AtProvider = v1alpha1.SecurityGroupLogObservation{
		ID: l.ID, Name: l.Name, Description: l.Description, ProjectID: l.ProjectID,
		SecurityGroupID: l.ResourceID, Event: l.Event, Enabled: new(l.Enabled),
	}
	diff := identity.NewDiff(d.sl)
	if d.group.ID != "" { // A successor needs its group.
		// A log of one port is not a log of the group.
		diff.Note("group", true, d.group.ID != l.ResourceID || l.TargetID != "")
		diff.Note("event", d.spec.Event != "", d.event() != l.Event)
	}
	r := identity.Report{Parts: d.group.Or(v1alpha1.ReasonApplied), Replace: len(diff.Names) > 0}
	if d.editable(diff).Enabled != nil || r.Replace {
		r.Unusable, r.IfRefused = true, v1alpha1.ReasonRejected
	}
	r.Attributes = diff.Names
	if d.State.Replaced == "" {
		status.CountBlocked(d.sl, 0)
	}
	return r
}

func (d *driver) ApplyAttributes(ctx context.Context) error {
	l, err := d.Conn.Logs().Update(ctx, d.log.ID, d.editable(identity.NewDiff(d.sl)))
	if err != nil {
		return identity.Explain(explain(err), d.spec.Name, d.spec.Description)
	}
	d.log = l
	return nil
}

func (d *driver) Delete(ctx context.Context, id string) error {
	if err := d.Conn.Logs().Delete(ctx, id); err != nil {
		return fmt.Errorf("cannot delete log %s: %w", id, explain(err))
	}
	return nil
}

const adminsOnly = "by default only admins may manage logs, so an admin must allow it in Neutron's policy, or provide a config with an admin's login"

func explain(err error) error {
	if neutron.Forbidden(err) {
		return fmt.Errorf("%w: %s", err, adminsOnly)
	}
	return err
}
