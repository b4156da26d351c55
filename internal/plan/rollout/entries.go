package rollout

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// keepRules writes entries for the held rules, and returns a hold for each.
func (t *tier) keepRules() []Hold {
	if len(t.held) == 0 || t.keepsItsRules() {
		return nil
	}
	byEntry := map[string][]place{}
	for at := range t.held {
		byEntry[at.entry] = append(byEntry[at.entry], at)
	}
	var holds []Hold
	names := sets.New[string]()
	for _, e := range t.Found.Spec.ForProvider.Rules {
		places := byEntry[e.Name]
		if places == nil {
			continue
		}
		slices.SortFunc(places, func(a, b place) int { return rule.Compare(a.rule, b.rule) })
		for _, part := range narrow(e.Rule, places) {
			t.kept = append(t.kept, neutron.NamedRule{Name: keptName(e.Name, names), Rule: part})
		}
		holds = append(holds, ruleHold(t.Tier, e.Name, t.held[places[0]]))
	}

	// A spec over its limits would be refused whole, and nothing would ever move.
	all, _ := t.entries()
	if _, err := t.expand(all); err != nil || len(all) > neutron.MaxRules {
		t.kept, t.overflows, holds = nil, true, nil
	}
	return holds
}

func ruleHold(tier, entry, until string) Hold {
	return Hold{tier, fmt.Sprintf("rule %q stays in force until %s", strings.TrimPrefix(entry, keptPrefix), until)}
}

// Kept returns a hold for each entry that earlier steps kept in a group, for when no
// further step can be taken until something happens.
func Kept(tier string, sg *neutron.SecurityGroup, until string) []Hold {
	var holds []Hold
	for _, e := range sg.Spec.ForProvider.Rules {
		if isKept(e.Name) {
			holds = append(holds, ruleHold(tier, e.Name, until))
		}
	}
	return holds
}

// narrow returns entries for just some of an entry's Neutron rules, which are sorted.
func narrow(entry neutron.Rule, places []place) []neutron.Rule {
	var cidrs []neutron.CIDR
	ports := map[neutron.CIDR][]intstr.IntOrString{}
	for _, at := range places {
		var cidr neutron.CIDR // Any other remote is kept whole.
		if prefix, ok := at.rule.Spec().Remote.Prefix(); ok {
			cidr = neutron.CIDR(prefix.String())
		}
		if ports[cidr] == nil {
			cidrs = append(cidrs, cidr)
		}
		if port := intstr.Parse(at.rule.Spec().Ports.String()); !slices.Contains(ports[cidr], port) {
			ports[cidr] = append(ports[cidr], port)
		}
	}

	var parts []neutron.Rule
	shapes := map[string]int{}
	for _, cidr := range cidrs {
		shape := fmt.Sprint(ports[cidr])
		i, known := shapes[shape]
		if !known {
			part := entry
			part.Remote.CIDRs = nil
			if len(entry.Ports) > 0 {
				part.Ports = ports[cidr]
			}
			i, shapes[shape], parts = len(parts), len(parts), append(parts, part)
		}
		if cidr != "" {
			parts[i].Remote.CIDRs = append(parts[i].Remote.CIDRs, cidr)
		}
	}
	return parts
}

// markPeers marks the tiers that kept entries name, since a reference needs its object.
func (p *policy) markPeers() {
	for _, t := range p.tiers {
		for _, e := range t.kept {
			if ref := e.Remote.GroupRef; ref != nil && p.byObject[ref.Name] != nil {
				p.byObject[ref.Name].named = true
			}
		}
	}
}

// entries returns the tier's rules for this step, and whether they are not what is wanted.
func (t *tier) entries() (rules []neutron.NamedRule, differ bool) {
	switch stays := len(t.kept) > 0 || t.named || t.frozen != "" || t.lingers != ""; {
	case t.Wanted != nil:
		return slices.Concat(t.Wanted.Spec.ForProvider.Rules, t.kept), len(t.kept) > 0
	case t.keepsItsRules():
		return t.Found.Spec.ForProvider.Rules, stays
	default:
		return t.kept, stays
	}
}
