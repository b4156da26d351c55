package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// Propose writes a policy with no flows, and a tier for each sort of port of which one was logged. all are the project's.
func Propose(name string, all *secgroup.Cloud, logged sets.Set[string]) (string, error) {
	ports := slices.DeleteFunc(slices.Clone(all.Ports), func(p secgroup.Port) bool { return p.Reserved() || p.Unfiltered() != "" || len(p.FixedIPs) == 0 })
	spec, names := v1alpha1.PolicySpec{AttachmentMode: neutron.Exclusive}, namer{anywhere: true, "metadata": true, "broadcast": true}
	remarks := map[v1alpha1.Name][]string{}
	var left []secgroup.Port
	var seen families
	for _, s := range rolesOf(all, ports) {
		if !slices.ContainsFunc(s.ports, func(p secgroup.Port) bool { return logged.Has(p.ID) }) {
			left = append(left, s.ports...)
			continue
		}
		t := v1alpha1.Tier{Name: v1alpha1.Name(names.take(cmp.Or(slug(s.name), "hosts"))), AttachTo: s.selector(all.Ports)}
		spec.Tiers, remarks[t.Name] = append(spec.Tiers, t), []string{textfmt.Count(len(s.ports), "port") + ": " + textfmt.List(secgroup.Labels(s.ports), 5)}
		for _, p := range s.ports {
			for _, a := range p.Fixed() {
				seen |= only(rule.FamilyOf(a))
			}
		}
	}
	switch {
	case len(spec.Tiers) == 0:
		return "", errors.New("the logs have no accepted connection of a port that can have groups")
	case len(spec.Tiers) > policy.MaxTiers:
		return "", fmt.Errorf("the ports are of %d sorts, and a policy may have %d tiers: write a policy with the tiers that you want, and name its file", len(spec.Tiers), policy.MaxTiers)
	}
	p := &printer{}
	p.WriteString(comment("", "Written by netpol learn. Exclusive takes every other group off the tiers' ports: see netpol replay and netpol plan first."))
	if left != nil {
		p.WriteString(comment("", "Left out, as the logs have nothing of them: "+textfmt.List(secgroup.Labels(left), 5)))
	}
	new(draft).start(p, v1alpha1.Group, v1alpha1.Kind, objectName{Name: name})
	if seen != v4 {
		p.field(1, "ipFamilies", seen.api())
	}
	p.field(1, "attachmentMode", spec.AttachmentMode)
	list(p, 1, "tiers", spec.Tiers, func(t v1alpha1.Tier) []string { return remarks[t.Name] })
	return p.String(), p.err
}

// A role is ports that seem to have one job.
type role struct {
	name  string
	tags  []string
	ports []secgroup.Port
}

// numbering is what tells web-0 from web-1.
var numbering = regexp.MustCompile(`[-_. ]*\d+$`)

// rolesOf goes by tags. Ports with none go by their groups or, if all have the same, by their names.
func rolesOf(c *secgroup.Cloud, ports []secgroup.Port) []*role {
	carriers, tagged, groupings := map[string]int{}, map[string]int{}, sets.New[string]()
	for _, p := range ports {
		for id := range p.Groups {
			carriers[id]++
		}
		for _, tag := range p.Tags {
			tagged[tag]++
		}
	}
	// What every port has tells none apart.
	tagsOf := func(p secgroup.Port) []string {
		return slices.DeleteFunc(slices.Clone(p.Tags), func(tag string) bool { return len(ports) > 1 && tagged[tag] == len(ports) && len(tagged) > 1 })
	}
	for _, p := range ports {
		if len(tagsOf(p)) == 0 {
			groupings.Insert(fmt.Sprint(sets.List(p.Groups)))
		}
	}
	byKey := map[string]*role{}
	for _, p := range ports {
		s, groups := &role{tags: tagsOf(p)}, c.GroupsOf(p)
		key := fmt.Sprintf("tags %q", s.tags)
		switch {
		case len(s.tags) > 0:
			s.name = slices.MinFunc(s.tags, func(a, b string) int { return tagged[a] - tagged[b] })
		case len(groupings) > 1 && len(groups) > 0:
			s.name, key = slices.MinFunc(groups, func(a, b *secgroup.Group) int { return carriers[a.ID] - carriers[b.ID] }).Name, fmt.Sprint("groups ", sets.List(p.Groups))
		case p.Label() != p.ID:
			s.name = numbering.ReplaceAllString(p.Label(), "")
			key = "name " + s.name
		}
		byKey[key] = cmp.Or(byKey[key], s)
		byKey[key].ports = append(byKey[key].ports, p)
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b *role) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.ports[0].ID, b.ports[0].ID))
	})
}

// selector goes by tags if they select just these ports, so that new ones join.
func (s *role) selector(all []secgroup.Port) *neutron.PortSelector {
	others := slices.DeleteFunc(slices.Clone(all), func(p secgroup.Port) bool { return !sets.New(p.Tags...).HasAll(s.tags...) })
	if len(s.tags) > 0 && len(others) == len(s.ports) {
		return &neutron.PortSelector{PortTags: convert[neutron.Tag](s.tags)}
	}
	selector := &neutron.PortSelector{}
	for _, p := range s.ports {
		selector.PortIDs = append(selector.PortIDs, neutron.ID(p.ID))
	}
	return selector
}
