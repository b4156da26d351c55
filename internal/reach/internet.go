package reach

import (
	"iter"
	"math/big"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// OpenToInternet returns the services that a host lets in from most public addresses of a family.
func (n Network) OpenToInternet(h Host, f rule.Family) Services {
	public := traffic.Public.In(f)
	half := new(big.Int).Rsh(public.Count(), 1)
	in := Side{Addresses: n.Allows(h, rule.Ingress, Host{Addresses: public}, f, traffic.Any())}
	return in.where(func(a traffic.Addresses) bool { return a.Count().Cmp(half) > 0 })
}

// Matches yields each rule by which a host allows some of a peer's addresses some of the services.
func (n Network) Matches(h Host, d rule.Direction, peer traffic.Addresses, f rule.Family, services Services) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for m, r := range n.rules(h, d, f) {
			p, byPrefix := r.Spec().Remote.Prefix()
			if (byPrefix && peer.OverlapsPrefix(p) || n.Members[r.Spec().Remote].In(f).Overlaps(peer)) && !services.Within(traffic.SpanOf(r)).IsEmpty() && !yield(m) {
				return
			}
		}
	}
}
