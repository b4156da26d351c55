package policy

import (
	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// LiteralSpans returns, merged, what literals such as tcp/22 stand for in each
// family. It skips any that Compile would refuse.
func LiteralSpans(literals []string) map[rule.Family][]traffic.Span {
	var services []service
	for _, text := range literals {
		parsed, _ := parseLiteral(text)
		services = append(services, parsed...)
	}
	spans := spansOf(services)
	return map[rule.Family][]traffic.Span{rule.IPv4: spans.v4, rule.IPv6: spans.v6}
}
