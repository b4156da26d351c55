//go:build bench

package claims

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
)

var patience = flag.Duration("claims.patience", 30*time.Minute, "How long each wait may last.")

// A write is a change to an object as a watch saw it, or else a request that Neutron answered.
type write struct {
	at time.Time
	// before is nil for a new object.
	before, after *unstructured.Unstructured
	deleted       bool
	request       proxy.Request
}

func (w write) kind() string {
	if w.after == nil {
		return "Neutron"
	}
	return w.after.GetKind()
}

// tokens is what the write costs the composite's circuit breaker, which is asked
// about both the old and the new object.
func (w write) tokens() int {
	switch {
	case w.after == nil || w.kind() == v1alpha1.ClaimKind || w.kind() == treeKind.Kind:
		return 0
	case w.before == nil:
		return 1
	}
	return 2
}

func (w write) field(path ...string) string {
	if w.after == nil {
		return ""
	}
	s, _, _ := unstructured.NestedString(w.after.Object, path...)
	return s
}

// condition returns the status of one of the object's conditions.
func (w write) condition(typ string) string {
	if w.after == nil {
		return ""
	}
	conditions, _, _ := unstructured.NestedSlice(w.after.Object, "status", "conditions")
	for _, c := range conditions {
		if c, ok := c.(map[string]any); ok && c["type"] == typ {
			return fmt.Sprint(c["status"])
		}
	}
	return ""
}

func (w write) ready() bool { return w.condition("Ready") == "True" }

// throttled reports whether the write shows a composite whose breaker is open.
func (w write) throttled() bool { return w.condition("Responsive") == "False" }

// live reports whether the write shows a claim or a namespaced policy Ready, with a revision applied.
func (w write) live(revision string) bool {
	return w.kind() != v1alpha1.LegacyKind && w.field("status", "appliedRevision") == revision && w.ready()
}

func (w write) String() string {
	switch {
	case w.after == nil:
		return "Neutron " + w.request.String()
	case w.before == nil:
		return w.kind() + " " + w.after.GetName() + " created"
	}
	return w.kind() + " " + w.after.GetName() + ": " + strings.Join(changed("", w.before.Object, w.after.Object, 3), " ")
}

// changed returns the paths, down to a depth, at which two objects differ.
func changed(path string, before, after any, depth int) []string {
	if reflect.DeepEqual(before, after) || path == ".metadata.resourceVersion" {
		return nil
	}
	a, b := fields(before), fields(after)
	if a == nil || b == nil || depth == 0 {
		return []string{path}
	}
	keys := maps.Clone(a)
	maps.Copy(keys, b)
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		paths = append(paths, changed(path+"."+key, a[key], b[key], depth-1)...)
	}
	return paths
}

// fields returns an object's fields, or a list's items by their type or name.
func fields(v any) map[string]any {
	list, ok := v.([]any)
	if !ok {
		m, _ := v.(map[string]any)
		return m
	}
	m := map[string]any{}
	for i, item := range list {
		f := fields(item)
		m[fmt.Sprint(cmp.Or[any](f["type"], f["name"], i))] = item
	}
	return m
}

// A journal lists a team's writes in the order in which they were seen.
type journal struct {
	mu     sync.Mutex
	writes []write
}

// record starts a journal of Neutron's answers and of the objects of some kinds.
func (t *team) record(kinds ...schema.GroupVersionKind) *journal {
	t.Helper()
	j := &journal{}
	t.neutron.After(func(r proxy.Request) { j.add(write{request: r}) })
	for _, kind := range kinds {
		go j.follow(t.watch(kind))
	}
	return j
}

// watch follows the team's objects of a kind from now on.
func (t *team) watch(kind schema.GroupVersionKind) watch.Interface {
	t.Helper()
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	var scope client.ListOption = client.InNamespace(t.Namespace)
	if kind == compositeKind || kind == xTreeKind {
		scope = client.MatchingLabels{"crossplane.io/claim-namespace": t.Namespace}
	}
	t.Must(t.kube.List(t.Context(), list, scope))
	w, err := watchtools.NewRetryWatcherWithContext(t.Context(), list.GetResourceVersion(), &cache.ListWatch{
		WatchFunc: func(o metav1.ListOptions) (watch.Interface, error) {
			return t.kube.Watch(t.Context(), list, scope, &client.ListOptions{Raw: &o})
		},
	})
	t.Must(err)
	return w
}

var (
	claimKind     = schema.GroupVersionKind{Group: v1alpha1.LegacyGroup, Version: neutron.GroupVersion.Version, Kind: v1alpha1.ClaimKind}
	compositeKind = claimKind.GroupVersion().WithKind(v1alpha1.LegacyKind)
	policyKind    = schema.GroupVersionKind{Group: v1alpha1.Group, Version: claimKind.Version, Kind: v1alpha1.Kind}
	allKinds      = []schema.GroupVersionKind{
		claimKind, compositeKind, policyKind,
		neutron.GroupVersion.WithKind(neutron.SecurityGroupKind), neutron.GroupVersion.WithKind(neutron.PortAttachmentKind),
	}
)

func (j *journal) follow(w watch.Interface) {
	last := map[string]*unstructured.Unstructured{}
	for e := range w.ResultChan() {
		if o, ok := e.Object.(*unstructured.Unstructured); ok {
			j.add(write{before: last[o.GetName()], after: o, deleted: e.Type == watch.Deleted})
			last[o.GetName()] = o
		}
	}
}

func (j *journal) add(w write) {
	j.mu.Lock()
	defer j.mu.Unlock()
	w.at = time.Now()
	j.writes = append(j.writes, w)
}

// since returns the writes after the first n.
func (j *journal) since(n int) []write {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.writes[n:])
}

// await offers each write after the first n once, and returns the first that is wanted.
func (j *journal) await(t *team, what string, n int, wanted func(write) bool) write {
	t.Helper()
	for deadline := time.Now().Add(*patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		writes := j.since(n)
		if i := slices.IndexFunc(writes, wanted); i >= 0 {
			return writes[i]
		}
		n += len(writes)
	}
	t.Fatalf("gave up waiting for %s", what)
	return write{}
}
