// Package policy compiles a network policy into security groups, their logs and
// their attachment to ports. It does no I/O, and its output does not depend on the
// order of any list in its input.
//
// Compilation has two stages. The first resolves each name and literal, and
// reports everything that is wrong with them. The second writes each flow into
// the groups of the tiers that it names.
package policy

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// A Result is a compiled policy.
type Result struct {
	// Groups has one group for each tier, sorted by tier. It is empty if any
	// finding is an error: part of a policy must never be applied.
	Groups []Group

	// Attachment puts the groups on ports. It is nil if no tier has attachTo, or
	// if any finding is an error.
	Attachment *Attachment

	// Findings are the errors and warnings, all of them at once.
	Findings Findings
}

// A compiler holds what the names of one policy stand for.
type compiler struct {
	findings Findings

	families families
	tiers    map[string]*tier
	networks map[string]*network
	services map[string][]service
}

// Compile returns the groups of the policy with the given name. It does not
// rely on the spec having passed the API server's validation or defaulting.
func Compile(name string, spec *v1alpha1.PolicySpec) Result {
	root := field.NewPath("spec")
	c := &compiler{
		tiers:    map[string]*tier{},
		networks: map[string]*network{},
		services: map[string][]service{},
	}

	c.refuseReserved(root, spec)
	c.families = c.resolveFamilies(root.Child("ipFamilies"), spec.IPFamilies, families{rule.IPv4})
	c.declareTiers(root.Child("tiers"), name, spec.Tiers)
	attachment := c.resolveAttachment(root, spec)
	c.declareNetworks(root.Child("networks"), spec.Networks)
	c.declareServices(root.Child("services"), spec.Services)
	for _, f := range c.resolveFlows(root.Child("flows"), spec.Flows) {
		c.write(f)
	}

	groups := make([]Group, 0, len(c.tiers))
	for _, name := range slices.Sorted(maps.Keys(c.tiers)) {
		groups = append(groups, c.finish(c.tiers[name]))
	}
	if len(c.findings.Of(Error)) > 0 {
		return Result{Findings: c.findings}
	}
	return Result{Groups: groups, Attachment: attachment, Findings: c.findings}
}

// checkName reports a name that is malformed, or that seen already holds.
func (c *compiler) checkName(at *field.Path, name v1alpha1.Name, seen map[v1alpha1.Name]bool) {
	switch {
	case len(validation.IsDNS1123Label(string(name))) > 0:
		c.errorf(at, "%q is not a name: write up to 63 lower-case letters, digits and inner hyphens", name)
	case seen[name]:
		c.errorf(at, "%q is declared twice: rename or remove one", name)
	}
	seen[name] = true
}

// checkEnum reports a value that is neither empty nor one of those allowed.
func checkEnum[T ~string](c *compiler, at *field.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		c.errorf(at, "%q is not known: write one of %q", value, allowed)
	}
}

var idPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// resolveID returns an id as Neutron spells it.
func (c *compiler) resolveID(at *field.Path, given neutron.ID) neutron.ID {
	id := strings.ToLower(string(given))
	if !idPattern.MatchString(id) {
		c.errorf(at, "%q is not an id: write a UUID, and not a name", given)
	}
	return neutron.ID(id)
}

// distinct returns a sorted copy of a list, without repeats.
func distinct[T cmp.Ordered](list []T) []T { return slices.Compact(slices.Sorted(slices.Values(list))) }

// families is a set of IP families.
type families []rule.Family

func bothFamilies() families { return families{rule.IPv4, rule.IPv6} }

func (fs families) has(f rule.Family) bool { return slices.Contains(fs, f) }

func (c *compiler) resolveFamilies(at *field.Path, given []v1alpha1.IPFamily, fallback families) families {
	if given == nil {
		return fallback
	}
	if len(given) == 0 {
		c.errorf(at, "the list is empty: write IPv4, IPv6 or both, or leave ipFamilies out")
		return fallback
	}
	var fs families
	for i, text := range given {
		f, err := rule.ParseFamily(string(text))
		if err != nil {
			c.errorf(at.Index(i), "%q is not an IP family: write IPv4 or IPv6", text)
			return fallback
		}
		if !fs.has(f) {
			fs = append(fs, f)
		}
	}
	return fs
}
