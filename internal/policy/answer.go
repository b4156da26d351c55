package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A Question asks about the connections from one host to another. Hosts and the
// service are written as in a policy's tests.
type Question struct {
	From, To, Service string
	// Families narrows the question, if it is set.
	Families []rule.Family
}

// An Answer has a case for each family and protocol asked about, and two for one
// in which only some connections pass.
type Answer struct {
	Cases []Case
	// Assumed are the hosts whose address the policy does not tell. They were taken
	// to be at none that a flow mentions.
	Assumed []string
	// Notes tell of references that stand for nothing.
	Notes []string
	// ClientPorts are those that the source was taken to connect from.
	ClientPorts rule.PortRange
}

// All reports whether the first packet of every connection has the given verdict.
func (a Answer) All(allowed bool) bool {
	return !slices.ContainsFunc(a.Cases, func(c Case) bool { return c.Allowed != allowed })
}

// A Case is some connections with one verdict, and why one of them has it. An assumed
// address is not set in its examples.
type Case = reach.Case[Decision]

// A Decision is what one end does with a packet.
type Decision struct {
	Allowed bool
	// Tier decides. It is empty for a host outside every tier, and NAMESPACE/POLICY/TIER for another policy's.
	Tier string
	// Flow decides, and may be OpenEgress. It is empty if none matches.
	Flow string
	// Reply is true when only a stateless tier's rule for the flow's replies matches.
	Reply bool
	// Expired is when the flow ended, if that is why it does not allow the packet.
	Expired time.Time
	// Block names the block that has the far address, if one does.
	Block string
	// Entry and Rule let the packet through. Merging may have left them to another flow.
	Entry *Entry
	Rule  rule.Rule
}

// String gives the reason, as in `tier "db": flow "app-db" allows it`.
func (d Decision) String() string {
	f := &flow{name: d.Flow}
	switch {
	case d.Tier == "":
		return "outside every tier"
	case d.Reply:
		return fmt.Sprintf("tier %q: the rule for replies to %s allows it", d.Tier, f)
	case d.Allowed:
		return fmt.Sprintf("tier %q: %s allows it", d.Tier, f)
	case d.Block != "":
		return fmt.Sprintf("tier %q: block %q of the guardrails has the address", d.Tier, d.Block)
	case !d.Expired.IsZero():
		return fmt.Sprintf("tier %q: %s expired at %s", d.Tier, f, d.Expired.Format(time.RFC3339))
	case d.Flow != "":
		return fmt.Sprintf("tier %q: %s denies it", d.Tier, f)
	}
	return fmt.Sprintf("tier %q: no flow allows it", d.Tier)
}

// A QuestionError is a fault in one field of a question.
type QuestionError struct {
	// Field is "from", "to" or "service".
	Field string
	Err   error
}

func (e QuestionError) Error() string { return e.Field + ": " + e.Err.Error() }
