package guardrail

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// An Exposure is one limit on how widely services may be open, in one direction and one family.
type Exposure struct {
	Name      string
	Direction rule.Direction
	Family    rule.Family
	Spans     []traffic.ServiceRange
	// Counted are the addresses that are not trusted, and Trusted the DNS names and address groups that are.
	Counted traffic.Addresses
	Trusted []rule.Remote
	// Widest is a prefix length, or nil for no address at all.
	Widest *int32
}

// Concerns reports whether a rule has one of the limit's services.
func (e Exposure) Concerns(r rule.Rule) bool {
	s := r.Spec()
	return s.Direction == e.Direction && s.Family == e.Family && traffic.Overlap(e.Spans, []traffic.ServiceRange{traffic.SpanOf(r)})
}

// Uncountable reports whether the limit forbids a remote because its addresses are not known.
// A DNS name is a few hosts, whereas an address group may be the world.
func (e Exposure) Uncountable(r rule.Remote) bool {
	_, isName := r.FQDN()
	_, isAddressGroup := r.AddressGroup()
	return (isAddressGroup || isName && e.Widest == nil) && !e.Counted.IsEmpty() && !slices.Contains(e.Trusted, r)
}

// Open returns what some rules for prefixes open of the limit's services, to addresses that it counts.
func (e Exposure) Open(rules []rule.Rule) traffic.Set {
	var b traffic.Builder
	for _, r := range rules {
		if p, ok := r.Spec().Remote.Prefix(); ok && e.Concerns(r) {
			b.Add(traffic.SpanOf(r), p)
		}
	}
	return b.Set().Intersect(traffic.Product(e.Counted, e.Spans...))
}

// An Excess is a service that is open to more addresses than a limit allows.
type Excess struct {
	Limit     Exposure
	Service   traffic.ServiceRange
	Addresses traffic.Addresses
}

// Exceeded returns the first excess of a set that has only counted addresses.
func (e Exposure) Exceeded(open traffic.Set) (Excess, bool) {
	most := new(big.Int)
	if e.Widest != nil {
		most.Lsh(big.NewInt(1), uint(e.Family.Everything().Addr().BitLen()-int(*e.Widest)))
	}
	for span, addresses := range open.All() {
		if addresses.Count().Cmp(most) > 0 {
			return Excess{e, span.Example(), addresses}, true
		}
	}
	return Excess{}, false
}

// String follows "lets", as in `tcp/22 in from 10.0.0.0/8, and guardrail "login" allows none`.
func (x Excess) String() string {
	e, way, allowed := x.Limit, "in from", "none"
	if e.Direction == rule.Egress {
		way = "out to"
	}
	if e.Widest != nil {
		allowed = fmt.Sprintf("as many as a /%d has", *e.Widest)
	}
	if !e.Counted.Equal(traffic.Everywhere(e.Family)) {
		allowed += ", beside those that it trusts"
	}
	return fmt.Sprintf("%s %s %s, and guardrail %q allows %s", x.Service, way, describeCount(x.Addresses, e.Family), e.Name, allowed)
}

func describeCount(a traffic.Addresses, f rule.Family) string {
	n := a.Count()
	for p := range a.Prefixes() {
		if p.Bits() == 0 {
			return fmt.Sprintf("every %s address", f)
		} else if a.Equal(traffic.AddressesOf(p)) {
			return p.String()
		}
		break
	}
	if n.IsUint64() {
		return fmt.Sprintf("%d %s addresses", n, f)
	}
	return fmt.Sprintf("more %s addresses than a /%d has", f, a.First().BitLen()-new(big.Int).Sub(n, big.NewInt(1)).BitLen()+1)
}

// InBaseline reports whether a baseline has all of a rule, for just its remote.
func (l Limits) InBaseline(r rule.Rule) bool {
	var spans []traffic.ServiceRange
	for _, b := range l.Baseline {
		if x, y := b.Spec(), r.Spec(); x.Direction == y.Direction && x.Family == y.Family && x.Remote == y.Remote {
			spans = append(spans, traffic.SpanOf(b))
		}
	}
	return slices.ContainsFunc(traffic.Merge(spans), func(s traffic.ServiceRange) bool { return s.Contains(traffic.SpanOf(r)) })
}
