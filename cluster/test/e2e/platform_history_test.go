//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/gitops"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// A health is what Argo CD and Flux make of an object.
type health struct{ argo, flux string }

var (
	healthy     = health{"Healthy", "Current"}
	progressing = health{"Progressing", "InProgress"}
	degraded    = health{"Degraded", "Failed"}
	suspended   = health{"Suspended", "InProgress"}
)

// A version is an object as the API server once had it.
type version struct {
	*unstructured.Unstructured
	tenant.Status
}

// says reports whether a condition has a reason, for the version's own generation.
func (v version) says(typ xpv2.ConditionType, reason xpv2.ConditionReason) bool {
	c := v.GetCondition(typ)
	return c.Reason == reason && c.ObservedGeneration == v.GetGeneration()
}

// A history keeps every version of a namespace's objects, so that a test can judge
// states which last only a moment.
type history struct {
	*user

	argo gitops.ArgoCD
	flux gitops.Flux

	mu       sync.Mutex
	versions []*unstructured.Unstructured
}

// connect returns a client of the lab, as its administrator unless as names a user.
func (t *user) connect(as rest.ImpersonationConfig) client.WithWatch {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	t.Must(err)
	config.Impersonate, config.QPS = as, -1
	kube, err := client.NewWithWatch(config, client.Options{Scheme: shared.Kube.Scheme(), Mapper: shared.Kube.RESTMapper()})
	t.Must(err)
	return kube
}

// record starts a history of these objects' kinds.
func (t *user) record(objects ...*unstructured.Unstructured) *history {
	t.Helper()
	argo, errArgo := gitops.ReadArgoCD(root + "/examples/platform/argocd-health.yaml")
	flux, errFlux := gitops.ReadFlux(root + "/examples/platform/flux-kustomization.yaml")
	t.Must(errors.Join(errArgo, errFlux))
	h, kube, watched := &history{user: t, argo: argo, flux: flux}, t.connect(rest.ImpersonationConfig{}), map[schema.GroupVersionKind]bool{}
	for _, o := range objects {
		kind := o.GroupVersionKind()
		if watched[kind] {
			continue
		}
		watched[kind] = true
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		// Without a version, a watch waits for a cache that the lab's etcd may never call fresh.
		w, err := kube.Watch(t.Context(), list, client.InNamespace(t.Namespace), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		t.Must(err)
		go func() {
			for e := range w.ResultChan() {
				if o, ok := e.Object.(*unstructured.Unstructured); ok {
					h.mu.Lock()
					h.versions = append(h.versions, o)
					h.mu.Unlock()
				}
			}
		}()
	}
	return h
}

func (h *history) all() []version {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := make([]version, len(h.versions))
	for i, o := range h.versions {
		all[i].Unstructured = o
		status, _ := o.Object["status"].(map[string]any)
		h.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(status, &all[i].Status))
	}
	return all
}

func (h *history) judge(v version) health {
	h.Helper()
	argo, message, errArgo := h.argo.Health(v.Unstructured)
	flux, errFlux := h.flux.Health(v.Unstructured)
	if err := errors.Join(errArgo, errFlux); err != nil {
		h.Fatalf("cannot judge %s %s with the status %+v: %v", v.GetKind(), v.GetName(), v.Status, err)
	}
	if argo == degraded.argo && message == "" {
		h.Errorf("%s %s is Degraded with no message: %+v", v.GetKind(), v.GetName(), v.Status)
	}
	return health{argo, flux}
}

// want waits until an object has been in a state, and checks its health each time that it was.
func (h *history) want(o *unstructured.Unstructured, want health, state string, in func(version) bool) version {
	h.Helper()
	var found []version
	h.Eventually(fmt.Sprintf("%s %s to be %s", o.GetKind(), o.GetName(), state), func() error {
		own := slices.DeleteFunc(h.all(), func(v version) bool { return v.GetKind() != o.GetKind() || v.GetName() != o.GetName() })
		if len(own) == 0 {
			return errors.New("it was never seen")
		}
		last := own[len(own)-1]
		if found = slices.DeleteFunc(own, func(v version) bool { return !in(v) }); len(found) == 0 {
			return fmt.Errorf("at generation %d its status is %+v", last.GetGeneration(), last.Status)
		}
		return nil
	})
	for _, v := range found {
		if got := h.judge(v); got != want {
			h.Errorf("%s %s, %s: want %v, got %v for %+v", o.GetKind(), o.GetName(), state, want, got, v.Status)
		}
	}
	return found[len(found)-1]
}

// wantAgreement checks that on every version both tools agree whether it is healthy.
func (h *history) wantAgreement() {
	h.Helper()
	all := h.all()
	for _, v := range all {
		if got := h.judge(v); (got.argo == healthy.argo) != (got.flux == healthy.flux) {
			h.Errorf("%s %s is %v with the status %+v", v.GetKind(), v.GetName(), got, v.Status)
		}
	}
	h.Logf("judged %d versions", len(all))
}
