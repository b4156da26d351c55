package tenant

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
)

// GuardrailsOf returns a ClusterGuardrails with a spec, given as YAML.
func (t *Tenant) GuardrailsOf(name, spec string) *unstructured.Unstructured {
	t.Helper()
	g, fields := t.Example("guardrails/incident.yaml")[0], map[string]any{}
	t.Must(yaml.Unmarshal([]byte(spec), &fields))
	g.Object["spec"] = fields
	g.SetName(name)
	return g
}

// Guard applies a ClusterGuardrails until the test ends. Other tests share the cluster, so it gets a
// name of the tenant's, and unless it has a selector it binds only this tenant and the others given.
func (t *Tenant) Guard(g *unstructured.Unstructured, others ...*Tenant) *unstructured.Unstructured {
	t.Helper()
	g = g.DeepCopy()
	g.SetName(t.Namespace + "-" + g.GetName())
	g.SetNamespace("")
	if spec := g.Object["spec"].(map[string]any); spec["namespaceSelector"] == nil {
		namespaces := []any{t.Namespace}
		for _, other := range others {
			namespaces = append(namespaces, other.Namespace)
		}
		spec["namespaceSelector"] = map[string]any{"matchExpressions": []any{map[string]any{"key": corev1.LabelMetadataName, "operator": "In", "values": namespaces}}}
	}
	t.Cleanup(func() {
		t.Must(client.IgnoreNotFound(t.lab.Kube.Delete(context.WithoutCancel(t.Context()), g.DeepCopy())))
	})
	t.Apply(g)
	return g
}

// AwaitGuardrails waits until Enforced is of the present generation, and has the reason and the text.
func (t *Tenant) AwaitGuardrails(g *unstructured.Unstructured, reason, text string) guardrailsv1.ClusterGuardrailsStatus {
	t.Helper()
	live := &guardrailsv1.ClusterGuardrails{}
	t.Eventually(fmt.Sprintf("%s to be %s with %q", g.GetName(), reason, text), func() error {
		live = &guardrailsv1.ClusterGuardrails{}
		t.Must(t.lab.Kube.Get(t.Context(), client.ObjectKeyFromObject(g), live))
		if c := live.Status.GetCondition(guardrailsv1.TypeEnforced); c.ObservedGeneration != live.Generation || string(c.Reason) != reason || !strings.Contains(c.Message, text) {
			return fmt.Errorf("its status is %+v", live.Status)
		}
		return nil
	})
	return live.Status
}
