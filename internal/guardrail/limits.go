// Package guardrail is what guardrails ask of Neutron's rules, whoever wrote those: the addresses
// that are blocked, and how widely a service may be open. It does no I/O.
package guardrail

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// Limits are those of some guardrails. The zero value has none.
type Limits struct {
	Blocks    Blocks
	Exposures []Exposure
	// Baseline is what the baselines allow, which no exposure counts.
	Baseline []rule.Rule
}

// IsEmpty reports whether any rule will do.
func (l Limits) IsEmpty() bool { return len(l.Blocks)+len(l.Exposures) == 0 }

// Concern reports whether a block cuts a rule, or an exposure has one of its services.
func (l Limits) Concern(r rule.Rule) bool {
	p, byPrefix := r.Spec().Remote.Prefix()
	return byPrefix && l.Blocks.Cut(p) || slices.ContainsFunc(l.Exposures, func(e Exposure) bool { return e.Concerns(r) })
}

// Join returns all of some limits, less the blocks that have expired.
func Join(now time.Time, all ...Limits) Limits {
	var out Limits
	for _, l := range all {
		out.Blocks, out.Exposures, out.Baseline = append(out.Blocks, l.Blocks...), append(out.Exposures, l.Exposures...), append(out.Baseline, l.Baseline...)
	}
	out.Blocks = slices.DeleteFunc(out.Blocks, func(b Block) bool { return b.Expired(now) })
	return out
}

// A Block is addresses that no rule may pass.
type Block struct {
	// Name is GUARDRAILS/NAME.
	Name, Description string
	Addresses         traffic.Addresses
	// ExpiresAt is the zero value for a block that lasts.
	ExpiresAt time.Time
}

// Expired reports whether the block has ended.
func (b Block) Expired(now time.Time) bool { return !b.ExpiresAt.IsZero() && !now.Before(b.ExpiresAt) }

func (b Block) String() string {
	if b.Description == "" {
		return fmt.Sprintf("block %q", b.Name)
	}
	return fmt.Sprintf("block %q (%s)", b.Name, b.Description)
}

// Blocks is a list of blocks.
type Blocks []Block

// Overlapping returns those that have some of the addresses.
func (bs Blocks) Overlapping(a traffic.Addresses) Blocks {
	var out Blocks
	for _, b := range bs {
		if b.Addresses.Overlaps(a) {
			out = append(out, b)
		}
	}
	return out
}

// Cut reports whether a prefix has a blocked address.
func (bs Blocks) Cut(p netip.Prefix) bool {
	return slices.ContainsFunc(bs, func(b Block) bool { return b.Addresses.OverlapsPrefix(p) })
}

// Remainder returns what the blocks leave of a prefix, in the fewest prefixes.
func (bs Blocks) Remainder(p netip.Prefix) []netip.Prefix {
	if !bs.Cut(p) {
		return []netip.Prefix{p}
	}
	left := traffic.AddressesOf(p)
	for _, b := range bs {
		left = left.Subtract(b.Addresses)
	}
	return slices.Collect(left.Prefixes())
}

// NextExpiry returns when the first of them ends, or the zero value if none does.
func (bs Blocks) NextExpiry() (first time.Time) {
	for _, b := range bs {
		if !b.ExpiresAt.IsZero() && (first.IsZero() || b.ExpiresAt.Before(first)) {
			first = b.ExpiresAt
		}
	}
	return first
}
