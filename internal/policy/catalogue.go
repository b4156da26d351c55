package policy

// catalogue holds the built-in services, as literals. A policy's own service of
// the same name takes precedence, so a new one here changes no existing policy.
var catalogue = map[string][]string{
	"bgp":      {"tcp/179"},
	"dns":      {"tcp/53", "udp/53"},
	"http":     {"tcp/80"},
	"https":    {"tcp/443"},
	"mysql":    {"tcp/3306"},
	"ntp":      {"udp/123"},
	"ping":     {"icmp/8", "icmpv6/128"},
	"postgres": {"tcp/5432"},
	"rdp":      {"tcp/3389"},
	"redis":    {"tcp/6379"},
	"smtp":     {"tcp/25"},
	"ssh":      {"tcp/22"},
}
