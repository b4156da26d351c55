package policy

import (
	"fmt"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

func (k conflict) allowName() string {
	if k.allow.reply {
		return "the replies to " + k.allow.flow.String()
	}
	return k.allow.flow.String()
}

// explain says why Neutron cannot follow, and gives the way out.
func (k conflict) explain() string {
	var why, wayOut string
	switch p, q := k.allowed, k.denied; {
	case p == q:
		why, wayOut = k.explainService()
	case p.isGroup():
		why = fmt.Sprintf("no rule can leave %s out of %s", firstPrefix(k.leak.Addresses()), p)
		wayOut = fmt.Sprintf("set matchBy: Subnets on %s", p)
	case p == nil && q.tier != nil:
		why = fmt.Sprintf("no rule can leave %s out of %s", q, k.allowedAddresses())
		wayOut = fmt.Sprintf("give it %s subnets and matchBy: Subnets, or close its own %s", k.side.family, k.side.direction.Opposite())
	case p == nil:
		why = fmt.Sprintf("the addresses of %s are unknown", q)
		wayOut = "list them in cidrs"
	default:
		why = fmt.Sprintf("the addresses of %s are unknown", p)
		wayOut = "list them in cidrs"
	}
	if k.allowed != k.denied && !k.deny.baseline && k.allow.flow.name != OpenEgress {
		wayOut += fmt.Sprintf(", or rank %s first", k.allow.flow)
	}
	return why + ": " + wayOut
}

// allowedAddresses names a prefix of the Allow that has some of the leak.
func (k conflict) allowedAddresses() string {
	if k.allow.everywhere {
		return anywhere
	}
	leaked := k.leak.Addresses()
	for p := range k.allow.addresses.Prefixes() {
		if leaked.Overlaps(traffic.AddressesOf(p)) {
			return p.String()
		}
	}
	return "the allowed addresses"
}

func (k conflict) explainService() (why, wayOut string) {
	denied := k.leak.Spans()[0]
	allowed := k.allow.spans[slices.IndexFunc(k.allow.spans, denied.Overlaps)]
	why = fmt.Sprintf("no rule can leave %s out of %q", denied, allowed)
	switch {
	case k.allow.flow.name == OpenEgress:
		wayOut = "make the tier Restricted and allow [tcp, udp, icmp] to anywhere"
	case allowed == traffic.Any():
		wayOut = fmt.Sprintf("list the protocols in %s, such as [tcp, udp, icmp]", k.allow.flow)
	default:
		wayOut = fmt.Sprintf("list the ICMP types and codes in %s", k.allow.flow)
	}
	if !k.deny.baseline {
		wayOut += fmt.Sprintf(", or deny all of %q", allowed)
	}
	return why, wayOut
}

// advice is the way to be rid of a warning.
func (k conflict) advice() string {
	switch {
	case k.denied != nil:
		return fmt.Sprintf(": list %s in cidrs", k.denied)
	case k.allowed.tier == nil:
		return fmt.Sprintf(": list %s in cidrs", k.allowed)
	}
	return fmt.Sprintf(": give the tier its %s subnets", k.side.family)
}
