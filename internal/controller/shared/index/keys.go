package index

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
)

// A Key finds the objects that have something in common.
type Key string

// All finds every object of a kind.
const All Key = "all"

// OfPolicy finds the objects that the policy of a reference composes, whichever its kind. The tier is not looked at.
func OfPolicy(ref v1alpha1.TierReference) Key {
	return Key("policy/" + ref.Namespace + "/" + ref.Policy)
}

// NamesPolicy finds the objects that have a tierRef to any tier of that policy.
func NamesPolicy(ref v1alpha1.TierReference) Key { return "names/" + OfPolicy(ref) }

// TierOf returns the reference that names a composed object's tier. It has no policy for any other object.
func TierOf(o client.Object) v1alpha1.TierReference {
	_, name, _ := strings.Cut(o.GetAnnotations()[policy.AnnotationPolicy], "/")
	return v1alpha1.TierReference{Namespace: o.GetNamespace(), Policy: name, Tier: o.GetLabels()[policy.LabelTier]}
}

// TierRefs returns an object's, each once and with its namespace.
func TierRefs(o client.Object) []v1alpha1.TierReference {
	var refs []v1alpha1.TierReference
	add := func(ref *v1alpha1.TierReference) {
		if ref != nil && !slices.Contains(refs, ref.In(o.GetNamespace())) {
			refs = append(refs, ref.In(o.GetNamespace()))
		}
	}
	switch o := o.(type) {
	case *v1alpha1.SecurityGroup:
		for i := range o.Spec.ForProvider.Rules {
			add(o.Spec.ForProvider.Rules[i].Remote.TierRef)
		}
	case *v1alpha1.SecurityGroupRule:
		add(o.Spec.ForProvider.Remote.TierRef)
	case *v1alpha1.PortAttachment:
		if p := o.Spec.ForProvider.Policy; p != nil {
			for i := range p.References {
				add(&p.References[i].TierRef)
			}
			for i := range p.Networks {
				add(p.Networks[i].TierRef)
			}
		}
	}
	return refs
}

// UsesConfig finds the managed resources that use a config.
func UsesConfig(c Config) Key { return usesConfig(c.GetNamespace(), c.GetName()) }

// UsesConfigNamed is UsesConfig for a config that is known by its key.
func UsesConfigNamed(key client.ObjectKey) Key { return usesConfig(key.Namespace, key.Name) }

// A cluster config has no namespace, which tells the two kinds apart.
func usesConfig(namespace, name string) Key { return Key("config/" + namespace + "/" + name) }

// UsesSecret finds the configs that read a Secret.
func UsesSecret(namespace, name string) Key { return Key("secret/" + namespace + "/" + name) }

// HasID finds, in all namespaces, the objects whose external name is a Neutron
// id, and the rule objects that name that group by its id or have been in it.
func HasID(id string) Key { return Key("id/" + id) }

// RefersTo finds the objects that have a reference to an object.
func RefersTo(kind, namespace, name string) Key {
	return Key("ref/" + kind + "/" + namespace + "/" + name)
}

// Judges finds the attachments whose policy has a SecurityGroup as a tier.
func Judges(namespace, name string) Key { return Key("tier/" + namespace + "/" + name) }

// SelectsGroup finds a namespace's rule objects that have a selector.
func SelectsGroup(namespace string) Key { return Key("selector/" + namespace) }

// InNamespace finds a namespace's managed resources.
func InNamespace(namespace string) Key { return Key("namespace/" + namespace) }

// Deleting finds a namespace's managed resources that are being deleted.
func Deleting(namespace string) Key { return Key("dying/" + namespace) }

// HasTerm finds a project's attachments that have one of portplan's terms. With "", it finds
// those whose project is not known yet.
func HasTerm(project, term string) Key { return Key("term/" + project + "/" + term) }

// ExternalID returns an object's external name as Neutron would write it.
func ExternalID(mg Managed) string {
	return strings.ToLower(strings.TrimSpace(meta.GetExternalName(mg)))
}

// KindOf returns an object's kind, which a typed object's own field may lack.
func KindOf(o client.Object) string { return reflect.TypeOf(o).Elem().Name() }

func keysOf(o client.Object) []string {
	keys := []string{string(All)}
	add := func(k Key) { keys = append(keys, string(k)) }
	addID := func(id string) {
		if id != "" {
			add(HasID(strings.ToLower(id)))
		}
	}
	ns := o.GetNamespace()
	if mg, ok := o.(Managed); ok {
		add(configKey(ns, mg.GetProviderConfigReference()))
		if last := state.Read(mg).Config; last != nil { // A move needs it.
			add(configKey(ns, last))
		}
		add(InNamespace(ns))
		if tier := TierOf(mg); tier.Policy != "" {
			add(OfPolicy(tier))
		}
		for _, ref := range TierRefs(mg) {
			add(NamesPolicy(ref))
		}
		if meta.WasDeleted(mg) {
			add(Deleting(ns))
		}
		for _, r := range mg.References() {
			if r.Ref != nil {
				add(RefersTo(r.Kind, ns, r.Ref.Name))
			}
		}
	}
	switch o := o.(type) {
	case Config:
		add(UsesSecret(o.SecretRef().Namespace, o.SecretRef().Name))
	case Identified:
		addID(ExternalID(o))
	case *v1alpha1.SecurityGroupRule:
		addID(string(o.Spec.ForProvider.SecurityGroupID))
		addID(state.Read(o).ID)
		if o.Spec.ForProvider.SecurityGroupSelector != nil {
			add(SelectsGroup(ns))
		}
	case *v1alpha1.PortAttachment:
		spec, project := o.Spec.ForProvider, state.Read(o).Project
		a := portplan.FromSpec(spec, func(string) portplan.Group { return portplan.Group{} })
		a.PortRecords = portplan.ParseRecord(o.Annotations[portplan.Annotation]).PortRecords
		for term := range a.Terms() {
			add(HasTerm(cmp.Or(string(spec.ProjectID), project), term))
		}
		for i := 0; spec.Policy != nil && i < len(spec.Policy.Tiers); i++ {
			add(Judges(ns, spec.Policy.Tiers[i].GroupRef.Name))
		}
	}
	return keys
}

func configKey(namespace string, ref *xpv2.ProviderConfigReference) Key {
	switch {
	case ref == nil:
	case ref.Kind == v1alpha1.ProviderConfigKind:
		return usesConfig(namespace, ref.Name)
	case ref.Kind == v1alpha1.ClusterProviderConfigKind:
		return usesConfig("", ref.Name)
	}
	return "config/none"
}
