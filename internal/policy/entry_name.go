package policy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// baseName is made of the flows, the way or the peer, the protocol and the family:
//
//	public.in.tcp.v6
//	web-app.to-app.tcp.v4
//	http_https.reply.out.tcp.v4
//	probes.out.icmp-8-0.v4
//	open-egress.v4
func (e Entry) baseName() string {
	family := cmp.Or(strings.TrimPrefix(string(e.Family), "IP"), "dual")
	flows := strings.Join(e.Flows, "_")
	if flows == OpenEgress {
		if flows = "open-egress"; !e.Reply {
			return flows + "." + family
		}
	}
	if e.Reply {
		flows += ".reply"
	}
	way, named := "in", "from-"
	if e.Direction == rule.Egress {
		way, named = "out", "to-"
	}
	if e.Peer.Name != "" {
		way = named + e.Peer.Name
	}
	protocol := e.Protocol.String()
	if e.ICMP != (rule.ICMP{}) {
		protocol += "-" + strings.ReplaceAll(e.ICMP.String(), ":", "-")
	}
	return flows + "." + way + "." + protocol + "." + family
}

// entryName numbers the entries of one base name after the first, and shortens a
// long name with a hash.
func entryName(base string, part int) string {
	if part > 1 {
		base += "." + strconv.Itoa(part)
	}
	if len(base) <= neutron.MaxNameLength {
		return base
	}
	sum := sha256.Sum256([]byte(base))
	suffix := fmt.Sprintf("_%x", sum[:6])
	return base[:neutron.MaxNameLength-len(suffix)] + suffix
}
