//go:build scale

package scale

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

type object = standalone.Object

func groupName(i int) string { return fmt.Sprintf("group-%d", i) }

// rules open one port each, from the first on.
func rules(first, n int) []object {
	list := make([]object, n)
	for i := range list {
		list[i] = object{
			"name": fmt.Sprintf("rule-%d", i), "direction": "ingress", "protocol": "tcp",
			"ports": []int{first + i}, "remote": object{"cidrs": []string{fmt.Sprintf("10.0.%d.0/24", i)}},
		}
	}
	return list
}

func (w *world) createGroup(t tenant, name string, forProvider object) error {
	return w.Kube.Create(w.t.Context(), standalone.Resource(v1alpha1.SecurityGroupKind, t.namespace, name, forProvider))
}

func (w *world) group(t tenant, name string) *v1alpha1.SecurityGroup {
	sg := &v1alpha1.SecurityGroup{}
	w.must(client.IgnoreNotFound(w.Kube.Get(w.t.Context(), client.ObjectKey{Namespace: t.namespace, Name: name}, sg)))
	return sg
}

func (w *world) inCloud(t tenant, id string) []raw.Rule {
	g, err := t.project.GetGroup(w.t.Context(), id)
	w.must(err)
	return g.Rules
}

func ready(sg *v1alpha1.SecurityGroup, rules int) error {
	c, n := sg.GetCondition(xpv2.TypeReady), sg.Status.AtProvider.RuleCount
	if c.Status != corev1.ConditionTrue || n == nil || *n != rules {
		return fmt.Errorf("%s/%s is not Ready with %d rules: %v", sg.Namespace, sg.Name, rules, sg.Status.Conditions)
	}
	return nil
}

// awaitReady waits for a tenant's groups from one number up to another. It begins
// with the last, so that most are read only once.
func (w *world) awaitReady(t tenant, from, to, rules int) {
	for i := to - 1; i >= from; i-- {
		w.await(200*time.Millisecond, func() error { return ready(w.group(t, groupName(i)), rules) })
	}
}

// An editor moves one rule of one group to a new port, again and again.
type editor struct {
	*world

	tenant tenant
	sg     *v1alpha1.SecurityGroup
	port   int
	took   []time.Duration
}

// edit returns once Neutron has the new rule.
func (e *editor) edit() {
	e.port++
	patch, err := json.Marshal([]object{{"op": "replace", "path": "/spec/forProvider/rules/0", "value": rules(e.port, 1)[0]}})
	e.must(err)
	start := time.Now()
	e.must(e.Kube.Patch(e.t.Context(), e.sg.DeepCopy(), client.RawPatch(types.JSONPatchType, patch)))
	e.await(20*time.Millisecond, func() error {
		if !slices.ContainsFunc(e.inCloud(e.tenant, e.sg.Status.AtProvider.ID), func(r raw.Rule) bool { return *r.PortMin == e.port }) {
			return fmt.Errorf("the group has no rule for port %d", e.port)
		}
		return nil
	})
	e.took = append(e.took, time.Since(start))
}

// editUntil edits at least once, and reports how long the edits took.
func (e *editor) editUntil(when string, done func() error) {
	e.t.Helper()
	e.took = nil
	e.await(500*time.Millisecond, func() error { e.edit(); return done() })
	slices.Sort(e.took)
	slowest := e.took[len(e.took)-1]
	e.t.Logf("%d edits %s: median %.2f s, slowest %.2f s", len(e.took), when, e.took[len(e.took)/2].Seconds(), slowest.Seconds())
	if slowest > slowestEdit {
		e.t.Errorf("an edit %s: want at most %v", when, slowestEdit)
	}
}
