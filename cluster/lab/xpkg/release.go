// Package xpkg builds the three Crossplane packages without a container engine,
// and publishes and installs them.
package xpkg

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"golang.org/x/mod/semver"

	"github.com/provider-neutron/provider-neutron/internal/version"
)

// SourceRegistry is the placeholder that package/configuration is written for.
const SourceRegistry = "registry.example.org/provider-neutron"

// A Package is one of the three that the project ships.
type Package struct {
	// Kind is its kind in lower case, and its folder in package/ and cmd/.
	Kind string
	// Name is the last element of its repository path.
	Name string
	// Examples is a pattern for the files of examples/ that a marketplace shows.
	Examples string
}

// The project's packages.
var (
	Provider      = Package{Kind: "provider", Name: "provider-neutron", Examples: "provider/*.yaml"}
	Function      = Package{Kind: "function", Name: "function-network-policy", Examples: "guardrails/composition-*.yaml"}
	Configuration = Package{Kind: "configuration", Name: "configuration-network-policy", Examples: "shop/*.yaml"}

	// WithRuntime are those that hold a program.
	WithRuntime = []Package{Provider, Function}
	// All has the dependencies first.
	All = []Package{Provider, Function, Configuration}
)

// File returns the path of the package's .xpkg file in a folder.
func (p Package) File(dir string) string { return filepath.Join(dir, p.Name+".xpkg") }

// A Release says where the packages will be pulled from. The configuration must
// be built for it, since it names the other two in full.
type Release struct {
	// Registry is a host and any path below it, such as example.com/team.
	Registry string
	// Version is a semantic version, such as v1.2.3.
	Version string
}

// Validate checks that Crossplane could install from the Release.
func (r Release) Validate() error {
	// Crossplane compares tags as semantic versions, and a tag cannot hold a "+".
	if r.Version == "" || semver.Canonical(r.Version) != r.Version {
		return fmt.Errorf("version %q must be a semantic version such as v1.2.3 or v1.2.3-rc.1", r.Version)
	}
	ref, err := name.NewTag(r.Ref(Configuration), name.StrictValidation)
	if err != nil || strings.Contains(ref.Name(), "//") {
		return fmt.Errorf("registry %q must be a host and an optional lower-case path, such as %s", r.Registry, SourceRegistry)
	}
	// Crossplane cuts long names, and would give two packages the same one.
	if r.ObjectName(Provider) == r.ObjectName(Function) {
		return fmt.Errorf("the path of registry %q is too long for Crossplane's names: use a shorter one", r.Registry)
	}
	if first := r.ObjectName(Function)[0]; first < 'a' || first > 'z' {
		return fmt.Errorf("the path of registry %q must start with a letter, since Crossplane names Services after it", r.Registry)
	}
	return nil
}

// ValidatePublic is like Validate, and also refuses the defaults, which stand for no release.
func (r Release) ValidatePublic() error {
	var errs []error
	if host, _, _ := strings.Cut(r.Registry, "/"); strings.HasPrefix(SourceRegistry, host+"/") {
		errs = append(errs, fmt.Errorf("registry %q is a placeholder: set REGISTRY to a host and path that you can push to", r.Registry))
	}
	if r.Version == version.Development {
		errs = append(errs, fmt.Errorf("version %q is a placeholder: set VERSION to one such as v1.2.3", r.Version))
	}
	return cmp.Or(errors.Join(errs...), r.Validate())
}

// Repository returns a package's address without its version.
func (r Release) Repository(p Package) string { return r.Registry + "/" + p.Name }

// Ref returns a package's full address.
func (r Release) Ref(p Package) string { return r.Repository(p) + ":" + r.Version }

// ObjectName returns the name that Crossplane gives a package when it installs
// it as a dependency: its repository path, made into a DNS label.
func (r Release) ObjectName(p Package) string {
	const maxLabel = 63
	_, path, _ := strings.Cut(r.Repository(p), "/")
	path = path[:min(len(path), maxLabel)]
	return strings.Trim(strings.NewReplacer("/", "-", ".", "-", "_", "").Replace(path), "-")
}
