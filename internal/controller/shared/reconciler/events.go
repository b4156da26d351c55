package reconciler

import (
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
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

// terse drops the managed reconciler's event for an Update, where RecordChanges has named what changed, and
// that for a failure which Synced tells of already. An event.FilterFn will not do, as WithAnnotations discards it.
type terse struct{ event.Recorder }

func (t terse) Event(o runtime.Object, e event.Event) {
	synced := o.(index.Managed).GetCondition(xpv2.TypeSynced)
	repeats := e.Type == event.TypeWarning && synced.Status == corev1.ConditionFalse && strings.HasSuffix(synced.Message, e.Message)
	if e.Reason != "UpdatedExternalResource" && !repeats {
		t.Recorder.Event(o, e)
	}
}

func (t terse) WithAnnotations(keysAndValues ...string) event.Recorder {
	return terse{t.Recorder.WithAnnotations(keysAndValues...)}
}
