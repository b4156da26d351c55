package rig

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
)

// Guardrails is a handle on a ClusterGuardrails that only this rig's provider sees.
type Guardrails struct {
	Name string

	r *Rig
}

// Guardrails returns a handle on a ClusterGuardrails, which need not exist.
func (r *Rig) Guardrails(name string) *Guardrails {
	return &Guardrails{Name: r.provider.namespaces[0] + "-" + name, r: r}
}

// Block returns a block field with the one entry "incident", for Apply.
func Block(cidrs ...string) string {
	return `block: [{name: incident, cidrs: ["` + strings.Join(cidrs, `", "`) + `"]}]`
}

// Apply applies the object. Its spec is these fields, in YAML's flow style.
func (g *Guardrails) Apply(spec ...string) *Guardrails {
	g.r.t.Helper()
	g.r.Apply(fmt.Sprintf("{kind: %s, metadata: {name: %s}, spec: {%s}}", guardrailsv1.Kind, g.Name, strings.Join(spec, ", ")))
	return g
}

// Get reads the object.
func (g *Guardrails) Get() *guardrailsv1.ClusterGuardrails {
	g.r.t.Helper()
	o := &guardrailsv1.ClusterGuardrails{}
	g.r.Must(g.r.Kube.Get(g.r.t.Context(), client.ObjectKey{Name: g.Name}, o))
	return o
}

// Delete deletes the object, and waits for the provider to know.
func (g *Guardrails) Delete() {
	g.r.t.Helper()
	g.r.Must(g.r.Kube.Delete(g.r.t.Context(), &guardrailsv1.ClusterGuardrails{ObjectMeta: metav1.ObjectMeta{Name: g.Name}}))
	g.r.awaitSeen(guardrailsv1.Kind, client.ObjectKey{Name: g.Name}, "")
}

// Await waits until Enforced is of the present generation, and has the reason and all of the words.
func (g *Guardrails) Await(reason string, words ...string) guardrailsv1.ClusterGuardrailsStatus {
	g.r.t.Helper()
	var o *guardrailsv1.ClusterGuardrails
	g.r.Await(func() error {
		o = g.Get()
		c := o.Status.GetCondition(guardrailsv1.TypeEnforced)
		ok := c.ObservedGeneration == o.Generation && string(c.Reason) == reason
		for _, word := range words {
			ok = ok && strings.Contains(c.Message, word)
		}
		if !ok {
			return fmt.Errorf("%s: want %s with %q at generation %d, got %+v", g.Name, reason, words, o.Generation, o.Status)
		}
		return nil
	})
	return o.Status
}
