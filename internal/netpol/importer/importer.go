package importer

import (
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// A Form is what an import is written as.
type Form string

// The forms.
const (
	XR        Form = "xr"
	Claim     Form = "claim"
	Resources Form = "resources"
)

// Options say what to write.
type Options struct {
	Form Form
	// Name is the policy's. Tiers and objects lose it from the start of their names.
	Name string
	// Namespace and Config may be empty.
	Namespace string
	Config    *v1alpha1.ProviderConfigReference
}

// A Result is an import that stands for exactly the rules of its source, but for those in Notes.
type Result struct {
	YAML string
	// Notes are what was left out or is in doubt. YAML has them too, as comments.
	Notes []string

	Groups, Rules, Flows int
}

// Import writes observe-only manifests for some groups.
func Import(s Source, o Options) (Result, error) {
	if err := o.Check(); err != nil {
		return Result{}, err
	}
	if err := s.checkOneProject(); err != nil {
		return Result{}, err
	}
	d := newDraft(s, o.Name)
	d.spec.ProviderConfigRef, d.spec.ManagementPolicies = o.Config, v1alpha1.ManagementPolicies{xpv2.ManagementActionObserve}
	d.writeFlows()

	// Most groups are as the compiler would write them. Only the others need to say so.
	groups, err := compile(o.Name, &d.spec)
	if err != nil {
		return Result{}, err
	}
	for i, t := range d.tiers {
		if d.compare(t, groups[t.name].Parameters(identity)) != nil {
			d.spec.Tiers[i].MergeRules = new(false)
		}
	}

	write, read := d.policy, readPolicy
	if o.Form == Resources {
		write, read = d.resources, readResources
	}
	text, err := write(o)
	if err != nil {
		return Result{}, err
	}
	out := Result{YAML: d.header(o) + text, Notes: d.notes, Groups: len(d.tiers), Flows: len(d.spec.Flows)}
	for _, t := range d.tiers {
		out.Rules += len(t.rules)
	}
	if err := d.verify(out.YAML, read); err != nil {
		return Result{}, fmt.Errorf("the import fails its own check, which is a bug in netpol: %w", err)
	}
	return out, nil
}

// Check refuses names that Kubernetes would.
func (o Options) Check() error {
	switch {
	case len(validation.IsDNS1123Label(o.Name)) > 0:
		return fmt.Errorf("--name: %q is not a name: write up to 63 lower-case letters, digits and inner hyphens", o.Name)
	case o.Namespace != "" && len(validation.IsDNS1123Label(o.Namespace)) > 0:
		return fmt.Errorf("--namespace: %q is not a name: write up to 63 lower-case letters, digits and inner hyphens", o.Namespace)
	case o.Config != nil && len(validation.IsDNS1123Subdomain(o.Config.Name)) > 0:
		return fmt.Errorf("%q is not the name of a %s: write its metadata.name", o.Config.Name, o.Config.Kind)
	}
	return nil
}

func (d *draft) header(o Options) string {
	var b strings.Builder
	b.WriteString("# Written by netpol import. It only observes: applying it changes nothing in Neutron.\n#\n")
	if o.Form == Resources {
		b.WriteString("#   1. Apply it, and wait until each group's SubResourcesReady condition is True.\n")
	} else {
		b.WriteString("#   1. Check that `netpol plan FILE --cloud NAME` finds no change, then apply it.\n")
	}
	b.WriteString("#   2. Stop whatever else manages these groups, without letting it delete them.\n")
	b.WriteString("#   3. Remove managementPolicies, and apply again. From then on rules that are not here are revoked,\n")
	b.WriteString("#      except under unmanagedRules: Report, and deleting this deletes the groups.\n")
	for _, t := range d.spec.Tiers {
		if t.MergeRules != nil && o.Form != Resources {
			b.WriteString("#\n# mergeRules: false keeps rules that the compiler would join. Removing it later changes no traffic.\n")
			break
		}
	}
	if len(d.notes) > 0 {
		b.WriteString("#\n# Before step 3:\n")
	}
	for _, note := range d.notes {
		b.WriteString(comment("", "  - "+note))
	}
	return b.String()
}
