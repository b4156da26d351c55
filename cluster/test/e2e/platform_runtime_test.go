//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
	"github.com/provider-neutron/provider-neutron/cluster/lab/node"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

// runtimeConfigs name the example's config and budget for each kind of package.
var runtimeConfigs = map[string]string{"Provider": "provider-neutron", "Function": "function-network-policy"}

// runTwoReplicas gives both packages, which the lab installed as dependencies, the
// example's runtime configs until the test ends. It returns the provider's replicas.
func (t *user) runTwoReplicas() (leader, standby node.Record) {
	ctx := context.WithoutCancel(t.Context())
	// The configs differ, so all replicas are replaced.
	use := func(config func(kind string) string, replicas int) []node.Record {
		providers, functions := t.pods("provider"), t.pods("function")
		for kind := range runtimeConfigs {
			packages := t.listAll(ctx, schema.GroupVersionKind{Group: "pkg.crossplane.io", Version: "v1", Kind: kind})
			if len(packages) != 1 {
				t.Fatalf("want one %s in the lab, got %d", kind, len(packages))
			}
			patch := fmt.Appendf(nil, `{"spec": {"runtimeConfigRef": {"name": %q}}}`, config(kind))
			t.Must(shared.Kube.Patch(ctx, &packages[0], client.RawPatch(types.MergePatchType, patch)))
		}
		t.awaitFunctions(ctx, replicas, functions)
		return t.awaitElection(ctx, replicas, providers)
	}

	objects := t.Example("platform/runtime.yaml", "value: 1m", "value: 4s}\n                - {name: TENANT_HOSTS, value: 127.0.0.0/8")
	budgets := map[string]policyv1.PodDisruptionBudget{}
	for _, o := range objects {
		o.SetNamespace("")
		if o.GetKind() == "PodDisruptionBudget" {
			o.SetNamespace(controlplane.Namespace)
			budgets[o.GetName()] = typed[policyv1.PodDisruptionBudget](t, o)
		}
	}
	t.Apply(objects...)
	t.Cleanup(func() {
		use(func(string) string { return "default" }, 1)
		for _, o := range objects {
			t.Must(shared.Kube.Delete(ctx, o))
		}
	})
	pods := use(func(kind string) string { return runtimeConfigs[kind] }, 2)
	for _, d := range t.deployments() {
		t.wantProtected(d, budgets[d.Spec.Template.Labels["app.kubernetes.io/name"]])
	}
	return pods[0], pods[1]
}

func (t *user) awaitFunctions(ctx context.Context, replicas int, old []node.Record) {
	t.Eventually("the function's new replicas", func() error {
		pods := t.pods("function")
		for _, p := range pods {
			if slices.ContainsFunc(old, func(o node.Record) bool { return o.PID == p.PID }) {
				return fmt.Errorf("%s has not been replaced", p.Name)
			}
			if err := proc.HTTP("http://" + p.Addresses["health"] + "/readyz")(ctx); err != nil {
				return err
			}
		}
		if len(pods) != replicas {
			return fmt.Errorf("there are %d", len(pods))
		}
		return nil
	})
}

// wantProtected checks on the Deployment what the lab cannot run: it has no scheduler,
// evicts nothing, and leaves probes to the tests.
func (t *user) wantProtected(d appsv1.Deployment, budget policyv1.PodDisruptionBudget) {
	t.Helper()
	pod, container := d.Spec.Template, d.Spec.Template.Spec.Containers[0]
	if len(pod.Spec.TopologySpreadConstraints) == 0 || container.LivenessProbe == nil || container.ReadinessProbe == nil || container.Resources.Limits.Memory().IsZero() {
		t.Fatalf("%s lacks its spread, a probe or a memory limit: %+v", d.Name, pod.Spec)
	}
	for what, s := range map[string]*metav1.LabelSelector{"budget": budget.Spec.Selector, "spread": pod.Spec.TopologySpreadConstraints[0].LabelSelector} {
		selector, err := metav1.LabelSelectorAsSelector(s)
		if err != nil || !selector.Matches(labels.Set(pod.Labels)) {
			t.Errorf("the %s of %s does not select pods with the labels %v: %v", what, d.Name, pod.Labels, err)
		}
	}
	t.wantRestricted(pod)
	for _, p := range t.pods(roleOf(d)) {
		for _, path := range []string{container.LivenessProbe.HTTPGet.Path, container.ReadinessProbe.HTTPGet.Path} {
			t.Must(proc.HTTP("http://" + p.Addresses["health"] + path)(t.Context()))
		}
	}
}

// wantRestricted has the API server judge a pod by the strictest Pod Security Standard.
func (t *user) wantRestricted(template corev1.PodTemplateSpec) {
	t.Helper()
	t.Kubectl("label", "namespace", t.Namespace, "pod-security.kubernetes.io/enforce=restricted")
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: "runtime"}, Spec: template.Spec}
	pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "", ""
	open := pod.DeepCopy()
	open.Spec.Containers[0].SecurityContext = nil
	t.Eventually("the standard to be enforced", func() error {
		if err := shared.Kube.Create(t.Context(), open.DeepCopy(), client.DryRunAll); !strings.Contains(fmt.Sprint(err), "violates PodSecurity") {
			return errors.Join(errors.New("a pod with no security context met no objection from it"), err)
		}
		return nil
	})
	t.Must(shared.Kube.Create(t.Context(), pod, client.DryRunAll))
}

// deployments returns those that Crossplane made for the provider and the function.
func (t *user) deployments() []appsv1.Deployment {
	t.Helper()
	var all []appsv1.Deployment
	for _, o := range t.listAll(t.Context(), appsv1.SchemeGroupVersion.WithKind("Deployment")) {
		all = append(all, typed[appsv1.Deployment](t, &o))
	}
	if len(all) != 2 {
		t.Fatalf("want the Deployments of two packages, got %d", len(all))
	}
	return all
}

func roleOf(d appsv1.Deployment) string {
	if d.Spec.Template.Labels["pkg.crossplane.io/function"] != "" {
		return "function"
	}
	return "provider"
}

func (t *user) listAll(ctx context.Context, kind schema.GroupVersionKind) []unstructured.Unstructured {
	t.Helper()
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	t.Must(shared.Kube.List(ctx, list))
	return list.Items
}

func typed[T any](t *user, o *unstructured.Unstructured) T {
	t.Helper()
	var out T
	t.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &out))
	return out
}
