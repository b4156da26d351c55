package index

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
)

// A Key finds the objects that have something in common.
type Key string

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

// WorksIn finds the attachments of a project. With "", it finds those whose project
// is not known yet.
func WorksIn(project string) Key { return Key("project/" + project) }

// ExternalID returns an object's external name as Neutron would write it.
func ExternalID(mg Managed) string {
	return strings.ToLower(strings.TrimSpace(meta.GetExternalName(mg)))
}

// KindOf returns an object's kind, which a typed object's own field may lack.
func KindOf(o client.Object) string { return reflect.TypeOf(o).Elem().Name() }

// A keySet gathers one object's keys.
type keySet struct {
	namespace string
	keys      []string
}

func (s *keySet) add(k Key) { s.keys = append(s.keys, string(k)) }

func (s *keySet) id(id string) {
	if id != "" {
		s.add(HasID(strings.ToLower(id)))
	}
}

func (s *keySet) ref(kind string, r *v1alpha1.Reference) {
	if r != nil {
		s.add(RefersTo(kind, s.namespace, r.Name))
	}
}

func (s *keySet) remote(r v1alpha1.Remote) {
	s.ref(v1alpha1.SecurityGroupKind, r.GroupRef)
	s.ref(v1alpha1.AddressGroupKind, r.AddressGroupRef)
}

func (s *keySet) attachment(pa *v1alpha1.PortAttachment) {
	spec := pa.Spec.ForProvider
	s.add(WorksIn(cmp.Or(string(spec.ProjectID), state.Read(pa).Project)))
	for _, t := range spec.Targets {
		for _, r := range t.GroupRefs {
			s.ref(v1alpha1.SecurityGroupKind, &r)
		}
	}
	for i := 0; spec.Policy != nil && i < len(spec.Policy.Tiers); i++ {
		s.add(Judges(s.namespace, spec.Policy.Tiers[i].GroupRef.Name))
	}
}

func keysOf(o client.Object) []string {
	s := keySet{namespace: o.GetNamespace()}
	if mg, ok := o.(Managed); ok {
		s.add(configKey(s.namespace, mg.GetProviderConfigReference()))
		s.add(InNamespace(s.namespace))
		if meta.WasDeleted(mg) {
			s.add(Deleting(s.namespace))
		}
	}
	if mg, ok := o.(Identified); ok {
		s.id(ExternalID(mg))
	}
	switch o := o.(type) {
	case Config:
		s.add(UsesSecret(o.SecretRef().Namespace, o.SecretRef().Name))
	case *v1alpha1.SecurityGroup:
		for _, r := range o.Spec.ForProvider.Rules {
			s.remote(r.Remote)
		}
	case *v1alpha1.SecurityGroupRule:
		p := o.Spec.ForProvider
		s.remote(p.Remote)
		s.ref(v1alpha1.SecurityGroupKind, p.SecurityGroupRef)
		s.id(string(p.SecurityGroupID))
		s.id(state.Read(o).ID)
		if p.SecurityGroupSelector != nil {
			s.add(SelectsGroup(s.namespace))
		}
	case *v1alpha1.PortAttachment:
		s.attachment(o)
	case *v1alpha1.RBACPolicy:
		s.ref(v1alpha1.SecurityGroupKind, o.Spec.ForProvider.SecurityGroupRef)
		s.ref(v1alpha1.AddressGroupKind, o.Spec.ForProvider.AddressGroupRef)
	case *v1alpha1.SecurityGroupLog:
		s.ref(v1alpha1.SecurityGroupKind, o.Spec.ForProvider.SecurityGroupRef)
	}
	return s.keys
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
