package reconciler

import (
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// Reasons of the events that name a change.
const (
	reasonChanged     event.Reason = "Changed"
	reasonDriftMended event.Reason = "DriftMended"
)

// RecordChanges records one event that names the changes, if there are any.
func (s *Scope) RecordChanges(changes ...string) {
	if len(changes) == 0 {
		return
	}
	reason := reasonChanged
	if s.wasSettled {
		reason = reasonDriftMended
		status.CountDrift(s.Object)
	}
	s.Recorder.Event(s.Object, event.Normal(reason, strings.Join(changes, ". ")))
}

// NotDrift says that this reconcile's changes are no drift, though the spec is as it was.
func (s *Scope) NotDrift() { s.wasSettled, s.edited = false, s.edited || s.wasSettled }

// terse drops the managed reconciler's event for an Update. RecordChanges has named what changed.
// An event.FilterFn will not do, as WithAnnotations discards it.
type terse struct{ event.Recorder }

func (t terse) Event(o runtime.Object, e event.Event) {
	if e.Reason != "UpdatedExternalResource" {
		t.Recorder.Event(o, e)
	}
}

func (t terse) WithAnnotations(keysAndValues ...string) event.Recorder {
	return terse{t.Recorder.WithAnnotations(keysAndValues...)}
}
