// Package preview works out what applying a policy does: the connections that are
// gained and lost, the provider's steps, and the quota that they need. It does no I/O.
//
// The groups before come from an older policy (Between) or from a cloud (Against).
// The provider's planner gives the steps, the steps give the groups after, and the
// connections are the difference. So traffic and steps cannot disagree.
//
// The JSON of these types is netpol's documented output.
package preview

import (
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Policy is one that has compiled.
type Policy struct {
	Kind, Namespace, Name string
	// Composition is empty if the policy names none.
	Composition string

	Spec       *v1alpha1.PolicySpec
	Status     v1alpha1.PolicyStatus
	Groups     []policy.Group
	Attachment *policy.Attachment
	// Model is nil for a policy that does not exist.
	Model *policy.Model
	// Others are the policies that came with it.
	Others []*policy.Model
	// LeftOut is set if guardrails bind it that it was compiled without.
	LeftOut bool
	// Notes start those of its report.
	Notes []string
}

// A Report is the change to one policy.
type Report struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`

	Gained []Connection `json:"gained"`
	Lost   []Connection `json:"lost"`
	// OneSided are opened or closed by one tier, while the other does not let them pass.
	OneSided []OneSided `json:"oneSided"`
	// Effects change traffic in other ways, such as which ports are in a tier.
	Effects []string `json:"effects"`
	// Unknown is what may change, and cannot be told from here.
	Unknown []string `json:"unknown"`
	// Steps are in the provider's order within each tier.
	Steps []Step `json:"steps"`
	// Notes change nothing.
	Notes []string `json:"notes"`

	rules, groups demand
}

func newReport(p *Policy) Report {
	return Report{
		Namespace: p.Namespace, Name: p.Name,
		Gained: []Connection{}, Lost: []Connection{}, OneSided: []OneSided{}, Effects: []string{}, Unknown: []string{}, Steps: []Step{}, Notes: append([]string{}, p.Notes...),
	}
}

// ChangesTraffic reports whether what may pass is known to change.
func (r Report) ChangesTraffic() bool {
	return len(r.Gained)+len(r.Lost)+len(r.OneSided)+len(r.Effects) > 0
}

// Changes is false only if it is certain that nothing changes.
func (r Report) Changes() bool { return r.ChangesTraffic() || len(r.Steps)+len(r.Unknown) > 0 }

// A Connection is every service of a list, from any host at one end to any at the other.
type Connection struct {
	From End `json:"from"`
	To   End `json:"to"`
	// Services uses names where they fit exactly, and Ports never does.
	Services []string      `json:"services"`
	Ports    []string      `json:"ports"`
	Families []rule.Family `json:"families"`
	// Implied is set between tiers that only a rule for addresses, which is listed
	// too, brings together or parts.
	Implied bool `json:"implied,omitempty"`
	// Through are the names of the groups outside the policy that ports get or lose, and
	// that allow some of it.
	Through []string `json:"through,omitempty"`

	// Only is the one family, if the names alone would suggest another.
	Only rule.Family `json:"-"`
	// Spans are the services in each family.
	Spans map[rule.Family][]traffic.ServiceRange `json:"-"`
}

// An End is a tier, a peer such as a DNS name, or addresses outside every tier.
type End struct {
	// Text is the end in words.
	Text string `json:"text"`
	Tier string `json:"tier,omitempty"`
	// CIDRs are the addresses. With Tier, they narrow it to some of its addresses.
	CIDRs []string `json:"cidrs,omitempty"`
	// PortIDs narrow Tier to some of its ports, whose groups differ from the others'.
	PortIDs []string `json:"portIDs,omitempty"`
}

// A OneSided is a change at one end of connections that pass neither before nor after.
type OneSided struct {
	Connection

	Side  rule.Direction `json:"side"`
	Opens bool           `json:"opens"`
}

// An Action is a kind of step.
type Action string

// The actions.
const (
	CreateGroup Action = "createGroup"
	AdoptGroup  Action = "adoptGroup"
	UpdateGroup Action = "updateGroup"
	DeleteGroup Action = "deleteGroup"
	// LeaveGroup leaves a group in the cloud, no longer managed.
	LeaveGroup Action = "leaveGroup"
	AddRule    Action = "addRule"
	RevokeRule Action = "revokeRule"
	// HoldRule puts off a revocation.
	HoldRule  Action = "holdRule"
	SetPorts  Action = "setPorts"
	CreateLog Action = "createLog"
	DeleteLog Action = "deleteLog"
	// Configure changes how the provider treats a group or the ports, and sends no request.
	Configure Action = "configure"
)

// A Step is one thing that the provider does.
type Step struct {
	Action Action `json:"action"`
	// Tier is empty for a step that is about ports.
	Tier string `json:"tier,omitempty"`
	Text string `json:"text"`
	// ID is that of the group, rule, port or log, if it is in the cloud that was read.
	ID   string `json:"id,omitempty"`
	Rule *Rule  `json:"rule,omitempty"`
}

// A Rule is a rule in Neutron's spelling, but for a remote that has no id yet.
type Rule struct {
	rule.Fields

	RemoteTier     string `json:"remote_tier,omitempty"`
	RemoteGroupRef string `json:"remote_group_ref,omitempty"`
	RemoteTierRef  string `json:"remote_tier_ref,omitempty"`
	RemoteFQDN     string `json:"remote_fqdn,omitempty"`
}

// NewRule spells a rule. tier is the one whose group is its remote, if any.
func NewRule(r rule.Rule, tier string) Rule {
	out, remote := Rule{Fields: r.Fields(), RemoteTier: tier}, r.Spec().Remote
	if name, ok := remote.GroupRef(); ok {
		out.RemoteGroupRef, out.RemoteGroupID = name, ""
	} else if name, ok := remote.TierRef(); ok {
		out.RemoteTierRef, out.RemoteGroupID = name, ""
	} else if name, ok := remote.FQDN(); ok {
		out.RemoteFQDN, out.RemoteGroupID = name, ""
	}
	return out
}
