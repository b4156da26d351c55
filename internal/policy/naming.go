package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

var catalogueNames = slices.Sorted(maps.Keys(catalogue))

// NameServices puts built-in services in place of their literals, and before the rest.
func NameServices(literals []string) []string {
	var names []string
	rest := slices.Clone(literals)
	for _, name := range catalogueNames {
		parts := catalogue[name]
		if !slices.ContainsFunc(parts, func(part string) bool { return !slices.Contains(rest, part) }) {
			names, rest = append(names, name), slices.DeleteFunc(rest, func(literal string) bool { return slices.Contains(parts, literal) })
		}
	}
	slices.SortFunc(rest, func(a, b string) int {
		protocolA, detailA, _ := strings.Cut(a, "/")
		protocolB, detailB, _ := strings.Cut(b, "/")
		portsA, _ := rule.ParsePorts(detailA) // What is no port is ordered as text.
		portsB, _ := rule.ParsePorts(detailB)
		return cmp.Or(cmp.Compare(protocolA, protocolB), cmp.Compare(portsA.First, portsB.First), cmp.Compare(a, b))
	})
	return append(names, rest...)
}

// NameSpans spells services as a person would write them in a flow.
func NameSpans(spans []traffic.ServiceRange) []string { return NameServices(spellSpans(spans)) }

// sensitive are remote login and databases, which nobody means to open to all.
var sensitive = []string{
	"ssh", "rdp", "vnc", "telnet", "winrm", "smb",
	"postgres", "mysql", "mssql", "oracle", "mongodb", "redis", "memcached", "cassandra", "elasticsearch", "etcd",
}

// Sensitive returns the names of the services for remote login and databases that some spans have.
func Sensitive(spans []traffic.ServiceRange) []string {
	return slices.DeleteFunc(slices.Clone(sensitive), func(name string) bool { return !traffic.Overlap(spans, sensitiveSpans()[name]) })
}

var sensitiveSpans = sync.OnceValue(func() map[string][]traffic.ServiceRange {
	spans := map[string][]traffic.ServiceRange{}
	for _, name := range sensitive {
		spans[name] = LiteralSpans(catalogue[name])[rule.IPv4]
	}
	return spans
})
