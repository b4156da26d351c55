package rig

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

const (
	fieldOwner = "test"
	// patience is far more than any wait needs. It only ends a test that has failed.
	patience = 90 * time.Second
)

// An Object is a handle on one of the provider's managed resources.
type Object struct {
	Kind, Name string

	r *Rig
	// spec and metadata are YAML fields to apply beside forProvider and the name.
	spec, metadata []string
}

// Object returns a handle on a managed resource, which need not exist.
func (r *Rig) Object(kind, name string) *Object { return &Object{r: r, Kind: kind, Name: name} }

// Group returns a handle on a SecurityGroup, which need not exist.
func (r *Rig) Group(name string) *Object {
	return r.Object(v1alpha1.SecurityGroupKind, name)
}

// Rule returns a handle on a SecurityGroupRule, which need not exist.
func (r *Rig) Rule(name string) *Object {
	return r.Object(v1alpha1.SecurityGroupRuleKind, name)
}

// Spec sets the fields that later applies have beside forProvider, such as
// "managementPolicies: [Observe]".
func (o *Object) Spec(fields ...string) *Object {
	o.spec = fields
	return o
}

// Metadata sets the fields that later applies have beside the name.
func (o *Object) Metadata(fields ...string) *Object {
	o.metadata = fields
	return o
}

// Adopting makes later applies set the external name.
func (o *Object) Adopting(id string) *Object {
	return o.Metadata(fmt.Sprintf("annotations: {%s: %q}", meta.AnnotationKeyExternalName, id))
}

// Apply applies the object. Its forProvider is these fields, in YAML's flow style.
func (o *Object) Apply(forProvider ...string) *Object {
	o.r.t.Helper()
	spec := append([]string{"forProvider: {" + strings.Join(forProvider, ", ") + "}"}, o.spec...)
	if !slices.ContainsFunc(spec, func(f string) bool { return strings.HasPrefix(f, "providerConfigRef:") }) {
		spec = append(spec, "providerConfigRef: {kind: ProviderConfig, name: default}")
	}
	o.r.Apply(fmt.Sprintf("{kind: %s, metadata: {%s}, spec: {%s}}",
		o.Kind, strings.Join(append([]string{"name: " + o.Name}, o.metadata...), ", "), strings.Join(spec, ", ")))
	return o
}

// Rules returns a rules field, for Apply.
func Rules(entries ...string) string { return "rules: [" + strings.Join(entries, ", ") + "]" }

// TCP returns an entry that lets some CIDRs in on some ports, each a list's inside.
func TCP(name, ports, cidrs string) string {
	return fmt.Sprintf("{name: %s, %s}", name, AllowTCP(ports, "cidrs: ["+cidrs+"]"))
}

// AllowTCP returns the fields of a rule that lets a remote in on some ports.
func AllowTCP(ports, remote string) string {
	return fmt.Sprintf("direction: ingress, protocol: tcp, ports: [%s], remote: {%s}", ports, remote)
}

// Apply applies a manifest of the provider's API group, which may leave out its
// apiVersion and namespace.
func (r *Rig) Apply(manifest string) {
	r.t.Helper()
	u := &unstructured.Unstructured{}
	r.Must(yaml.Unmarshal([]byte(strings.ReplaceAll(manifest, "\t", " ")), &u.Object))
	u.SetAPIVersion(v1alpha1.GroupVersion.String())
	if clusterScoped(u.GetKind()) {
		meta.AddLabels(u, map[string]string{ownerLabel: r.provider.namespaces[0]})
	} else {
		u.SetNamespace(r.Namespace)
	}
	r.Must(r.Kube.Apply(r.t.Context(), client.ApplyConfigurationFromUnstructured(u), client.FieldOwner(fieldOwner), client.ForceOwnership))
	if !slices.Contains(index.ManagedKinds(), u.GetKind()) {
		r.awaitSeen(u.GetKind(), client.ObjectKeyFromObject(u), u.GetResourceVersion())
	}
}

func (o *Object) empty() index.Managed {
	mg := resource.MustCreateObject(v1alpha1.GroupVersion.WithKind(o.Kind), scheme.Scheme).(index.Managed)
	mg.SetNamespace(o.r.Namespace)
	mg.SetName(o.Name)
	return mg
}

// Get reads the object.
func (o *Object) Get() index.Managed {
	o.r.t.Helper()
	mg := o.empty()
	o.r.Must(o.r.Kube.Get(o.r.t.Context(), client.ObjectKeyFromObject(mg), mg))
	return mg
}

// AtProvider reads a SecurityGroup's observation.
func (o *Object) AtProvider() v1alpha1.SecurityGroupObservation {
	o.r.t.Helper()
	return o.Get().(*v1alpha1.SecurityGroup).Status.AtProvider
}

// ID reads the external name.
func (o *Object) ID() string {
	o.r.t.Helper()
	return meta.GetExternalName(o.Get())
}

// Patch sends a JSON merge patch, written in YAML.
func (o *Object) Patch(patch string) *Object {
	o.r.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	o.r.Must(err)
	o.r.Must(o.r.Kube.Patch(o.r.t.Context(), o.empty(), client.RawPatch(types.MergePatchType, data)))
	return o
}

// Delete asks for the object's deletion.
func (o *Object) Delete() *Object {
	o.r.t.Helper()
	o.r.Must(o.r.Kube.Delete(o.r.t.Context(), o.empty()))
	return o
}

// Vanish removes the object as a lost cluster would, past its finalizers.
func (o *Object) Vanish() {
	o.r.t.Helper()
	o.Patch("metadata: {finalizers: null}").Delete().AwaitGone()
}

// Gone returns an error while the object exists.
func (o *Object) Gone() error {
	mg := o.empty()
	if err := o.r.Kube.Get(o.r.t.Context(), client.ObjectKeyFromObject(mg), mg); !kerrors.IsNotFound(err) {
		return cmp.Or(err, fmt.Errorf("%s %s is still there %s", o.Kind, o.Name, describe(mg)))
	}
	return nil
}

// AwaitGone waits for the object to be gone.
func (o *Object) AwaitGone() {
	o.r.t.Helper()
	o.r.Await(o.Gone)
	o.r.awaitSeen(o.Kind, client.ObjectKeyFromObject(o.empty()), "")
}

// Reconcile asks for one more pass, and waits for it to end.
func (o *Object) Reconcile() *Object {
	o.r.t.Helper()
	token := strconv.FormatInt(time.Now().UnixNano(), 10)
	o.Patch(fmt.Sprintf("metadata: {annotations: {%s: %q}}", meta.AnnotationKeyReconcileRequestedAt, token))
	return o.await(func(mg index.Managed) error {
		if mg.ManagedStatus().LastHandledReconcileAt != token {
			return fmt.Errorf("%s %s was not reconciled: %s", o.Kind, o.Name, describe(mg))
		}
		return nil
	})
}

// await waits for a version that passes a check, and for the provider to have seen it.
func (o *Object) await(check func(index.Managed) error) *Object {
	o.r.t.Helper()
	var mg index.Managed
	o.r.Await(func() error { mg = o.Get(); return check(mg) })
	o.r.awaitSeen(o.Kind, client.ObjectKeyFromObject(mg), mg.GetResourceVersion())
	return o
}

// Settled is the conditions of a resource that is fully in place.
const Settled = "Ready=True Progressing=False SubResourcesReady=True Synced=True"

// Check returns an error unless the object has conditions of its current
// generation, written as "Ready=True SubResourcesReady=False/Rejected", whose
// messages between them hold all of the words.
func (o *Object) Check(conditions string, words ...string) error {
	o.r.t.Helper()
	return o.check(o.Get(), conditions, words)
}

func (o *Object) check(mg index.Managed, conditions string, words []string) error {
	var messages []string
	for want := range strings.FieldsSeq(conditions) {
		kind, state, _ := strings.Cut(want, "=")
		c := mg.GetCondition(xpv2.ConditionType(kind))
		if c.ObservedGeneration != mg.GetGeneration() || state != string(c.Status) && state != string(c.Status)+"/"+string(c.Reason) {
			return fmt.Errorf("%s %s: want %s, got %s", o.Kind, o.Name, want, describe(mg))
		}
		messages = append(messages, c.Message)
	}
	for _, word := range words {
		if !strings.Contains(strings.Join(messages, "\n"), word) {
			return fmt.Errorf("%s %s: want a message with %q, got %s", o.Kind, o.Name, word, describe(mg))
		}
	}
	return nil
}

// Await waits for Check to pass.
func (o *Object) Await(conditions string, words ...string) *Object {
	o.r.t.Helper()
	return o.await(func(mg index.Managed) error { return o.check(mg, conditions, words) })
}

// AwaitEvent waits for an event of the object whose message has all of the words.
func (o *Object) AwaitEvent(reason string, words ...string) {
	o.r.t.Helper()
	o.r.Await(func() error {
		var seen []string
		for _, e := range o.r.Events() {
			if e.InvolvedObject.Kind != o.Kind || e.InvolvedObject.Name != o.Name {
				continue
			}
			if e.Reason == reason && !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(e.Message, w) }) {
				return nil
			}
			seen = append(seen, e.Reason+": "+e.Message)
		}
		return fmt.Errorf("want a %s event with %q, got:\n%s", reason, words, strings.Join(seen, "\n"))
	})
}

// Events returns the namespace's events.
func (r *Rig) Events() []corev1.Event {
	r.t.Helper()
	var list corev1.EventList
	r.Must(r.Kube.List(r.t.Context(), &list, client.InNamespace(r.Namespace)))
	return list.Items
}

// Await waits for check to return nil.
func (r *Rig) Await(check func() error) {
	r.t.Helper()
	for start := time.Now(); ; time.Sleep(min(20*time.Millisecond+time.Since(start)/10, 500*time.Millisecond)) {
		err := check()
		if err == nil {
			return
		}
		if time.Since(start) > patience {
			r.t.Fatalf("gave up waiting: %v", err)
		}
	}
}

func describe(mg index.Managed) string {
	lines := []string{fmt.Sprintf("at generation %d:", mg.GetGeneration())}
	for _, c := range mg.ManagedStatus().Conditions {
		lines = append(lines, fmt.Sprintf("%s=%s/%s (generation %d) %s", c.Type, c.Status, c.Reason, c.ObservedGeneration, c.Message))
	}
	return strings.Join(lines, "\n  ")
}
