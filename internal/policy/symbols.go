package policy

import (
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// Service returns what a name or a literal stands for in the policy, in each family.
func (m *Model) Service(text string) (map[rule.Family][]traffic.ServiceRange, error) {
	services, err := (&reporter{}).lookUpService(m.scope, text)
	if err != nil {
		return nil, QuestionError{"service", err}
	}
	spans := spansOf(services)
	return map[rule.Family][]traffic.ServiceRange{rule.IPv4: spans.v4, rule.IPv6: spans.v6}, nil
}

// Essentials returns those of a tier, be they written or its default.
func (m *Model) Essentials(tier string) []v1alpha1.Essential {
	if t := m.scope.tiers[tier]; t != nil {
		return t.essentials
	}
	return nil
}

// SubnetServers names what a tier reaches on its ports' subnets for some of a service, as in
// "DHCP servers and resolvers". Only a policy that is compiled on subnets has rules for those. It is empty if there are none.
func (m *Model) SubnetServers(tier string, service traffic.ServiceRange) string {
	var names []string
	has := func(e v1alpha1.Essential) bool {
		return slices.Contains(m.Essentials(tier), e) && traffic.Overlap(essentials[e].spans(rule.IPv4), []traffic.ServiceRange{service})
	}
	if has(v1alpha1.EssentialDHCP) && m.families.has(rule.IPv4) {
		names = append(names, "DHCP servers")
	}
	if has(v1alpha1.EssentialDNS) {
		names = append(names, "resolvers")
	}
	return strings.Join(names, " and ")
}

// FlowLabel returns the name of an entry's or a decision's flow, or words for one that is not written.
func FlowLabel(name string) (label string, written bool) {
	if e, ok := strings.CutPrefix(name, essentialPrefix); ok {
		return "essential " + e, false
	}
	if name == OpenEgress {
		return "open egress", false
	}
	return name, true
}
