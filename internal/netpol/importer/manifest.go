package importer

import (
	"fmt"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
)

const separator = "---\n"

// A document is all that is written of an object.
type document[Spec any] struct {
	APIVersion string     `json:"apiVersion"`
	Kind       string     `json:"kind"`
	Metadata   objectName `json:"metadata"`
	Spec       Spec       `json:"spec"`
}

type objectName struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// start writes an object up to the part of its spec that all kinds share.
func (d *draft) start(p *printer, group, kind string, name objectName) {
	p.field(0, "apiVersion", group+"/"+v1alpha1.Version)
	p.field(0, "kind", kind)
	p.field(0, "metadata", name)
	p.WriteString("spec:\n")
	p.field(1, "managementPolicies", d.spec.ManagementPolicies)
	p.field(1, "providerConfigRef", d.spec.ProviderConfigRef)
}

func (d *draft) policy(o Options) (string, error) {
	group, kind := v1alpha1.Group, v1alpha1.Kind
	if o.Form == Claim {
		group, kind = v1alpha1.LegacyGroup, v1alpha1.ClaimKind
	}
	p := &printer{}
	d.start(p, group, kind, objectName{o.Name, o.Namespace})
	p.field(1, "ipFamilies", d.spec.IPFamilies)
	list(p, 1, "networks", d.spec.Networks, nil)
	list(p, 1, "tiers", d.spec.Tiers, nil)
	list(p, 1, "flows", d.spec.Flows, func(f v1alpha1.Flow) []string {
		const most = 4
		remarks := d.remarks[f.Name]
		if len(remarks) > most {
			return append(remarks[:most-1:most-1], fmt.Sprintf("(and %d more descriptions, which stay in Neutron)", len(remarks)-most+1))
		}
		return remarks
	})
	return p.String(), p.err
}

// resources writes the SecurityGroups that the policy would compose.
func (d *draft) resources(o Options) (string, error) {
	groups, err := compile(o.Name, &d.spec)
	if err != nil {
		return "", err
	}
	p := &printer{}
	for i, t := range d.tiers {
		spec := groups[t.name].Parameters(identity)
		entries, err := d.expand(t, spec)
		if err != nil {
			return "", err
		}
		for j, e := range entries {
			r := &spec.Rules[j]
			if r.Description = t.describe(e); r.Remote.CIDRs != nil {
				r.Ethertype = ""
			}
		}
		if i > 0 {
			p.WriteString(separator)
		}
		d.start(p, neutron.Group, neutron.SecurityGroupKind, objectName{t.name, o.Namespace})
		p.WriteString("  forProvider:\n")
		p.field(2, "import", spec.Import)
		p.field(2, "name", spec.Name)
		p.field(2, "description", spec.Description)
		p.field(2, "tags", spec.Tags)
		p.field(2, "stateful", d.spec.Tiers[i].Stateful)
		p.field(2, "unmanagedRules", spec.UnmanagedRules)
		list(p, 2, "rules", spec.Rules, nil)
	}
	return p.String(), p.err
}

// describe returns the description that an entry's rules share, if they do.
func (t *tier) describe(e ruleplan.Entry) string {
	text := t.rules[e.Rules[0]]
	for _, r := range e.Rules {
		if t.rules[r] != text {
			return ""
		}
	}
	return text
}
