package manifest

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// A role is what the objects of a kind are for.
type role int

const (
	policyRole role = iota
	guardrailsRole
	clusterGuardrailsRole
	providerRole
)

// A kind is one of this project's.
type kind struct {
	apiVersion, name string
	role             role
	schema           func() (*schema, error)
}

var kinds = append([]kind{
	{v1alpha1.Group + "/" + v1alpha1.Version, v1alpha1.Kind, policyRole, fromXRD("xrd-namespaced.yaml", false)},
	{v1alpha1.LegacyGroup + "/" + v1alpha1.Version, v1alpha1.ClaimKind, policyRole, fromXRD("xrd-claim.yaml", true)},
	{v1alpha1.LegacyGroup + "/" + v1alpha1.Version, v1alpha1.LegacyKind, policyRole, fromXRD("xrd-claim.yaml", false)},
	{
		v1alpha1.InputGroup + "/" + v1alpha1.Version, v1alpha1.GuardrailsKind, guardrailsRole,
		fromCRD("function/input/" + v1alpha1.InputGroup + "_guardrails.yaml"),
	},
	{neutron.GroupVersion.String(), guardrailsv1.Kind, clusterGuardrailsRole, fromCRD("provider/crds/" + neutron.Group + "_" + guardrailsv1.Resource + ".yaml")},
}, providerKinds()...)

func providerKinds() []kind {
	var kinds []kind
	for _, k := range neutron.Kinds() {
		resource, _ := meta.UnsafeGuessKindToResource(neutron.GroupVersion.WithKind(k.Name))
		kinds = append(kinds, kind{neutron.GroupVersion.String(), k.Name, providerRole, fromCRD("provider/crds/" + neutron.Group + "_" + resource.Resource + ".yaml")})
	}
	return kinds
}

func (d Document) kind() (kind, bool) {
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.apiVersion == d.APIVersion && k.name == d.Kind })
	if i < 0 {
		return kind{}, false
	}
	return kinds[i], true
}

// IsProvider reports whether the document is a managed resource or a provider config.
func (d Document) IsProvider() bool {
	k, ok := d.kind()
	return ok && k.role == providerRole
}

// IsMistaken reports whether the document is a near miss of one of our kinds.
func (d Document) IsMistaken() bool {
	_, ok := d.kind()
	return !ok && len(d.checkKind()) > 0
}

// maxTypos is how far a word may be from the one that was meant.
const maxTypos = 2

// meant returns the kind of ours that a document is, or that its writer had in mind.
func (d Document) meant() (kind, bool) {
	if k, ok := d.kind(); ok || strings.HasSuffix(d.Kind, "List") {
		return k, ok
	}
	group := func(apiVersion string) string { return strings.Split(apiVersion, "/")[0] }
	score := func(k kind) (name, api int) {
		return textfmt.Typos(d.Kind, k.name), textfmt.Typos(group(d.APIVersion), group(k.apiVersion))
	}
	candidates := slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool {
		name, api := score(k)
		// Other projects have a SecurityGroup too, but none has a CloudNetworkPolicy.
		return api > maxTypos && (name > maxTypos || k.role == providerRole || k.role == guardrailsRole && d.APIVersion != "" && !strings.Contains(d.APIVersion, "neutron"))
	})
	if len(candidates) == 0 {
		// With its first lines lost, a policy is still known by its tiers.
		_, rest := find(d.node, "spec.tiers")
		return kinds[0], rest == "" && (d.Kind == "" || d.APIVersion == "")
	}
	return slices.MinFunc(candidates, func(a, b kind) int {
		nameA, apiA := score(a)
		nameB, apiB := score(b)
		return cmp.Or(cmp.Compare(nameA, nameB), cmp.Compare(apiA, apiB))
	}), true
}

// checkKind reports a near miss of one of our kinds, which would otherwise go unchecked.
func (d Document) checkKind() Problems {
	k, ok := d.meant()
	if !ok {
		return nil
	}
	path := "kind"
	if d.Kind == k.name {
		path = "apiVersion"
	}
	return Problems{d.errorf(path, "there is no kind %q in %q: write apiVersion: %s and kind: %s", d.Kind, d.APIVersion, k.apiVersion, k.name)}
}
