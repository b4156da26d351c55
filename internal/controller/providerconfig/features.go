package providerconfig

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// features has the extension that brings each, and what a user cannot do without it.
var features = []struct {
	name            v1alpha1.Feature
	extension, loss string
}{
	{v1alpha1.FeatureTags, "standard-attr-tag", "tags (no tags or portTags, and a policy cannot find its groups again once its objects are lost)"},
	{v1alpha1.FeatureStatelessGroups, "stateful-security-group", "stateless groups (no stateful: false)"},
	{v1alpha1.FeatureAddressGroups, "address-group", "address groups (no AddressGroup)"},
	{v1alpha1.FeatureLogging, "logging", "logging (no SecurityGroupLog, or logging in a tier)"},
}

func missingFeatures(extensions sets.Set[string]) []v1alpha1.Feature {
	var missing []v1alpha1.Feature
	for _, f := range features {
		if !extensions.Has(f.extension) {
			missing = append(missing, f.name)
		}
	}
	return missing
}

func describeMissing(missing []v1alpha1.Feature) string {
	var losses []string
	for _, f := range features {
		if slices.Contains(missing, f.name) {
			losses = append(losses, f.loss)
		}
	}
	if losses == nil {
		return ""
	}
	return "this cloud lacks " + strings.Join(losses, "; ")
}
