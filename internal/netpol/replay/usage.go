package replay

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Usage is what the logs show of one flow.
type Usage struct {
	Flow string `json:"name"`
	// Hits counts the connections that it allows, or may.
	Hits int `json:"hits"`
	// Wider says how it allows far more than those need, if it does.
	Wider string `json:"wider,omitempty"`
}

// A flow is far wider than its use if it has so many times the addresses, or the ports.
const addressFactor, portFactor = 256, 50

// Usages returns one for each Allow that the policy's author wrote, in the order of the spec.
func Usages(spec *v1alpha1.PolicySpec, m *policy.Model, verdicts []Verdict) []Usage {
	type seen struct {
		hits      int
		addresses sets.Set[netip.Addr]
		services  sets.Set[traffic.ServiceRange]
	}
	byFlow := map[string]*seen{}
	note := func(v Verdict, s Side, far netip.Addr, counted bool) {
		if s.Flow == "" || s.Deny || s.Fate == Dropped || s.Fate == Carried {
			return
		}
		if byFlow[s.Flow] == nil {
			byFlow[s.Flow] = &seen{addresses: sets.New[netip.Addr](), services: sets.New[traffic.ServiceRange]()}
		}
		f := byFlow[s.Flow]
		f.addresses.Insert(far)
		if f.services.Insert(v.Service); !counted {
			f.hits += v.Count
		}
	}
	for _, v := range verdicts {
		if v.Worse().Fate != Dropped {
			note(v, v.Egress, v.To, false)
			note(v, v.Ingress, v.From, v.Ingress.Flow == v.Egress.Flow)
		}
	}
	var names []string
	for _, f := range spec.Flows {
		names = append(names, string(f.Name))
	}
	usages, widths := []Usage{}, m.Widths()
	for _, name := range append(names, policy.OpenEgress) {
		switch w, allows := widths[name]; {
		case !allows:
		case byFlow[name] == nil:
			usages = append(usages, Usage{Flow: name})
		default:
			usages = append(usages, Usage{name, byFlow[name].hits, wider(w, byFlow[name].addresses, byFlow[name].services)})
		}
	}
	return usages
}

func wider(w policy.Width, addresses sets.Set[netip.Addr], services sets.Set[traffic.ServiceRange]) string {
	const most = 5
	var parts []string
	used := slices.DeleteFunc(slices.SortedFunc(maps.Keys(addresses), netip.Addr.Compare), func(a netip.Addr) bool { return !w.Addresses.Contains(a) })
	// Any subnet of IPv6 is vast, so there it counts /64s.
	allowed := new(big.Int).Add(w.Addresses.In(rule.IPv4).Count(), new(big.Int).Rsh(w.Addresses.In(rule.IPv6).Count(), 64))
	if allowed.Cmp(big.NewInt(int64(addressFactor*max(len(used), 1)))) > 0 {
		texts := make([]string, len(used))
		for i, a := range used {
			texts[i] = a.String()
		}
		parts = append(parts, "addresses in use: "+cmp.Or(textfmt.List(texts, most), "none"))
	}
	ports := 0
	for _, span := range w.Services {
		if s, _ := span.Service(); span.IsPorts() {
			ports += int(s.Ports.Last-s.Ports.First) + 1
		} else if span == traffic.Any() {
			ports += math.MaxUint16
		}
	}
	if ports >= portFactor*len(services) {
		parts = append(parts, "services in use: "+textfmt.List(policy.NameSpans(traffic.Merge(services.UnsortedList())), most))
	}
	return strings.Join(parts, "; ")
}
