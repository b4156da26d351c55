//go:build soak

package soak

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
)

// A holding is the rules of each group and the groups of each port, with groups by name.
type holding struct{ Rules, Ports map[string][]string }

// exact compares the cluster and the cloud with what the team has asked for.
func (t *team) exact() error {
	var errs []error
	if diff := cmp.Diff(t.wanted(), t.found(), cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" {
		errs = append(errs, errors.New("the cloud: -want, +got:\n"+diff))
	}
	for name, spec := range t.policies {
		o := t.manifest(name, spec)
		t.Must(t.kube.Get(t.Context(), client.ObjectKeyFromObject(o), o))
		if applied, _, _ := unstructured.NestedString(o.Object, "status", "appliedRevision"); applied != strconv.Itoa(spec.revision) {
			errs = append(errs, fmt.Errorf("policy %s is not live: %v", name, o.Object["status"]))
		}
	}
	block := &guardrailsv1.ClusterGuardrails{}
	t.Must(t.kube.Get(t.Context(), client.ObjectKeyFromObject(t.block), block))
	if c := block.Status.GetCondition(guardrailsv1.TypeEnforced); c.Status != corev1.ConditionTrue || c.ObservedGeneration != block.Generation {
		errs = append(errs, fmt.Errorf("the guardrails are not enforced: %+v", block.Status))
	}
	return errors.Join(errs...)
}

// wanted shares no code with the compiler.
func (t *team) wanted() holding {
	want := holding{Rules: map[string][]string{opsName: nil}, Ports: map[string][]string{}}
	allow := func(group, direction string, port int, remote string) {
		if !slices.Contains(t.blocked, remote) {
			want.Rules[group] = append(want.Rules[group], fmt.Sprintf("%s IPv4 tcp %d-%[2]d %s", direction, port, remote))
		}
	}
	allow(opsName, "ingress", 22, sources[0])
	for name, spec := range t.policies {
		for _, tier := range spec.tiers {
			want.Rules[name+"-"+tier] = nil
		}
		for _, f := range spec.flows {
			from, to := name+"-"+f.from, name+"-"+f.to
			if slices.Contains(sources, f.from) {
				allow(to, "ingress", f.port, f.from)
			} else {
				allow(to, "ingress", f.port, from)
				allow(from, "egress", f.port, to)
			}
		}
	}
	for port, tag := range t.tags {
		if _, exists := want.Rules[tag]; !exists || tag == opsName && !t.attached {
			tag = "default"
		}
		want.Ports[port] = []string{tag}
	}
	return want
}

func (t *team) found() holding {
	groups, err := t.Project.ListGroups(t.Context(), nil)
	t.Must(err)
	ports, err := t.Project.ListPorts(t.Context(), nil)
	t.Must(err)
	var pairs []string
	for _, g := range groups {
		pairs = append(pairs, "group:"+g.ID, g.Name, g.ID, g.Name)
	}
	names, found := strings.NewReplacer(pairs...), holding{Rules: map[string][]string{}, Ports: map[string][]string{}}
	for _, g := range groups {
		name := g.Name
		if _, twice := found.Rules[name]; twice {
			name = g.ID
		}
		found.Rules[name] = nil
		for _, r := range g.Rules {
			found.Rules[name] = append(found.Rules[name], names.Replace(r.String()))
		}
	}
	delete(found.Rules, "default")
	for _, p := range ports {
		for _, id := range p.Groups {
			found.Ports[p.ID] = append(found.Ports[p.ID], names.Replace(id))
		}
	}
	return found
}
