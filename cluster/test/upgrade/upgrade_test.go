//go:build upgrade

package upgrade

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

var from = flag.String("from", "", "A folder with the source of the older commit.")

func TestUpgrade(t *testing.T) {
	if *from == "" {
		t.Fatal("This needs the source of an older commit: run `make e2e-upgrade`.")
	}
	install(t, "--source", *from)
	lab, err := tenant.Connect(t.Context(), *from)
	if err != nil {
		t.Fatal(err)
	}

	platform := newSite(t, lab, "the managed resources", true)
	policies, resources, compositions, others := platform.examples()
	platform.setUpResources(resources)
	sites := []*site{platform}
	for _, file := range policies {
		for _, v := range variants {
			if v.applies(specOf(t, platform.Policy(file))) {
				s := newSite(t, lab, file+", "+v.name, v.prepared)
				s.setUpPolicy(v.of(t, s.Policy(file)))
				sites = append(sites, s)
			}
		}
	}
	for _, composition := range compositions {
		s := newSite(t, lab, "Composition "+composition.GetName(), false)
		s.setUpComposition(composition)
		sites = append(sites, s)
	}
	// An admission policy would refuse the policies above.
	platform.Apply(others...)
	for _, s := range sites {
		s.remember()
	}

	install(t)
	for _, s := range sites {
		s.awaitUpgrade()
	}
	for _, s := range sites {
		s.check()
	}
}

func install(t *testing.T, flags ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "lab", append([]string{"install"}, flags...)...).CombinedOutput(); err != nil {
		t.Fatalf("cannot install the packages: %v: %s", err, out)
	}
}

// examples sorts those of the older commit. policies are the names of files.
func (s *site) examples() (policies []string, resources, compositions, others []*unstructured.Unstructured) {
	s.Helper()
	s.Must(fs.WalkDir(os.DirFS(filepath.Join(*from, "examples")), ".", func(file string, _ fs.DirEntry, err error) error {
		// Argo CD's file has its chart's values.
		if err != nil || path.Ext(file) != ".yaml" || strings.Contains(file, "argocd") {
			return err
		}
		for _, o := range s.Example(file) {
			kind := o.GroupVersionKind()
			switch _, unserved := s.kube.RESTMapper().RESTMapping(kind.GroupKind()); {
			case kind.Kind == v1alpha1.Kind || kind.Kind == v1alpha1.ClaimKind:
				policies = append(policies, file)
			case kind.Kind == "Composition":
				compositions = append(compositions, o)
			case slices.Contains([]string{neutron.ProviderConfigKind, "Secret"}, kind.Kind): // Every site has applied these.
			case kind.Group == neutron.Group:
				resources = append(resources, o)
			case unserved != nil || kind.Kind == "Function": // For Flux, a step's input, or crossplane render.
				s.Logf("%s: a %s is not for this cluster", file, kind.Kind)
			default:
				others = append(others, o)
			}
		}
		return nil
	}))
	if len(policies) == 0 || len(resources) == 0 {
		s.Fatalf("%s has %d examples of policies, and %d of managed resources", *from, len(policies), len(resources))
	}
	return policies, resources, compositions, others
}
