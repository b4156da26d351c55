// Package securitygrouplog manages Neutron's logging of a group's packets.
package securitygrouplog

import (
	"cmp"
	"context"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// Setup starts the controller once the kind has a CRD.
func Setup(o reconciler.Options) {
	reconciler.Setup(o, reconciler.Kind{Name: v1alpha1.SecurityGroupLogKind},
		func(s *reconciler.Scope, sl *v1alpha1.SecurityGroupLog) managed.TypedExternalClient[*v1alpha1.SecurityGroupLog] {
			e := &external{Scope: s}
			e.log = &identity.Resource[*neutron.Log]{
				Scope: s, Noun: "log", API: newAPI, Unlisted: "By default only admins see logs",
				Recall: func(ctx context.Context) (string, error) { return e.recall(ctx, &sl.Spec.ForProvider) },
			}
			return e
		})
}

// An external lives for one reconcile, so what Observe learns, the rest can use.
type external struct {
	*reconciler.Scope

	log *identity.Resource[*neutron.Log]
	// groupID is empty while the reference cannot be resolved, and resolved then says so.
	groupID  string
	resolved status.Outcome
}

func (e *external) Observe(ctx context.Context, sl *v1alpha1.SecurityGroupLog) (_ managed.ExternalObservation, err error) {
	spec := &sl.Spec.ForProvider
	if e.groupID, e.resolved, err = e.Resolve(ctx, v1alpha1.SecurityGroupKind, spec.SecurityGroupRef, spec.SecurityGroupID); err != nil {
		return managed.ExternalObservation{}, err
	}
	e.log.Marker = identity.Marker(sl, event(spec), e.groupID)

	if meta.WasDeleted(sl) {
		err := e.log.FindToDelete(ctx)
		return managed.ExternalObservation{ResourceExists: e.log.Remains()}, err
	}
	if e.Moved {
		return managed.ExternalObservation{}, e.Moving()
	}
	if err := e.log.Find(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if !e.log.Exists() {
		sl.Status.AtProvider = v1alpha1.SecurityGroupLogObservation{}
		return e.log.ObserveMissing(e.resolved)
	}
	if err := e.log.CheckOwner(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	diff, _ := e.compare(sl)
	return e.log.Observation(diff)
}

func (e *external) Create(ctx context.Context, sl *v1alpha1.SecurityGroupLog) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.log.CreateOnce(ctx, e.create(sl))
}

func (e *external) Update(ctx context.Context, sl *v1alpha1.SecurityGroupLog) (managed.ExternalUpdate, error) {
	var err error
	before, _ := e.compare(sl)
	if before.Replace {
		err = e.log.Replace(ctx, e.create(sl))
	}
	if diff, fields := e.compare(sl); err == nil && len(diff.Fields) > 0 {
		var stored *neutron.Log
		stored, err = e.Conn.Logs().Update(ctx, e.log.Current.ID, fields)
		if err = identity.Explain(explain(err), sl.Spec.ForProvider.Name, sl.Spec.ForProvider.Description); err == nil {
			e.log.Current = stored
		}
	}
	after, _ := e.compare(sl)
	return managed.ExternalUpdate{}, e.log.FinishUpdate(ctx, before, after, nil, err)
}

func (e *external) Delete(ctx context.Context, _ *v1alpha1.SecurityGroupLog) (managed.ExternalDelete, error) {
	return managed.ExternalDelete{}, e.log.Delete(ctx)
}

func (*external) Disconnect(context.Context) error { return nil }

// recall finds a tier's log by its group and its name, since a log has no tags.
func (e *external) recall(ctx context.Context, spec *v1alpha1.SecurityGroupLogParameters) (string, error) {
	if e.groupID == "" || spec.Name == "" {
		return "", nil
	}
	logs, err := newAPI(e.Conn).Find(ctx, neutron.Query{ProjectID: e.Conn.Project(spec.ProjectID), Name: spec.Name})
	for _, l := range logs {
		if l.ResourceID == e.groupID && l.TargetID == "" {
			return l.ID, nil
		}
	}
	return "", err
}

func (e *external) create(sl *v1alpha1.SecurityGroupLog) identity.CreateFunc[*neutron.Log] {
	return func(ctx context.Context) (*neutron.Log, error) {
		spec := &sl.Spec.ForProvider
		name := cmp.Or(spec.Name, sl.Name)
		l, err := e.Conn.Logs().Create(ctx, neutron.LogFields{
			Text: neutron.Text{Name: &name, Description: &e.log.Marker}, Enabled: new(enabled(spec)),
			ResourceType: neutron.TypeSecurityGroup, ResourceID: e.groupID, Event: event(spec), ProjectID: string(spec.ProjectID),
		})
		if err != nil {
			return nil, identity.Explain(explain(err), name)
		}
		sl.Status.AtProvider.ID = l.ID
		return l, nil
	}
}

// compare sets status.atProvider from the last read. It returns how that differs from
// the spec, and the changes that Neutron can make in place.
func (e *external) compare(sl *v1alpha1.SecurityGroupLog) (*identity.Diff, neutron.LogFields) {
	l, spec := e.log.Current, &sl.Spec.ForProvider
	sl.Status.AtProvider = v1alpha1.SecurityGroupLogObservation{
		ID: l.ID, Name: l.Name, Description: l.Description, ProjectID: l.ProjectID,
		SecurityGroupID: l.ResourceID, Event: l.Event, Enabled: new(l.Enabled),
	}
	diff := identity.NewDiff(sl, e.resolved)
	if e.groupID != "" { // A successor needs its group.
		// A log of one port is not a log of the group.
		diff.Field("group", true, e.groupID != l.ResourceID || l.TargetID != "")
		diff.Field("event", spec.Event != "", event(spec) != l.Event)
	}
	diff.Replace = len(diff.Fields) > 0
	fields := neutron.LogFields{Text: neutron.Text{
		Name: diff.Text("name", spec.Name, e.log.DefaultName(), l.Name), Description: diff.Text("description", spec.Description, "", l.Description),
	}}
	if diff.Field("enabled", spec.Enabled != nil, enabled(spec) != l.Enabled) {
		fields.Enabled = new(enabled(spec))
	}
	if diff.Replace || fields.Enabled != nil {
		diff.BlocksReady, diff.IfRefused = true, v1alpha1.ReasonRejected
	}
	return diff, fields
}

func event(spec *v1alpha1.SecurityGroupLogParameters) string {
	return strings.ToUpper(string(cmp.Or(spec.Event, v1alpha1.LogAll)))
}

func enabled(spec *v1alpha1.SecurityGroupLogParameters) bool {
	return spec.Enabled == nil || *spec.Enabled
}
