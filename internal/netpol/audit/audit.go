// Package audit finds what is open, unused or a trap in a cloud, with no policy to go by. It does no I/O.
package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A Kind is a sort of finding.
type Kind string

// The kinds.
const (
	OpenToInternet   Kind = "OpenToInternet"
	NoPortSecurity   Kind = "NoPortSecurity"
	BreaksGuardrails Kind = "BreaksGuardrails"
	WideAddressPair  Kind = "WideAddressPair"
	FailsOpen        Kind = "FailsOpen"
	DefaultGroupOnly Kind = "DefaultGroupOnly"
	EmptyRemote      Kind = "EmptyRemote"
	RedundantRule    Kind = "RedundantRule"
	UnusedGroup      Kind = "UnusedGroup"
)

// kinds are in the order of findings that are equally severe.
var kinds = []Kind{OpenToInternet, NoPortSecurity, BreaksGuardrails, WideAddressPair, FailsOpen, DefaultGroupOnly, EmptyRemote, RedundantRule, UnusedGroup}

// A Severity ranks a finding.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// Severities returns them all, the worst first.
func Severities() []Severity { return []Severity{Critical, High, Medium, Low} }

// AtLeast reports whether it is as bad as another, or worse. Nothing is as bad as what is no severity.
func (s Severity) AtLeast(floor Severity) bool {
	return slices.Index(Severities(), s) <= slices.Index(Severities(), floor)
}

// A Finding is one fault of a port or of a group.
type Finding struct {
	Kind     Kind     `json:"kind"`
	Severity Severity `json:"severity"`
	// Message joins Subject, Fault and WayOut.
	Message   string `json:"message"`
	ProjectID string `json:"projectID,omitempty"`
	PortID    string `json:"portID,omitempty"`
	ServerID  string `json:"serverID,omitempty"`
	GroupID   string `json:"groupID,omitempty"`
	RuleID    string `json:"ruleID,omitempty"`
	// Services are those that are OpenToInternet.
	Services []string `json:"services,omitempty"`

	// Subject is the port or the group. Findings with the same Fault and WayOut differ only in that.
	Subject, Fault, WayOut string `json:"-"`
}

// Audit returns what is wrong with a cloud's ports and groups, the worst first.
func Audit(c *secgroup.Cloud, limits guardrail.Limits) []Finding {
	a := &auditor{Cloud: c, certain: reach.Narrowest(c), classes: c.Classes(), carried: sets.New[string](), named: sets.New[string](), findings: []Finding{}}
	for _, p := range c.Ports {
		maps.Copy(a.carried, p.Groups)
	}
	for _, id := range slices.Sorted(maps.Keys(c.Groups)) {
		g := c.Groups[id]
		for _, r := range g.Rules {
			if remote, ok := r.Meaning.Spec().Remote.Group(); ok && remote != id {
				a.named.Insert(remote)
			}
		}
		// Another project's group matters only on a port of this one.
		if a.owns(g) || a.carried.Has(id) {
			a.groups = append(a.groups, g)
		}
	}
	for _, cl := range a.classes {
		a.checkClass(cl)
	}
	for _, g := range a.groups {
		a.checkGroup(g)
	}
	a.checkGuardrails(limits)
	slices.SortStableFunc(a.findings, func(f, g Finding) int {
		return cmp.Or(slices.Index(Severities(), f.Severity)-slices.Index(Severities(), g.Severity), slices.Index(kinds, f.Kind)-slices.Index(kinds, g.Kind))
	})
	return a.findings
}

type auditor struct {
	*secgroup.Cloud

	// certain is what passes on every backend. What may pass on some is a finding of its own.
	certain reach.Network
	classes []*secgroup.Class
	groups  []*secgroup.Group
	// carried are the ids of the groups that are on a port, and named those in another's rules.
	carried, named sets.Set[string]
	findings       []Finding
}

func (a *auditor) owns(g *secgroup.Group) bool {
	return a.ProjectID == "" || g.ProjectID == a.ProjectID
}

func (a *auditor) add(f Finding) {
	if a.ProjectID == "" {
		f.Subject += " in project " + f.ProjectID
	}
	f.Message = fmt.Sprintf("%s: %s. %s.", f.Subject, f.Fault, f.WayOut)
	a.findings = append(a.findings, f)
}

func (a *auditor) ofPort(p secgroup.Port, f Finding) {
	f.ProjectID, f.PortID, f.Subject = p.ProjectID, p.ID, p.String()
	if id := cmp.Or(p.ServerID, p.DeviceID); p.Server != nil {
		f.ServerID, f.Subject = id, fmt.Sprintf("%s of server %q", p, p.Server.Name)
	} else if strings.HasPrefix(p.DeviceOwner, "compute:") && id != "" {
		f.ServerID, f.Subject = id, fmt.Sprintf("%s of server %s", p, id)
	}
	if at := publicAddress(p, rule.Families()...); at.IsValid() {
		f.Subject += " at " + at.String()
	} else if len(p.FixedIPs) > 0 {
		f.Subject += " at " + p.FixedIPs[0].Address.String()
	}
	a.add(f)
}

func (a *auditor) ofGroup(g *secgroup.Group, f Finding) {
	f.ProjectID, f.GroupID, f.Subject = g.ProjectID, g.ID, "group "+g.String()
	a.add(f)
}

// describe names a rule, and its remote group by name.
func (a *auditor) describe(r secgroup.Rule) string {
	text := r.Meaning.String()
	if id, ok := r.Meaning.Spec().Remote.Group(); ok && a.Groups[id] != nil {
		text = strings.Replace(text, id, cmp.Or(a.Groups[id].Name, id), 1)
	}
	return fmt.Sprintf("rule %s (%s)", r.ID, text)
}

// change says where a rule is to be changed, since the provider would undo an edit by hand.
func change(g *secgroup.Group, byHand string) string {
	if o := secgroup.OwnerOf(g.Tags); o.Policy != "" {
		return fmt.Sprintf("Change the flows of tier %s in %s of namespace %s", o.Tier, o.Policy, o.Namespace)
	}
	return byHand
}

// checkGuardrails judges each group alone, and then what only the groups of a port do together.
func (a *auditor) checkGuardrails(limits guardrail.Limits) {
	if limits.IsEmpty() {
		return
	}
	// FailsOpen has the address groups that may not be enforced.
	enforced := *a.Cloud
	enforced.AddressGroupsEnforced = true
	judge, blamed := guardrail.Judge{Limits: limits, Network: reach.Widest(&enforced)}, sets.New[string]()
	finding := func(b guardrail.Breach, fault string) Finding {
		blamed.Insert(b.Rule.ID)
		wayOut := change(b.Group, "Narrow the rule, or delete it")
		if b.Kind == guardrail.PeerBlocked {
			wayOut = "Take that port or address out of the rule's remote"
		}
		return Finding{Kind: BreaksGuardrails, Severity: High, GroupID: b.Group.ID, RuleID: b.Rule.ID, Fault: fault, WayOut: wayOut}
	}
	for _, g := range a.groups {
		for b := range judge.Breaches(g) {
			a.ofGroup(g, finding(b, a.describe(b.Rule)+" "+b.What))
		}
	}
	judge.Blocks = nil
	for _, cl := range a.classes {
		for b := range judge.Breaches(cl.Groups...) {
			if !blamed.Has(b.Rule.ID) {
				a.ofPort(cl.Ports[0], finding(b, "with its other groups, "+b.String()))
			}
		}
	}
}
