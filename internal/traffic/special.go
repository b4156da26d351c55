package traffic

import "net/netip"

// The addresses that a policy has built-in names for, and the rest.
var (
	// Metadata are those of the cloud's metadata service.
	Metadata = AddressesOf(netip.MustParsePrefix("169.254.169.254/32"), netip.MustParsePrefix("fe80::a9fe:a9fe/128"))
	// Broadcast is where a host asks for its first DHCP lease.
	Broadcast = AddressesOf(netip.MustParsePrefix("255.255.255.255/32"))
	// Public are those that the Internet routes, and those for documentation, which stand for them.
	Public = parse("0.0.0.0/0", "2000::/3").Subtract(parse(
		"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3"))
	// Assignable are those that a port may have.
	Assignable = everything.Subtract(Metadata).Subtract(Broadcast)
)

func parse(cidrs ...string) Addresses {
	prefixes := make([]netip.Prefix, len(cidrs))
	for i, c := range cidrs {
		prefixes[i] = netip.MustParsePrefix(c)
	}
	return AddressesOf(prefixes...)
}
