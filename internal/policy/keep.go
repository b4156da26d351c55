package policy

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

const maxKeepGroups = 64

// resolveKeepGroups reports what a PortAttachment would refuse.
func (c *compiler) resolveKeepGroups(list *field.Path, given []neutron.GroupSelector) []neutron.GroupSelector {
	var out []neutron.GroupSelector
	for i, s := range given {
		at := list.Index(i)
		fields := slices.DeleteFunc([]string{s.Name, string(s.Tag), s.Namespace, string(s.ID)}, func(text string) bool { return text == "" })
		switch {
		case len(fields) != 1:
			c.errorf(at, "sets %d of name, tag, namespace and id: set exactly one, and write an item for each", len(fields))
		case utf8.RuneCountInString(fields[0]) > maxText:
			c.errorf(at, "is longer than any name or tag: write up to %d characters", maxText)
		case s.Namespace != "" && len(validation.IsDNS1123Label(s.Namespace)) > 0:
			c.errorf(at.Child("namespace"), "%q is not the name of a namespace: write one in full, with no wildcard", s.Namespace)
		case s.ID != "":
			s.ID = c.resolveID(at.Child("id"), s.ID)
		}
		out = append(out, s)
	}
	slices.SortFunc(out, func(a, b neutron.GroupSelector) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(out)
}

// takesDefault reports whether the selected ports lose the project's default group, as far
// as the policy tells.
func (a *Attachment) takesDefault() bool {
	return a.Mode != neutron.Additive && !slices.ContainsFunc(a.KeepGroups, func(s neutron.GroupSelector) bool {
		return secgroup.MatchName(s.Name, secgroup.DefaultName)
	})
}
