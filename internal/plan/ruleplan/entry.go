package ruleplan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// An Entry is one rule of a spec, expanded into the Neutron rules that it
// stands for.
type Entry struct {
	Marker      Marker
	Description string
	// Rules are sorted and distinct. Some may be placeholders, which are never created
	// but overlap whatever the real rules will.
	Rules []rule.Rule
	// Awaits says which remote is not known yet.
	Awaits string
	// Refusal says why the provider will not create some or all of the rules. Unlike
	// Err, it leaves the object's other entries alone.
	Refusal string
	// Warning says which addresses may be out of date.
	Warning string
	// Err is why the entry could not be expanded.
	Err error
	// Lapse is Expired or NotExported for an entry that allows nothing now, and Note says why, or what is blocked.
	Lapse xpv2.ConditionReason
	Note  string
	// Cuts are the rules that blocks take addresses from. Rules has what is left of them.
	Cuts []Cut
	// Oversized is set if that is too many, so that Refusal is a matter of quota.
	Oversized bool

	// lapsed are the rules that an expired entry stood for.
	lapsed []rule.Rule
	// names are the DNS names that its addresses come from.
	names []string
	// carved is set if it stands for a rule that no spec has.
	carved bool
}

// Peers gives what the remotes of rules stand for.
type Peers struct {
	// Self is the id of the rules' own group.
	Self string
	// ByName has the ids of the namespace's SecurityGroups, where known.
	ByName map[string]string
	// AddressGroups has those of its AddressGroups.
	AddressGroups map[string]string
	// AddressGroupsEnforced lets a rule name an address group.
	AddressGroupsEnforced bool
	// Names has the addresses of DNS names.
	Names fqdn.Cache
	// Tiers has those that the rules may name, by their references as written.
	Tiers map[v1alpha1.TierReference]Referent
	// Now is the time by which rules have expired. At the zero value none has.
	Now time.Time
}

// A Referent is a tier that is exported to a rule's namespace.
type Referent struct {
	// ID is that of its group. It is empty until that can be used, and Awaits then says why.
	ID, Awaits string
}

// NotExported tells of a reference to a tier that is missing or private, and not which.
func NotExported(ref v1alpha1.TierReference) string {
	return fmt.Sprintf("no tier %s is exported to this namespace, so nothing is allowed for it: check the names, and have its owner add this namespace to exportTo", ref)
}

const notEnforced = "some backends, such as OVN before Neutron 24.2 or 25.2, accept a rule with an address group and then let everyone through: " +
	"if this cloud enforces such rules, set spec.addressGroupsEnforced: true on the provider config, and otherwise write remote.cidrs"

// A Source is one rule of a spec, with the marker that its Neutron rules get.
type Source struct {
	Marker Marker
	Rule   v1alpha1.Rule
}

// Expand turns the rules of one object into entries. If it returns an error,
// nothing may be written for the object; its sound entries are still returned.
func Expand(sources []Source, peers Peers) ([]Entry, error) {
	entries, room := measure(sources)
	var problems []string
	for i, s := range sources {
		e := &entries[i]
		if e.Err == nil {
			// What DNS answers is no fault of the spec, so names get the room that is left.
			room += combinations(s.Rule)
			e.Err = e.expand(s.Rule, peers, room)
			room -= max(len(e.Rules), combinations(s.Rule))
		}
		if e.Err != nil {
			problems = append(problems, fmt.Sprintf("rule %q: %v", e.Marker, e.Err))
		}
	}
	if len(problems) > 0 {
		return entries, errors.New(textfmt.Summarize(problems))
	}
	return entries, nil
}

// measure starts the entries, and returns how many more rules there is room for.
// It comes first because the largest list that the schema admits is 8 million rules.
func measure(sources []Source) ([]Entry, int) {
	entries, room, names := make([]Entry, len(sources)), v1alpha1.MaxNeutronRules, nameSet{}
	for i, s := range sources {
		e := &entries[i]
		*e = Entry{Marker: s.Marker, Description: s.Rule.Description}
		switch n := combinations(s.Rule); {
		case !names.admit(namesOf(s.Rule)):
			e.Err = fmt.Errorf("remote.fqdns: takes the spec past the limit of %d names: move some to a SecurityGroupRule", fqdn.MaxNames)
		case n > room:
			e.Err = fmt.Errorf("its %d combinations of ports and remotes take the spec past the limit of %d Neutron rules: merge them into ranges, or use several groups",
				n, v1alpha1.MaxNeutronRules)
		default:
			room -= n
		}
	}
	return entries, room
}

// combinations counts a rule's Neutron rules, with one address for each name.
func combinations(r v1alpha1.Rule) int {
	return max(len(r.Ports), 1) * max(len(r.Remote.CIDRs)+len(r.Remote.FQDNs), 1)
}

// An end is a remote in one family.
type end struct {
	remote rule.Remote
	family rule.Family
}

func (e *Entry) expand(r v1alpha1.Rule, peers Peers, room int) error {
	spec, ports, err := services(r)
	if err != nil {
		return err
	}
	ends, err := e.ends(r, peers, max(room, combinations(r))/len(ports))
	if err != nil {
		return err
	}
	rules := make([]rule.Rule, 0, len(ends)*len(ports))
	for _, end := range ends {
		spec.Remote, spec.Family = end.remote, cmp.Or(rule.Family(r.Ethertype), end.family)
		for _, spec.Ports = range ports {
			one, err := rule.New(spec)
			if err == nil && spec.Protocol.PortsIgnored() && spec.Ports != rule.AllPorts() {
				one, err = e.refusePorts(spec)
			}
			if err != nil {
				return err
			}
			rules = append(rules, one)
		}
	}
	slices.SortFunc(rules, rule.Compare)
	e.Rules = slices.Compact(rules)
	if at := r.ExpiresAt; at != nil && !peers.Now.IsZero() && !peers.Now.Before(at.Time) {
		*e = Entry{Marker: e.Marker, Description: e.Description, lapsed: e.Rules, Lapse: v1alpha1.ReasonExpired, Note: "it expired at " + at.UTC().Format(time.RFC3339)}
	}
	return nil
}

// services reads all of a rule but its remote and family.
func services(r v1alpha1.Rule) (rule.Spec, []rule.PortRange, error) {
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

// ends returns a rule's remotes. Its names may stand for at most so many addresses.
func (e *Entry) ends(r v1alpha1.Rule, peers Peers, most int) ([]end, error) {
	groups := e.groups(r.Remote, peers)
	switch {
	case len(groups)+min(len(r.Remote.CIDRs), 1)+min(len(r.Remote.FQDNs), 1) != 1:
		return nil, errors.New("remote: set exactly one of cidrs, fqdns, self, groupRef, groupID, tierRef, addressGroupRef and addressGroupID")
	case e.Lapse != "":
		return nil, nil
	case len(groups) > 0:
		return []end{{groups[0], rule.IPv4}}, nil
	case len(r.Remote.FQDNs) > 0:
		return e.hosts(r, peers.Names, most)
	}
	ends := make([]end, len(r.Remote.CIDRs))
	for i, cidr := range r.Remote.CIDRs {
		p, err := rule.ParsePrefix(string(cidr))
		if err != nil {
			return nil, fmt.Errorf("remote.cidrs[%d]: %w", i, err)
		}
		ends[i] = end{rule.FromPrefix(p), rule.FamilyOf(p)}
	}
	return ends, nil
}

// groups returns each security group and address group that a remote names.
func (e *Entry) groups(r v1alpha1.Remote, peers Peers) []rule.Remote {
	var groups []rule.Remote
	if r.Self != nil && *r.Self {
		groups = append(groups, rule.FromGroup(peers.Self))
	}
	if r.GroupID != "" {
		groups = append(groups, rule.FromGroup(strings.ToLower(string(r.GroupID))))
	}
	if ref := r.GroupRef; ref != nil {
		groups = append(groups, e.refer(v1alpha1.SecurityGroupKind, ref.Name, peers.ByName, rule.FromGroup))
	}
	if r.TierRef != nil {
		groups = append(groups, e.referToTier(*r.TierRef, peers))
	}
	if r.AddressGroupID != "" {
		groups = append(groups, e.guard("addressGroupID", rule.FromAddressGroup(strings.ToLower(string(r.AddressGroupID))), peers))
	}
	if ref := r.AddressGroupRef; ref != nil {
		groups = append(groups, e.guard("addressGroupRef", e.refer(v1alpha1.AddressGroupKind, ref.Name, peers.AddressGroups, rule.FromAddressGroup), peers))
	}
	return groups
}

// refer returns the remote that an object is, or a placeholder until it has an id.
func (e *Entry) refer(kind, name string, ids map[string]string, from func(id string) rule.Remote) rule.Remote {
	if id := ids[name]; id != "" {
		return from(id)
	}
	object := fmt.Sprintf("%s %q", kind, name)
	e.Awaits = "waiting for " + object + " to exist and have an id"
	return rule.Placeholder(object)
}

// referToTier is refer for a tierRef. Nothing waits for a tier that is not exported, as its owner may never consent.
func (e *Entry) referToTier(ref v1alpha1.TierReference, peers Peers) rule.Remote {
	switch t, exported := peers.Tiers[ref]; {
	case t.ID != "":
		return rule.FromGroup(t.ID)
	case exported:
		e.Awaits = t.Awaits
	default:
		e.Lapse, e.Note = v1alpha1.ReasonNotExported, NotExported(ref)
	}
	return rule.Placeholder("tier " + ref.String())
}

// guard swaps an address group that may not be enforced for a placeholder. So its rule
// is never created, and one that exists is not wanted and replaces nothing.
func (e *Entry) guard(field string, r rule.Remote, peers Peers) rule.Remote {
	if peers.AddressGroupsEnforced {
		return r
	}
	e.Awaits, e.Refusal = "", "remote."+field+": "+notEnforced
	return rule.Placeholder(r.String())
}

// refusePorts returns a placeholder for a rule whose ports may not be enforced, as
// guard does for an address group.
func (e *Entry) refusePorts(s rule.Spec) (rule.Rule, error) {
	e.Refusal = cmp.Or(e.Refusal, fmt.Sprintf(
		"ports: OVN and Open vSwitch accept ports with %s and then open all of them: allow the whole protocol with [\"1-65535\"], or remove the rule", s.Protocol))
	s.Remote = rule.Placeholder(s.Remote.String())
	return rule.New(s)
}
