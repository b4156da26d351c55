package index

import (
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/ledger"
)

// A Key finds the objects that have something in common.
type Key string

// UsesConfig finds the managed resources that use a config.
func UsesConfig(c Config) Key { return usesConfig(c.GetNamespace(), c.GetName()) }

// A cluster config has no namespace, which tells the two kinds apart.
func usesConfig(namespace, name string) Key { return Key("config/" + namespace + "/" + name) }

// UsesSecret finds the configs that read a Secret.
func UsesSecret(namespace, name string) Key { return Key("secret/" + namespace + "/" + name) }

// HasGroupID finds, in all namespaces, the groups that have a Neutron id and the
// rule objects that name it or have been in it.
func HasGroupID(id string) Key { return Key("id/" + id) }

// NamesPeer finds the objects with a rule whose remote is a SecurityGroup.
func NamesPeer(namespace, name string) Key { return Key("peer/" + namespace + "/" + name) }

// NamesGroup finds the rule objects that refer to a SecurityGroup as their own.
func NamesGroup(namespace, name string) Key { return Key("group/" + namespace + "/" + name) }

// SelectsGroup finds a namespace's rule objects that have a selector.
func SelectsGroup(namespace string) Key { return Key("selector/" + namespace) }

// InNamespace finds a namespace's groups.
func InNamespace(namespace string) Key { return Key("namespace/" + namespace) }

// GroupID returns a SecurityGroup's external name as Neutron would write it.
func GroupID(sg *v1alpha1.SecurityGroup) string {
	return strings.ToLower(strings.TrimSpace(meta.GetExternalName(sg)))
}

func keysOf(o client.Object) []string {
	var keys []string
	add := func(k Key) { keys = append(keys, string(k)) }
	addPeer := func(r v1alpha1.Rule) {
		if r.Remote.GroupRef != nil {
			add(NamesPeer(o.GetNamespace(), r.Remote.GroupRef.Name))
		}
	}
	addID := func(id string) {
		if id != "" {
			add(HasGroupID(strings.ToLower(id)))
		}
	}

	if mg, ok := o.(Managed); ok {
		add(configKey(mg.GetNamespace(), mg.GetProviderConfigReference()))
	}
	switch o := o.(type) {
	case Config:
		add(UsesSecret(o.SecretRef().Namespace, o.SecretRef().Name))
	case *v1alpha1.SecurityGroup:
		add(InNamespace(o.Namespace))
		addID(GroupID(o))
		for _, r := range o.Spec.ForProvider.Rules {
			addPeer(r.Rule)
		}
	case *v1alpha1.SecurityGroupRule:
		p := o.Spec.ForProvider
		addPeer(p.Rule)
		addID(string(p.SecurityGroupID))
		addID(ledger.Read(o).GroupID)
		if p.SecurityGroupRef != nil {
			add(NamesGroup(o.Namespace, p.SecurityGroupRef.Name))
		}
		if p.SecurityGroupSelector != nil {
			add(SelectsGroup(o.Namespace))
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
