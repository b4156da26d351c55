package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
)

// lists are the places in hand-written files that name every managed kind after
// SecurityGroup. In a format, 1 is the kind, 2 is that in lower case, and 3 its plural.
var lists = []struct{ file, pattern, format string }{
	{"examples/platform/argocd-health.yaml", `(?m)(^.*: \*managed\n)+`, "  resource.customizations.health.neutron.m.crossplane.io_%[1]s: *managed\n"},
	{
		"examples/platform/flux-kustomization.yaml", `(?m)(^.*inProgress: \*unjudged, failed: \*failed, current: \*current}\n)+`,
		"    - {apiVersion: neutron.m.crossplane.io/v1alpha1, kind: %[1]s, inProgress: *unjudged, failed: *failed, current: *current}\n",
	},
	{"examples/platform/tenant-rbac.yaml", `securitygrouprules, (\w+, )*`, "%[3]s, "},
	{"docs/README.md", `(, \[[A-Z]\w+\]\(reference/\w+\.md\))+`, ", [%[1]s](reference/%[2]s.md)"},
}

func rewriteLists(kinds []crds.Kind) error {
	plurals := map[string]string{}
	for _, k := range kinds {
		plurals[k.Spec.Names.Kind] = k.Spec.Names.Plural
	}
	for _, l := range lists {
		text, err := os.ReadFile(l.file)
		if err != nil {
			return err
		}
		at := regexp.MustCompile(l.pattern).FindIndex(text)
		if at == nil {
			return fmt.Errorf("%s has no list of kinds that matches %s", l.file, l.pattern)
		}
		list := text[:at[0]:at[0]]
		for _, kind := range managedKinds()[1:] {
			list = fmt.Appendf(list, l.format, kind, strings.ToLower(kind), plurals[kind])
		}
		if err := write(l.file, append(list, text[at[1]:]...)); err != nil {
			return err
		}
	}
	return nil
}

// managedKinds starts with SecurityGroup.
func managedKinds() []string {
	var names []string
	for _, k := range v1alpha1.Kinds() {
		if _, ok := k.Object.(resource.Managed); ok {
			names = append(names, k.Name)
		}
	}
	return names
}
