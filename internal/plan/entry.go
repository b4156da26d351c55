package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// An Entry is one rule of a spec, expanded into the Neutron rules that it
// stands for.
type Entry struct {
	Marker      Marker
	Description string
	// Rules are sorted and distinct.
	Rules []rule.Rule
	// Awaits names a peer that has no id yet. Rules then hold a stand-in for it,
	// which is never created but overlaps whatever the real rules will.
	Awaits string
	// Err is why the entry could not be expanded.
	Err error
}

// Peers gives the ids of the groups that rules name.
type Peers struct {
	// Self is the id of the rules' own group.
	Self string
	// ByName has the ids of the namespace's SecurityGroups, where known.
	ByName map[string]string
}

// A Source is one rule of a spec, with the marker that its Neutron rules get.
type Source struct {
	Marker Marker
	Rule   v1alpha1.Rule
}

// Expand turns the rules of one object into entries. If it returns an error,
// nothing may be written for the object; its sound entries are still returned.
func Expand(sources []Source, peers Peers) ([]Entry, error) {
	entries := make([]Entry, len(sources))
	var problems []string
	room := v1alpha1.MaxNeutronRules
	for i, s := range sources {
		e := &entries[i]
		*e = Entry{Marker: s.Marker, Description: s.Rule.Description}
		// Count first: the largest list that the schema admits is 8 million rules.
		n := max(len(s.Rule.Ports), 1) * max(len(s.Rule.Remote.CIDRs), 1)
		if n > room {
			e.Err = fmt.Errorf("its %d combinations of ports and CIDRs take the spec past the limit of %d Neutron rules: merge them into ranges, or use several groups",
				n, v1alpha1.MaxNeutronRules)
		} else {
			room -= n
			e.Err = e.expand(s.Rule, peers)
		}
		if e.Err != nil {
			problems = append(problems, fmt.Sprintf("rule %q: %v", e.Marker, e.Err))
		}
	}
	if len(problems) > 0 {
		return entries, errors.New(Summarize(problems))
	}
	return entries, nil
}

func (e *Entry) expand(r v1alpha1.Rule, peers Peers) error {
	spec, ports, err := traffic(r)
	if err != nil {
		return err
	}
	remotes, err := e.remotes(r.Remote, peers)
	if err != nil {
		return err
	}
	rules := make([]rule.Rule, 0, len(remotes)*len(ports))
	for _, spec.Remote = range remotes {
		spec.Family = rule.IPv4
		if p, ok := spec.Remote.Prefix(); ok {
			spec.Family = rule.FamilyOf(p)
		}
		spec.Family = cmp.Or(rule.Family(r.Ethertype), spec.Family)
		for _, spec.Ports = range ports {
			one, err := rule.New(spec)
			if err != nil {
				return err
			}
			rules = append(rules, one)
		}
	}
	slices.SortFunc(rules, rule.Compare)
	e.Rules = slices.Compact(rules)
	return nil
}

// traffic reads all of a rule but its remote and family.
func traffic(r v1alpha1.Rule) (rule.Spec, []rule.PortRange, error) {
	spec := rule.Spec{Direction: rule.Direction(r.Direction)}
	var err error
	if spec.Protocol, err = rule.ParseProtocol(r.Protocol.String()); err != nil {
		return spec, nil, fmt.Errorf("protocol: %w", err)
	}
	if r.ICMP != nil {
		if r.ICMP.Type == nil {
			return spec, nil, errors.New("icmp: needs a type: set one, or leave icmp out to allow every type")
		}
		if spec.ICMP, err = rule.NewICMP(widen(r.ICMP.Type), widen(r.ICMP.Code)); err != nil {
			return spec, nil, fmt.Errorf("icmp: %w", err)
		}
	}
	switch {
	case spec.Protocol.HasPorts() && len(r.Ports) == 0:
		return spec, nil, fmt.Errorf("ports: %s needs ports: list them, or write [\"1-65535\"] for all", spec.Protocol)
	case len(r.Ports) == 0:
		return spec, []rule.PortRange{rule.AllPorts()}, nil
	}
	ports := make([]rule.PortRange, len(r.Ports))
	for i, p := range r.Ports {
		if ports[i], err = rule.ParsePorts(p.String()); err != nil {
			return spec, nil, fmt.Errorf("ports[%d]: %w", i, err)
		}
	}
	return spec, ports, nil
}

func widen(n *int32) *int {
	if n == nil {
		return nil
	}
	return new(int(*n))
}

func (e *Entry) remotes(r v1alpha1.Remote, peers Peers) ([]rule.Remote, error) {
	var groups []rule.Remote
	if r.Self != nil && *r.Self {
		groups = append(groups, rule.FromGroup(peers.Self))
	}
	if r.GroupID != "" {
		groups = append(groups, rule.FromGroup(strings.ToLower(string(r.GroupID))))
	}
	if r.GroupRef != nil {
		id := peers.ByName[r.GroupRef.Name]
		if id == "" {
			e.Awaits, id = r.GroupRef.Name, fmt.Sprintf("%q", r.GroupRef.Name)
		}
		groups = append(groups, rule.FromGroup(id))
	}
	if len(groups)+min(len(r.CIDRs), 1) != 1 {
		return nil, errors.New("remote: set exactly one of cidrs, self, groupRef and groupID")
	}
	remotes := groups
	for i, cidr := range r.CIDRs {
		p, err := rule.ParsePrefix(string(cidr))
		if err != nil {
			return nil, fmt.Errorf("remote.cidrs[%d]: %w", i, err)
		}
		remotes = append(remotes, rule.FromPrefix(p))
	}
	return remotes, nil
}
