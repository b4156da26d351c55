//go:build bench

package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

func runInline(tr *trial) {
	p := newPlane(tr)
	p.create(inlineGroups(tr.want))
	tr.result.idle = p.poll(quickPoll)
}

func runObjects(tr *trial) {
	var all []*unstructured.Unstructured
	for _, g := range tr.want {
		all = append(all, resource(v1alpha1.SecurityGroupKind, g.name, object{}))
		for _, e := range g.entries {
			all = append(all, resource(v1alpha1.SecurityGroupRuleKind, fmt.Sprint(g.name, "-", e.port), e.with("securityGroupRef", object{"name": g.name})))
		}
	}
	p := newPlane(tr)
	p.create(all)
	tr.result.idle = p.poll(quickPoll)
}

// runBig also changes one CIDR of the group.
func runBig(tr *trial) {
	p := newPlane(tr)
	p.create(inlineGroups(tr.want))
	tr.want[0].entries[0].cidrs[0] = "192.0.2.0/24"
	tr.result.edit = &edit{timing: p.settle(inlineGroups(tr.want)), cost: p.count()}
	tr.result.idle = p.poll(2 * quickPoll)
}

func (e entry) with(key string, value any) object {
	return object{key: value, "direction": "ingress", "protocol": "tcp", "ports": []int{e.port}, "remote": object{"cidrs": e.cidrs}}
}

func resource(kind, name string, forProvider object) *unstructured.Unstructured {
	return standalone.Resource(kind, namespace, name, forProvider)
}

func inlineGroups(groups []group) []*unstructured.Unstructured {
	var all []*unstructured.Unstructured
	for _, g := range groups {
		var rules []object
		for _, e := range g.entries {
			rules = append(rules, e.with("name", fmt.Sprint("port-", e.port)))
		}
		all = append(all, resource(v1alpha1.SecurityGroupKind, g.name, object{"rules": rules}))
	}
	return all
}

// warm waits for both controllers to run, by way of objects that cost the cloud nothing.
func (p *plane) warm() {
	rule := entry{port: 1, cidrs: []string{"192.0.2.1"}}.with("securityGroupRef", object{"name": "warm"})
	for _, u := range []*unstructured.Unstructured{resource(v1alpha1.SecurityGroupKind, "warm", object{}), resource(v1alpha1.SecurityGroupRuleKind, "warm", rule)} {
		u.SetAnnotations(map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
		p.apply(u)
		p.await("a paused "+u.GetKind(), func() bool {
			p.must(p.Kube.Get(p.t.Context(), client.ObjectKeyFromObject(u), u))
			conditions, _, _ := unstructured.NestedSlice(u.Object, "status", "conditions")
			return len(conditions) > 0
		})
		p.must(p.Kube.Delete(p.t.Context(), u))
	}
}

func (p *plane) create(all []*unstructured.Unstructured) {
	awaitProfiles := p.profile()
	defer awaitProfiles()
	p.result.timing = p.settle(all)
	p.verify() // Ready must not have come early.
	p.result.write = p.count()
	p.result.peakMB = p.provider.Memory().PeakMB
}

// settle applies objects one after the other, as kubectl does, and waits until all
// are Ready with nothing in progress.
func (p *plane) settle(all []*unstructured.Unstructured) timing {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	// Few objects are written many times, so this never holds up a watch.
	seen := make(chan index.Managed, 100*len(all))
	for _, list := range []client.ObjectList{&v1alpha1.SecurityGroupList{}, &v1alpha1.SecurityGroupRuleList{}} {
		w, err := p.Kube.Watch(ctx, list, &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		p.must(err)
		go func() {
			for e := range w.ResultChan() {
				if mg, ok := e.Object.(index.Managed); ok {
					seen <- mg
				}
			}
			cancel()
		}()
	}

	return p.time(func() {
		generation, pending := map[string]int64{}, map[string]bool{}
		for _, u := range all {
			p.apply(u)
			generation[u.GetName()], pending[u.GetName()] = u.GetGeneration(), true
		}
		for len(pending) > 0 {
			select {
			case mg := <-seen:
				pending[mg.GetName()] = true
				if mg.GetGeneration() == generation[mg.GetName()] && status.Settled(mg) && mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue {
					delete(pending, mg.GetName())
				}
			case <-p.provider.Done():
				p.t.Fatalf("the provider ended%s", p.provider.Tail())
			case <-ctx.Done():
				p.t.Fatalf("a watch ended before these were Ready: %v", slices.Sorted(maps.Keys(pending)))
			}
		}
	})
}
