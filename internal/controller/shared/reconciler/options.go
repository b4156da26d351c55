package reconciler

import (
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/dns"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/limits"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
)

// Settings are what an operator may tune.
type Settings struct {
	// PollInterval is the longest that drift goes unnoticed.
	PollInterval time.Duration
	// PortWatchInterval is the pause between looks for new and changed ports. Zero leaves them to polls.
	PortWatchInterval time.Duration
	// RequestTimeout bounds each request to OpenStack.
	RequestTimeout time.Duration
	// RequestLimits bound the requests to each Neutron.
	RequestLimits neutron.Limits
	// TenantHosts limits where a namespaced config may lead.
	TenantHosts neutron.Guard
	// OwnerGracePeriod is how long an owner counts that has vanished, or cannot be checked.
	OwnerGracePeriod time.Duration
	// ReconcilesPerCloud is how many resources of a kind one cloud may keep busy.
	ReconcilesPerCloud int
	// SettleTime is how long a bulk of rules that got no answer is given to land
	// before rules are sent again. Neutron stores two bulks that race as twins.
	SettleTime time.Duration
	// BatchWindow is how long a new rule object waits for another of its group, so
	// that they are added in one request. Zero adds each on its own.
	BatchWindow time.Duration
	// NewGroupDelay is how long a new group waits for its rules. With OVN before Neutron 26.0.3, an
	// API worker that has not yet heard of the group stores a rule, and makes no ACL for minutes.
	NewGroupDelay time.Duration
	// TakeBackDelay is how long ports must keep a policy's deleted group alive before the policy may take it
	// back. If the policy is being deleted too, Crossplane knows by then, and so does not let the group leak.
	TakeBackDelay time.Duration
	// DrainTimeout is how long reconciles in flight may go on after a signal to stop.
	DrainTimeout time.Duration
	// DNS is how the names in rules are resolved.
	DNS dns.Settings
}

// Options are what all controllers share.
type Options struct {
	Settings

	Manager    ctrl.Manager
	Logger     logging.Logger
	Recorder   event.Recorder
	Metrics    managed.MetricRecorder
	Gate       controller.Gate
	Index      *index.Index
	Connector  *cloud.Connector
	Guardrails *limits.Source
	// Fatal stops the provider, which must not run on with a controller missing.
	Fatal func(error)
	// NewQueue, if set, makes each controller's queue in place of the default.
	NewQueue queue.Factory
}

// WhenServed calls fn once all of the kinds have a CRD.
func (o Options) WhenServed(fn func() error, kinds ...string) {
	gvks := make([]schema.GroupVersionKind, len(kinds))
	for i, kind := range kinds {
		gvks[i] = v1alpha1.GroupVersion.WithKind(kind)
	}
	o.Gate.Register(func() {
		if err := fn(); err != nil {
			o.Fatal(err)
		}
	}, gvks...)
}
