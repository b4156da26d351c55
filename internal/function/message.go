package function

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/rollout"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// maxMessage bounds a condition's message, which is stored in the composite
// and again in the claim.
const maxMessage = 8 << 10

func describeFindings(findings policy.Findings) string {
	parts := make([]string, len(findings))
	for i, f := range findings {
		parts[i] = f.String()
	}
	return join(parts)
}

// summarize returns the reason and the message of PolicyApplied, which tell of
// the children in the worst phase.
func summarize(children []composedResource) (reason, message string) {
	// The first that has something to say is of the kind that the others build on.
	first := slices.MaxFunc(children, func(a, b composedResource) int {
		return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(min(len(a.reports), 1), min(len(b.reports), 1)))
	})
	var urgent, reports []report
	for _, c := range children {
		switch {
		// An open port that should be closed must not be cut off the end of the message.
		case c.blocked:
			urgent = append(urgent, c.reports...)
		// Each new message is a write to the composite, so the progress of what
		// only waits for the groups is left out.
		case c.phase == first.phase && (c.phase != applying || c.kind == first.kind):
			reports = append(reports, c.reports...)
		}
	}
	reasons := map[phase]string{applied: v1alpha1.ReasonApplied, applying: v1alpha1.ReasonApplying, failed: first.kind.failure}
	return reasons[first.phase], describeReports(slices.Concat(urgent, reports))
}

// describeStall gives the cause of a stall, and then what the edit has yet to remove:
// one hold in full, and the tiers of the rest. The holds are in order of tier.
func describeStall(cause string, holds []rollout.Hold) string {
	if len(holds) == 0 {
		return cause
	}
	// A tier's last hold is that of a rule, if it has any, which says more than that of its ports.
	var shown rollout.Hold
	var tiers []string
	for _, h := range holds {
		if h.Tier == holds[0].Tier {
			shown = h
		}
		tiers = append(tiers, h.Tier)
	}
	tiers = tiers[1:]
	held := fmt.Sprintf("tier %s: %s: %s", shown.Tier, neutron.ReasonRevocationBlocked, shown.Message)
	if len(tiers) > 0 {
		held += fmt.Sprintf(" (and %d more, in %s)", len(tiers), nameAll("tier", slices.Compact(tiers)))
	}
	return strings.TrimPrefix(cause+"; "+held, "; ")
}

// describeUnreleased words the function's own hold as the provider's is worded.
func describeUnreleased(holds []rollout.Hold) string {
	reports := make([]report, len(holds))
	for i, h := range holds {
		reports[i] = report{h.Tier, fmt.Sprintf("%s: %s", neutron.ReasonReleaseHeld, h.Message)}
	}
	return describeReports(reports)
}

// describeRefusal gives the first fault, since kubectl get shows only PolicyApplied.
func describeRefusal(faults policy.Findings, until string) string {
	text := "nothing is changed until " + until + ": " + faults[0].String()
	if len(faults) > 1 {
		text += fmt.Sprintf(" (and %d more, in the %s condition)", len(faults)-1, v1alpha1.TypePolicyValid)
	}
	return text
}

// describeReports gives once what tiers share, such as a wrong password.
func describeReports(reports []report) string {
	var messages []string
	tiers := map[string][]string{}
	for _, r := range reports {
		if tiers[r.message] == nil {
			messages = append(messages, r.message)
		}
		tiers[r.message] = append(tiers[r.message], r.tier)
	}
	parts := make([]string, len(messages))
	for i, m := range messages {
		slices.Sort(tiers[m])
		parts[i] = m
		if names := slices.DeleteFunc(slices.Compact(tiers[m]), func(name string) bool { return name == "" }); len(names) > 0 {
			parts[i] = nameAll("tier", names) + ": " + m
		}
	}
	return join(parts)
}

// nameAll returns "tier a" or "tiers a, b".
func nameAll(noun string, names []string) string {
	const most = 10
	switch {
	case len(names) == 1:
		return noun + " " + names[0]
	case len(names) > most:
		return fmt.Sprintf("%ss %s and %d more", noun, strings.Join(names[:most], ", "), len(names)-most)
	}
	return noun + "s " + strings.Join(names, ", ")
}

// join lists the first part, and as many others as fit, and counts the rest.
func join(parts []string) string {
	var b strings.Builder
	for i, part := range parts {
		if i > 0 {
			b.WriteString("; ")
		}
		if i > 0 && b.Len()+len(part) > maxMessage {
			fmt.Fprintf(&b, "and %d more", len(parts)-i)
			break
		}
		b.WriteString(part)
	}
	return b.String()
}
