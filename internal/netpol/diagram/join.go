package diagram

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// A Policy is a spec, and its model, which is linked to those of the others.
type Policy struct {
	Spec  *v1alpha1.PolicySpec
	Model *policy.Model
}

// Join returns one spec to draw for some policies, and its title. With several, a tier is named POLICY/TIER, equal
// networks are one box, and a flow to another policy's tier is whole only if that allows its side too.
func Join(policies []Policy) (string, *v1alpha1.PolicySpec, error) {
	j := joiner{policies: policies, prefixes: map[*policy.Model]string{}}
	var titles []string
	for _, p := range policies {
		ref := p.Model.Ref("")
		title := ref.Policy
		if slices.ContainsFunc(policies, func(q Policy) bool { return q.Model != p.Model && q.Model.Ref("").Policy == ref.Policy }) {
			title = strings.TrimSuffix(ref.String(), "/")
		}
		if slices.Contains(titles, title) {
			return "", nil, fmt.Errorf("there are several policies named %s: keep one", title)
		}
		if titles = append(titles, title); len(policies) > 1 {
			j.prefixes[p.Model] = title + "/"
		}
	}
	if len(policies) == 1 {
		j.spec.IPFamilies = policies[0].Spec.IPFamilies
	}
	for _, p := range policies {
		j.add(p)
	}
	slices.Sort(titles)
	return textfmt.List(titles, maxAddresses), &j.spec, nil
}

type joiner struct {
	policies []Policy
	prefixes map[*policy.Model]string
	spec     v1alpha1.PolicySpec
}

func (j *joiner) add(p Policy) {
	prefix := j.prefixes[p.Model]
	// names has what each is called in the picture, and foreign those that are another policy's tiers.
	names, foreign := map[string]string{}, map[string]bool{}
	for _, t := range p.Spec.Tiers {
		names[string(t.Name)] = prefix + string(t.Name)
		t.Essentials, t.Name = p.Model.Essentials(string(t.Name)), v1alpha1.Name(names[string(t.Name)])
		j.spec.Tiers = append(j.spec.Tiers, t)
	}
	for _, n := range p.Model.Networks() {
		name := string(n.Name)
		switch tier := j.tierOf(p, n); {
		case tier != "":
			names[name], foreign[name] = tier, true
			continue
		case n.GroupRef != nil || n.TierRef != nil || j.differs(n):
			names[name] = prefix + name
		}
		n.Name = v1alpha1.Name(cmp.Or(names[name], name))
		j.spec.Networks = append(j.spec.Networks, n)
	}
	rename := func(ends []v1alpha1.Endpoint) (renamed []v1alpha1.Endpoint) {
		for _, name := range trimmed(ends) {
			renamed = append(renamed, v1alpha1.Endpoint(cmp.Or(names[name], name)))
		}
		return renamed
	}
	isForeign := func(e v1alpha1.Endpoint) bool { return foreign[strings.TrimSpace(string(e))] }
	for _, f := range p.Spec.Flows {
		f.Disabled = f.Disabled || f.ExpiresAt != nil && !p.Model.Env().Now.Before(f.ExpiresAt.Time)
		for _, half := range j.halves(p, f, isForeign) {
			half.From, half.To = rename(half.From), rename(half.To)
			j.spec.Flows = append(j.spec.Flows, half)
		}
		f.From, f.To = rename(slices.DeleteFunc(slices.Clone(f.From), isForeign)), rename(slices.DeleteFunc(slices.Clone(f.To), isForeign))
		j.spec.Flows = append(j.spec.Flows, f)
	}
}

// tierOf returns the box of the tier that a network names, or "" if that is not drawn.
func (j *joiner) tierOf(p Policy, n v1alpha1.Network) string {
	for i := 0; n.TierRef != nil && i < len(j.policies); i++ {
		other := j.policies[i]
		if other.Model == p.Model.PolicyOf(*n.TierRef) && slices.ContainsFunc(other.Spec.Tiers, func(t v1alpha1.Tier) bool { return string(t.Name) == n.TierRef.Tier }) {
			return j.prefixes[other.Model] + n.TierRef.Tier
		}
	}
	return ""
}

// differs reports whether some policy gives a network's name another meaning.
func (j *joiner) differs(n v1alpha1.Network) bool {
	return slices.ContainsFunc(j.policies, func(p Policy) bool {
		return slices.ContainsFunc(p.Model.Networks(), func(m v1alpha1.Network) bool { return m.Name == n.Name && !reflect.DeepEqual(m, n) })
	})
}

// halves returns a flow for each pair of one of the policy's tiers and another policy's.
func (j *joiner) halves(p Policy, f v1alpha1.Flow, isForeign func(v1alpha1.Endpoint) bool) []v1alpha1.Flow {
	if !slices.ContainsFunc(f.From, isForeign) && !slices.ContainsFunc(f.To, isForeign) {
		return nil
	}
	isOwn := func(e v1alpha1.Endpoint) bool {
		return slices.ContainsFunc(p.Spec.Tiers, func(t v1alpha1.Tier) bool { return string(t.Name) == strings.TrimSpace(string(e)) })
	}
	var halves []v1alpha1.Flow
	for _, from := range f.From {
		for _, to := range f.To {
			half := f
			switch half.From, half.To = []v1alpha1.Endpoint{from}, []v1alpha1.Endpoint{to}; {
			case isOwn(from) && isForeign(to) && f.Sides != v1alpha1.SidesIngress:
				half.Sides = v1alpha1.SidesEgress
			case isForeign(from) && isOwn(to) && f.Sides != v1alpha1.SidesEgress:
				half.Sides = v1alpha1.SidesIngress
			default:
				continue
			}
			if !slices.ContainsFunc(f.Services, func(s v1alpha1.ServiceReference) bool {
				a, err := p.Model.Explain(policy.Question{From: string(from), To: string(to), Service: string(s)})
				return err != nil || !a.All(true)
			}) {
				half.Sides = v1alpha1.SidesBoth
			}
			halves = append(halves, half)
		}
	}
	return halves
}
