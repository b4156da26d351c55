package function

import (
	"fmt"
	"strings"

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

// describeChildren says what holds back the children in the given phase. A cause
// that tiers share, such as a wrong password, is given once.
func describeChildren(children []child, p phase) string {
	var messages []string
	tiers := map[string][]string{}
	for _, c := range children {
		if c.state.phase != p {
			continue
		}
		if tiers[c.state.message] == nil {
			messages = append(messages, c.state.message)
		}
		tiers[c.state.message] = append(tiers[c.state.message], c.tier)
	}
	parts := make([]string, len(messages))
	for i, m := range messages {
		parts[i] = nameTiers(tiers[m]) + ": " + m
	}
	return join(parts)
}

func nameTiers(tiers []string) string {
	const most = 10
	switch {
	case len(tiers) == 1:
		return "tier " + tiers[0]
	case len(tiers) > most:
		return fmt.Sprintf("tiers %s and %d more", strings.Join(tiers[:most], ", "), len(tiers)-most)
	}
	return "tiers " + strings.Join(tiers, ", ")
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
