// Package controller assembles the provider's controllers.
package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/gate"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/customresourcesgate"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/addressgroup"
	"github.com/provider-neutron/provider-neutron/internal/controller/clusterguardrails"
	"github.com/provider-neutron/provider-neutron/internal/controller/portattachment"
	"github.com/provider-neutron/provider-neutron/internal/controller/providerconfig"
	"github.com/provider-neutron/provider-neutron/internal/controller/rbacpolicy"
	"github.com/provider-neutron/provider-neutron/internal/controller/securitygroup"
	"github.com/provider-neutron/provider-neutron/internal/controller/securitygrouplog"
	"github.com/provider-neutron/provider-neutron/internal/controller/securitygrouprule"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/limits"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/statemetrics"
)

// Run runs the provider until ctx ends. It sets the manager's scheme and cache.
// Tests pass probes, which may change what the controllers share.
func Run(ctx context.Context, cfg *rest.Config, mo ctrl.Options, s reconciler.Settings, probes ...func(*reconciler.Options)) error {
	mgr, err := newManager(cfg, mo)
	if err != nil {
		return fmt.Errorf("cannot create the controller manager: %w", err)
	}
	recorder, states := managed.NewMRMetricRecorder(), statemetrics.New()
	for _, c := range []prometheus.Collector{recorder, states} {
		if err := metrics.Registry.Register(c); err != nil && !errors.As(err, &prometheus.AlreadyRegisteredError{}) {
			return fmt.Errorf("cannot register metrics: %w", err)
		}
	}

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// Reconciles that drain after ctx has ended still have events to record.
	recording, stopRecording := context.WithCancel(context.WithoutCancel(ctx))
	defer stopRecording()
	events, err := newRecorder(recording, mgr)
	if err != nil {
		return fmt.Errorf("cannot record events: %w", err)
	}
	o := reconciler.Options{
		Settings:  s,
		Manager:   mgr,
		Logger:    logging.NewLogrLogger(mgr.GetLogger()),
		Recorder:  events,
		Metrics:   recorder,
		Gate:      new(gate.Gate[schema.GroupVersionKind]),
		Index:     index.New(mgr.GetCache(), mgr.GetScheme()),
		Connector: cloud.NewConnector(mgr.GetClient(), mgr.GetAPIReader(), s.RequestTimeout, neutron.NewLimiter(s.RequestLimits), s.TenantHosts),
		Fatal:     stop,
	}
	o.Guardrails = limits.New(o.Index, mgr.GetCache(), mgr.GetAPIReader())
	for _, probe := range probes {
		probe(&o)
	}
	if err := customresourcesgate.Setup(mgr, xpcontroller.Options{Logger: o.Logger, Gate: o.Gate, Groups: []string{v1alpha1.Group}}); err != nil {
		return fmt.Errorf("cannot watch for CRDs: %w", err)
	}
	if err := mgr.Add(standby{o}); err != nil {
		return fmt.Errorf("cannot prepare to stand by: %w", err)
	}
	states.Setup(running, o)
	providerconfig.Setup(o)
	clusterguardrails.Setup(o)
	rules := rulesync.NewEngine(o)
	securitygroup.Setup(rules)
	securitygrouprule.Setup(rules)
	portattachment.Setup(o)
	addressgroup.Setup(o)
	rbacpolicy.Setup(o)
	securitygrouplog.Setup(o)

	if err := mgr.Start(running); err != nil || ctx.Err() != nil {
		return err
	}
	return context.Cause(running)
}

// newRecorder rations events by reason. The manager's own recorder allows an
// object 25 in all, so a run of edits would silence the next report of drift.
func newRecorder(ctx context.Context, mgr ctrl.Manager) (event.Recorder, error) {
	core, err := typedcorev1.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	b := record.NewBroadcaster(record.WithContext(logr.NewContext(ctx, mgr.GetLogger())), record.WithCorrelatorOptions(record.CorrelatorOptions{
		// The default of 4,096 holds megabytes of events for objects long gone.
		LRUCacheSize: 256,
		QPS:          1.0 / 60,
		SpamKeyFunc:  func(e *corev1.Event) string { return string(e.InvolvedObject.UID) + e.Reason },
	}))
	b.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})
	return event.NewAPIRecorder(b.NewRecorder(mgr.GetScheme(), corev1.EventSource{Component: "provider-neutron"})), nil
}

func newManager(cfg *rest.Config, o ctrl.Options) (ctrl.Manager, error) {
	// The API server warns of Crossplane's finalizer names on every write.
	cfg = rest.CopyConfig(cfg)
	cfg.WarningHandlerWithContext = log.NewKubeAPIWarningLogger(log.KubeAPIWarningLoggerOptions{Deduplicate: true})
	o.Scheme = runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(o.Scheme), extv1.AddToScheme(o.Scheme), v1alpha1.AddToScheme(o.Scheme), guardrailsv1.AddToScheme(o.Scheme)); err != nil {
		return nil, err
	}
	o.Cache.DefaultTransform, o.Cache.NewInformer = compact, newInformer
	byObject := map[client.Object]cache.ByObject{
		&extv1.CustomResourceDefinition{}: {Transform: customresourcesgate.TransformStripCRDSchema},
		cloud.SecretMetadata():            {Transform: cloud.TrimSecret},
	}
	maps.Copy(byObject, o.Cache.ByObject)
	o.Cache.ByObject = byObject
	mgr, err := ctrl.NewManager(cfg, o)
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping))
}
