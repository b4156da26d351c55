//go:build soak

package soak

import (
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

type object = standalone.Object

// An entry has either cidrs or a peer, which is a group's name or self.
type entry struct {
	direction, protocol string
	ports               [][2]int
	cidrs               []string
	peer                string
}

const self = "self"

type groupSpec struct {
	description string
	tags        []string
	entries     []entry
}

type ruleSpec struct {
	group string
	entry entry
}

// A group is what is compared of a group in Neutron.
type group struct {
	Name, Description string
	Tags, Rules       []string
}

// expand returns the groups that Neutron should hold, by id. It shares no code
// with the provider.
func expand(groups map[string]groupSpec, rules map[string]ruleSpec, ids map[string]string) map[string]group {
	want := map[string]group{}
	for name, spec := range groups {
		entries := slices.Clone(spec.entries)
		for _, r := range rules {
			if r.group == name {
				entries = append(entries, r.entry)
			}
		}
		var texts []string
		for _, e := range entries {
			texts = append(texts, e.expand(name, ids)...)
		}
		slices.Sort(texts)
		want[ids[name]] = group{Name: name, Description: spec.description, Tags: spec.tags, Rules: slices.Compact(texts)}
	}
	return want
}

// expand spells an entry's rules as raw.Rule prints them.
func (e entry) expand(owner string, ids map[string]string) []string {
	remotes := e.cidrs
	if e.peer == self {
		remotes = []string{"group:" + ids[owner]}
	} else if e.peer != "" {
		remotes = []string{"group:" + ids[e.peer]}
	}
	var texts []string
	for _, remote := range remotes {
		family := "IPv4"
		if strings.Contains(remote, "::") {
			family = "IPv6"
		}
		for _, p := range e.ports {
			texts = append(texts, fmt.Sprintf("%s %s %s %d-%d %s", e.direction, family, e.protocol, p[0], p[1], remote))
		}
	}
	return texts
}

func (e entry) fields() object {
	remote := object{"cidrs": e.cidrs}
	if e.peer == self {
		remote = object{"self": true}
	} else if e.peer != "" {
		remote = object{"groupRef": object{"name": e.peer}}
	}
	var ports []string
	for _, p := range e.ports {
		ports = append(ports, fmt.Sprintf("%d-%d", p[0], p[1]))
	}
	return object{"direction": e.direction, "protocol": e.protocol, "ports": ports, "remote": remote}
}

func (s groupSpec) forProvider() object {
	rules := make([]object, len(s.entries))
	for i, e := range s.entries {
		rules[i] = e.fields()
		rules[i]["name"] = fmt.Sprint("entry-", i)
	}
	return object{"description": s.description, "tags": s.tags, "rules": rules}
}

func (s ruleSpec) forProvider() object {
	fields := s.entry.fields()
	fields["securityGroupRef"] = object{"name": s.group}
	return fields
}
