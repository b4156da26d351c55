// Package explain says what can connect to what, and why: in a compiled policy, or
// between ports as they were read from a cloud. It does no I/O.
package explain

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// An Answer is about all the connections between two ends.
type Answer struct {
	Cases []Case `json:"cases"`
	// Notes say how the question was read.
	Notes []string `json:"notes,omitempty"`
	// Doubts are reasons why the cloud may act otherwise.
	Doubts []string `json:"doubts,omitempty"`
}

// All reports whether every connection has the given verdict.
func (a Answer) All(allowed bool) bool {
	return !slices.ContainsFunc(a.Cases, func(c Case) bool { return c.Allowed != allowed })
}

func (a *Answer) doubt(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(a.Doubts, text) {
		a.Doubts = append(a.Doubts, text)
	}
}

// A Case is some connections with one verdict.
type Case struct {
	Allowed bool `json:"allowed"`
	// OneWay is true when they are not allowed only because replies are stopped.
	OneWay  bool        `json:"oneWay,omitempty"`
	Family  rule.Family `json:"family"`
	Service string      `json:"service"`
	From    string      `json:"from"`
	To      string      `json:"to"`
	// Example is set if only some of them have the verdict, and is the one that Steps speak of.
	Example string `json:"example,omitempty"`
	// Passing are the services that pass, where only some do.
	Passing []string `json:"passing,omitempty"`
	Steps   []Step   `json:"steps"`
}

// newCase words a case of the engine. step words each of its decisions.
func newCase[D any](k reach.Case[D], from, to string, step func(D) Step) Case {
	c := Case{OneWay: k.Unanswered() != nil, Family: k.Family, Service: k.Service.String(), From: from, To: to}
	if c.Allowed = k.Allowed && !c.OneWay; k.Partly {
		c.Example = example(k.Example, from, to)
	}
	if !slices.Equal(k.Passing, []traffic.ServiceRange{k.Service}) {
		for _, span := range k.Passing {
			c.Passing = append(c.Passing, span.String())
		}
	}
	add := func(stage reach.Stage, d D, more string) {
		s := step(d)
		s.Stage, s.Reason = stage, s.Reason+more
		c.Steps = append(c.Steps, s)
	}
	add(reach.Egress, k.Egress, "")
	add(reach.Ingress, k.Ingress, "")
	for _, r := range k.Replies {
		add(r.Stage, r.Decision, fmt.Sprintf("; stateless, so a reply such as %s needs a rule", example(r.Example, to, from)))
	}
	return c
}

// A Step is what happens at one stage.
type Step struct {
	Stage   reach.Stage `json:"stage"`
	Allowed bool        `json:"allowed"`
	Reason  string      `json:"reason"`

	Tier string `json:"tier,omitempty"`
	Flow string `json:"flow,omitempty"`
	// Position is where the flow is written, for a caller that knows the file.
	Position string `json:"position,omitempty"`

	Group   string `json:"group,omitempty"`
	GroupID string `json:"groupID,omitempty"`
	RuleID  string `json:"ruleID,omitempty"`
	Rule    string `json:"rule,omitempty"`
}

// example names an end whose address is not known.
func example(p traffic.Packet, from, to string) string {
	at := func(a netip.Addr, name string) string {
		if a.IsValid() {
			return a.String()
		}
		return name
	}
	return fmt.Sprintf("%s from %s to %s", p.Service, at(p.From, from), at(p.To, to))
}
