package statemetrics

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

const (
	gvk     = "{neutron.m.crossplane.io/v1alpha1, Kind=SecurityGroup}"
	exists  = "crossplane_managed_resource_exists" + gvk
	ready   = "crossplane_managed_resource_ready" + gvk
	synced  = "crossplane_managed_resource_synced" + gvk
	blocked = "provider_neutron_revocations_blocked{SecurityGroup web shop}"
)

func unapplied(reason string) string {
	return "provider_neutron_resources_unapplied{SecurityGroup shop " + reason + "}"
}

type series map[string]float64

func gather(t *testing.T, c *Collector) series {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	got := series{}
	for _, f := range families {
		for _, m := range f.GetMetric() {
			var values []string
			for _, l := range m.GetLabel() {
				values = append(values, l.GetValue())
			}
			got[fmt.Sprintf("%s{%s}", f.GetName(), strings.Join(values, " "))] = m.GetGauge().GetValue()
		}
	}
	return got
}

func TestSeriesFollowAnObject(t *testing.T) {
	c := New()
	events := c.handler(v1alpha1.SecurityGroupKind)
	sg := &v1alpha1.SecurityGroup{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: types.UID(t.Name())}}
	reconcile := func(change func()) func() {
		return func() {
			before := sg.DeepCopy()
			change()
			events.OnUpdate(before, sg.DeepCopy())
		}
	}
	block := func(n int) func() {
		return reconcile(func() {
			status.Set(sg, true, status.StillInForce(n, "blocked"))
		})
	}
	fail := func(err error) func() { return reconcile(func() { _ = status.Fail(sg, err) }) }

	for _, step := range []struct {
		what string
		do   func()
		want series
	}{
		{"no object", func() {}, series{exists: 0, ready: 0, synced: 0}},
		{"created", func() { events.OnAdd(sg.DeepCopy(), false) }, series{exists: 1, ready: 0, synced: 0}},
		{"blocked", block(3), series{exists: 1, ready: 1, synced: 0, unapplied("RevocationBlocked"): 1, blocked: 3}},
		{"the cloud is down", fail(errors.New("no answer")), series{exists: 1, ready: 1, synced: 0, unapplied("Unreachable"): 1, blocked: 3}},
		{"the group is gone", fail(status.Outcome{Reason: v1alpha1.ReasonNotFound}), series{exists: 1, ready: 0, synced: 0, unapplied("NotFound"): 1}},
		{"blocked, and not counted", block(0), series{exists: 1, ready: 1, synced: 0, unapplied("RevocationBlocked"): 1, blocked: 1}},
		{"applied", reconcile(func() {
			status.Set(sg, true, status.Outcome{Reason: v1alpha1.ReasonApplied})
			status.Synced(sg)
		}), series{exists: 1, ready: 1, synced: 1}},
		{"blocked again", block(2), series{exists: 1, ready: 1, synced: 1, unapplied("RevocationBlocked"): 1, blocked: 2}},
		{"deleted unseen, during a reconcile", func() {
			events.OnDelete(toolscache.DeletedFinalStateUnknown{Obj: sg})
			status.Set(sg, true, status.StillInForce(2, "blocked"))
		}, series{exists: 0, ready: 0, synced: 0}},
	} {
		step.do()
		if diff := cmp.Diff(step.want, gather(t, c)); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", step.what, diff)
		}
	}
	status.Forget(sg.UID)
}

func TestAPolicyHasASeriesWhileItHasAVerdict(t *testing.T) {
	const metric = "provider_neutron_policy_enforced"
	c := New()
	events := c.handler(v1alpha1.PortAttachmentKind)
	a := &v1alpha1.PortAttachment{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "ports", Labels: map[string]string{labelComposite: "shop-x7k2p"}}}
	events.OnAdd(a.DeepCopy(), false)
	judge := func(violations ...v1alpha1.Violation) {
		a.Status.AtProvider.Policy.Enforcement = &v1alpha1.Enforcement{Violations: violations}
	}
	for _, step := range []struct {
		what   string
		change func()
		want   series
	}{
		{"new", func() {}, series{}},
		{"not judged", func() { a.Status.AtProvider.Policy = &v1alpha1.PortPolicyObservation{} }, series{}},
		{"enforced", func() { judge() }, series{metric + "{ports team shop-x7k2p}": 1}},
		{"claimed", func() { a.Labels[labelClaim] = "shop" }, series{metric + "{ports team shop}": 1}},
		{"open", func() { judge(v1alpha1.Violation{Reason: v1alpha1.ViolationOpen}) }, series{metric + "{ports team shop}": 0}},
		{"being deleted", func() { a.DeletionTimestamp = new(metav1.Unix(1, 0)) }, series{}},
		{"made again", func() { a.DeletionTimestamp = nil }, series{metric + "{ports team shop}": 0}},
	} {
		before := a.DeepCopy()
		step.change()
		events.OnUpdate(before, a.DeepCopy())
		got := gather(t, c)
		maps.DeleteFunc(got, func(name string, _ float64) bool { return !strings.HasPrefix(name, metric) })
		if diff := cmp.Diff(step.want, got); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", step.what, diff)
		}
	}
	if events.OnDelete(a); len(c.verdicts) != 0 {
		t.Errorf("the series outlives its attachment: %v", c.verdicts)
	}
}

func TestSoundObjectsTakeNoMemory(t *testing.T) {
	c := New()
	events := c.handler(v1alpha1.SecurityGroupKind)
	for i := range 10_000 {
		sg := &v1alpha1.SecurityGroup{ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprint(i), Name: "web"}}
		status.Set(sg, true, status.Outcome{Reason: v1alpha1.ReasonApplied})
		events.OnAdd(sg, true)
	}
	if diff := cmp.Diff(series{exists: 10_000, ready: 10_000, synced: 0}, gather(t, c)); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	if n := len(c.unapplied) + len(c.blocked); n != 0 {
		t.Errorf("want nothing kept for each object, got %d entries", n)
	}
}
