// Package statemetrics counts the managed resources in each state, for Prometheus.
package statemetrics

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

var (
	// These three have the names and the label of crossplane-runtime's statemetrics.
	existsDesc = prometheus.NewDesc("crossplane_managed_resource_exists", "Managed resources that exist.", []string{"gvk"}, nil)
	readyDesc  = prometheus.NewDesc("crossplane_managed_resource_ready", "Managed resources whose Ready is True.", []string{"gvk"}, nil)
	syncedDesc = prometheus.NewDesc("crossplane_managed_resource_synced", "Managed resources whose Synced is True.", []string{"gvk"}, nil)

	unappliedDesc = prometheus.NewDesc("provider_neutron_resources_unapplied",
		"Managed resources whose SubResourcesReady is not True, by its reason.",
		[]string{"kind", "namespace", "reason"}, nil)
	blockedDesc = prometheus.NewDesc("provider_neutron_revocations_blocked",
		"Unwanted rules, addresses or groups on ports that are still in force, for each object that has any.",
		[]string{"kind", "namespace", "name"}, nil)
	enforcedDesc = prometheus.NewDesc("provider_neutron_policy_enforced",
		"1 if a policy held on its ports when they were last judged, and 0 if not.",
		[]string{"namespace", "policy", "attachment"}, nil)
)

// Crossplane puts these labels on what it composes.
const (
	labelClaim     = "crossplane.io/claim-name"
	labelComposite = "crossplane.io/composite"
)

// A Collector follows the cache's events, so a series never outlives its objects.
// crossplane-runtime's own recorder would copy every object on each tick. It is
// safe for concurrent use.
type Collector struct {
	mu        sync.Mutex
	kinds     map[string]*totals
	unapplied map[class]int
	blocked   map[object]blockage
	verdicts  map[object]verdict
	// guardrails is nil until that kind is served.
	guardrails func() []prometheus.Metric
}

type totals struct{ exist, ready, synced int }

type class struct{ kind, namespace, reason string }

type object struct{ kind, namespace, name string }

type blockage struct {
	uid types.UID
	// reported is set if the status tells of it. No reconcile may have counted it, as
	// when the object has been paused since before a restart.
	reported bool
}

type verdict struct {
	policy   string
	enforced bool
}

// New returns an empty collector.
func New() *Collector {
	return &Collector{kinds: map[string]*totals{}, unapplied: map[class]int{}, blocked: map[object]blockage{}, verdicts: map[object]verdict{}}
}

// Setup counts each kind once it is served, which only the leader learns.
func (c *Collector) Setup(ctx context.Context, o reconciler.Options) {
	o.WhenServed(func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.guardrails = func() []prometheus.Metric { return guardrailGauges(ctx, o.Index) }
		return nil
	}, guardrailsv1.Kind)
	for _, kind := range index.ManagedKinds() {
		o.WhenServed(func() error {
			status.ExportDrift(kind)
			informer, err := o.Manager.GetCache().GetInformer(ctx, o.Index.Object(kind), cache.BlockUntilSynced(false))
			if err == nil {
				_, err = informer.AddEventHandlerWithOptions(c.handler(kind), toolscache.HandlerOptions{})
			}
			if err != nil {
				return fmt.Errorf("cannot count %s objects: %w", kind, err)
			}
			return nil
		}, kind)
	}
}

func (c *Collector) handler(kind string) toolscache.ResourceEventHandler {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kinds[kind] = &totals{}
	replace := func(before, after any) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if gone, ok := before.(toolscache.DeletedFinalStateUnknown); ok {
			before = gone.Obj
		}
		if mg, ok := before.(index.Managed); ok {
			c.count(kind, mg, -1)
		}
		if mg, ok := after.(index.Managed); ok {
			c.count(kind, mg, 1)
		}
	}
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { replace(nil, obj) },
		UpdateFunc: replace,
		DeleteFunc: func(obj any) { replace(obj, nil) },
	}
}

// count adds a version of an object for n = 1, and takes it away for -1.
func (c *Collector) count(kind string, mg index.Managed, n int) {
	t := c.kinds[kind]
	t.exist += n
	if mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue {
		t.ready += n
	}
	if mg.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue {
		t.synced += n
	}
	sub := mg.GetCondition(v1alpha1.TypeSubResourcesReady)
	if sub.Status != corev1.ConditionTrue && sub.Reason != "" {
		key := class{kind, mg.GetNamespace(), string(sub.Reason)}
		if c.unapplied[key] += n; c.unapplied[key] == 0 {
			delete(c.unapplied, key)
		}
	}
	key := object{kind, mg.GetNamespace(), mg.GetName()}
	delete(c.blocked, key)
	// Another reason, such as Unreachable, may hide a revocation that is still blocked.
	if reported := sub.Reason == v1alpha1.ReasonRevocationBlocked; n > 0 && (reported || status.Blocked(mg.GetUID()) > 0) {
		c.blocked[key] = blockage{mg.GetUID(), reported}
	}
	delete(c.verdicts, key)
	if v, ok := verdictOf(mg); ok && n > 0 {
		c.verdicts[key] = v
	}
}

// verdictOf returns what an attachment's status says of its policy, if anything.
func verdictOf(mg index.Managed) (verdict, bool) {
	a, ok := mg.(*v1alpha1.PortAttachment)
	if !ok || a.DeletionTimestamp != nil || a.Status.AtProvider.Policy == nil || a.Status.AtProvider.Policy.Enforcement == nil {
		return verdict{}, false
	}
	policy := cmp.Or(a.Labels[labelClaim], a.Labels[labelComposite], a.Name)
	return verdict{policy, len(a.Status.AtProvider.Policy.Enforcement.Violations) == 0}, true
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(ch chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{existsDesc, readyDesc, syncedDesc, unappliedDesc, blockedDesc, enforcedDesc, guardrailsDesc, gapsDesc} {
		ch <- d
	}
}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(ch chan<- prometheus.Metric) {
	gauge := func(d *prometheus.Desc, n int, labels ...string) {
		ch <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(n), labels...)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.guardrails != nil {
		for _, m := range c.guardrails() {
			ch <- m
		}
	}
	for kind, t := range c.kinds {
		gvk := v1alpha1.GroupVersion.WithKind(kind).String()
		gauge(existsDesc, t.exist, gvk)
		gauge(readyDesc, t.ready, gvk)
		gauge(syncedDesc, t.synced, gvk)
	}
	for key, n := range c.unapplied {
		gauge(unappliedDesc, n, key.kind, key.namespace, key.reason)
	}
	for key, b := range c.blocked {
		if n := status.Blocked(b.uid); n > 0 || b.reported {
			gauge(blockedDesc, max(n, 1), key.kind, key.namespace, key.name)
		}
	}
	for key, v := range c.verdicts {
		n := 0
		if v.enforced {
			n = 1
		}
		gauge(enforcedDesc, n, key.namespace, v.policy, key.name)
	}
}
