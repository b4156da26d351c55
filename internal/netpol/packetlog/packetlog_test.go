package packetlog

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/provider-neutron/provider-neutron/internal/policy/policytest"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

func TestMain(m *testing.M) {
	policytest.Seed()
	os.Exit(m.Run())
}

// project has two ports that let everything pass, at 10.0.0.1 and .2 and at 2001:db8::1 and ::2.
func project() *secgroup.Cloud {
	c := &secgroup.Cloud{}
	for i := 1; i <= 2; i++ {
		c.Ports = append(c.Ports, secgroup.Port{ID: fmt.Sprint("port-", i), MAC: fmt.Sprint("fa:16:3e:00:00:0", i), Unsecured: true, FixedIPs: []secgroup.FixedIP{
			{Address: netip.MustParseAddr(fmt.Sprint("10.0.0.", i))}, {Address: netip.MustParseAddr(fmt.Sprint("2001:db8::", i))},
		}})
	}
	return c
}

// A sent is a packet, to be written in either format.
type sent struct {
	protocol string
	from, to netip.AddrPort
	flags    string
	icmp     int
	dropped  bool
	// leaving is set if the sender's port logs it.
	leaving bool
}

func send(protocol, from, to, flags string) sent {
	return sent{protocol: protocol, from: netip.MustParseAddrPort(from), to: netip.MustParseAddrPort(to), flags: flags}
}

func (s sent) reply(flags string) sent {
	s.from, s.to, s.flags, s.leaving = s.to, s.from, flags, !s.leaving
	return s
}

func last(a netip.AddrPort) byte { return a.Addr().As16()[15] }

func (s sent) ovn() string {
	verdict, way := map[bool]string{false: "allow", true: "drop"}[s.dropped], map[bool]string{false: "to", true: "from"}[s.leaving]
	protocol, prefix := s.protocol, "nw"
	if s.from.Addr().Is6() {
		protocol, prefix = protocol+"6", "ipv6"
	}
	rest := fmt.Sprintf("tp_src=%d,tp_dst=%d", s.from.Port(), s.to.Port())
	switch s.protocol {
	case "tcp":
		rest += ",tcp_flags=" + s.flags
	case "icmp":
		rest = fmt.Sprintf("icmp_type=%d,icmp_code=0", s.icmp)
	}
	return fmt.Sprintf(`2030-01-02T03:04:05.678Z|00014|acl_log(ovn_pinctrl0)|INFO|name="neutron-00000000-0000-4000-8000-000000000000", verdict=%s, severity=info, direction=%s-lport: `+
		"%s,vlan_tci=0x0000,dl_src=fa:16:3e:00:00:%02x,dl_dst=fa:16:3e:00:00:%02x,%s_src=%s,%[6]s_dst=%[8]s,nw_tos=0,nw_ecn=0,nw_ttl=64,nw_frag=no,%s\n",
		verdict, way, protocol, last(s.from), last(s.to), prefix, s.from.Addr(), s.to.Addr(), rest)
}

func (s sent) ovs() string {
	number, at := map[string]int{"tcp": 6, "udp": 17, "icmp": 1}[s.protocol], s.to
	if s.leaving {
		at = s.from
	}
	ip := fmt.Sprintf("ipv4(csum=1,dst='%s',flags=2,header_length=5,identification=7,offset=0,option=None,proto=%d,src='%s',tos=0,total_length=60,ttl=64,version=4)", s.to.Addr(), number, s.from.Addr())
	if s.from.Addr().Is6() {
		ip = fmt.Sprintf("ipv6(dst='%s',ext_hdrs=[],flow_label=0,hop_limit=64,nxt=%d,payload_length=40,src='%s',traffic_class=0,version=6)", s.to.Addr(), number, s.from.Addr())
	}
	header := map[string]string{
		"tcp":  fmt.Sprintf("tcp(ack=0,bits=2,csum=1,dst_port=%d,offset=10,option=[TCPOptionMaximumSegmentSize(kind=2,length=4,max_seg_size=1460)],seq=1,src_port=%d,urgent=0,window_size=9)", s.to.Port(), s.from.Port()),
		"udp":  fmt.Sprintf("udp(csum=1,dst_port=%d,src_port=%d,total_length=9), b'verdict=drop, severity=info: dst_port=1,'", s.to.Port(), s.from.Port()),
		"icmp": fmt.Sprintf("icmp(code=0,csum=1,data=echo(data=b'type=3,',id=1,seq=1),type=%d)", s.icmp),
	}[s.protocol]
	return fmt.Sprintf("Jan  2 03:04:05 node agent: action=%s project_id=p log_resource_ids=['l'] vm_port=port-%d pkt=ethernet(dst='fa:16:3e:00:00:02',ethertype=2048,src='fa:16:3e:00:00:01'), %s, %s\n",
		map[bool]string{false: "ACCEPT", true: "DROP"}[s.dropped], last(at), ip, header)
}

func ovn(packets ...sent) string {
	var b strings.Builder
	for _, s := range packets {
		b.WriteString(s.ovn())
	}
	return b.String()
}

func spell(t Traffic) (all []string) {
	for _, c := range t.Accepted {
		all = append(all, fmt.Sprintf("%s %s %s x%d", c.From, c.To, c.Service, c.Count))
	}
	return all
}

func TestConnections(t *testing.T) {
	high, low := send("tcp", "10.0.0.1:1025", "10.0.0.2:60000", "syn"), send("tcp", "10.0.0.1:40000", "10.0.0.2:5432", "syn")
	wireguard, dns := send("udp", "10.0.0.1:123", "10.0.0.2:60000", ""), send("udp", "10.0.0.1:40000", "10.0.0.2:53", "")
	ping := send("icmp", "10.0.0.1:0", "10.0.0.2:0", "")
	with := func(s sent, change func(*sent)) sent { change(&s); return s }
	pong := ping.reply("")
	ping.icmp = 8
	const toHigh, toLow = "10.0.0.1 10.0.0.2 tcp/60000 x1", "10.0.0.1 10.0.0.2 tcp/5432 x1"
	for name, tc := range map[string]struct{ log, want string }{
		"ServerWithTheHigherPort": {ovn(high, high.reply("syn|ack"), with(high, func(s *sent) { s.flags = "psh|ack" })), toHigh},
		"RequestNotSampled":       {ovn(high.reply("syn|ack"), high.reply("fin|ack")), toHigh},
		"BegunBeforeTheLog":       {ovn(low.reply("psh|ack"), low.reply("").reply("ack")), toLow},
		"KnownAsAServer":          {ovn(with(high, func(s *sent) { s.from = netip.MustParseAddrPort("10.0.0.1:80") }).reply("ack"), high), "10.0.0.1 10.0.0.2 tcp/60000 x2"},
		"UDPToAHighPort":          {ovn(wireguard, wireguard.reply("")), "10.0.0.1 10.0.0.2 udp/60000 x1"},
		"OnlyAReplyOfUDP":         {ovn(dns.reply("")), "10.0.0.1 10.0.0.2 udp/53 x1"},
		"Ping":                    {ovn(pong, ping, with(pong, func(s *sent) { s.icmp = 3 })), "10.0.0.1 10.0.0.2 icmp/8:0 x1"},
		"LetOutAndNotIn":          {ovn(with(low, func(s *sent) { s.leaving = true }), with(low, func(s *sent) { s.dropped = true })), ""},
		"StrayPacketDropped":      {ovn(low, with(low, func(s *sent) { s.dropped, s.flags = true, "rst" })), toLow},
		"NothingListens":          {ovn(low, low.reply("rst|ack")), ""},
		"AnotherProject":          {ovn(low) + strings.ReplaceAll(ovn(high), "fa:16:3e:00", "fa:16:3e:99"), toLow},
		"PortsNotNamed":           {strings.ReplaceAll(ovn(high), "fa:16:3e:00", "fa:16:3e:99"), toHigh},
		"AnswerToDHCP":            {ovn(send("udp", "10.0.0.1:67", "10.0.0.2:68", "")), ""},
		"OpenVSwitch":             {high.ovs() + ping.ovs() + with(low, func(s *sent) { s.dropped = true }).ovs(), "10.0.0.1 10.0.0.2 icmp/8:0 x1, " + toHigh},
		"AsItsManualHasIt":        {strings.Replace(high.ovs(), "pkt=", "", 1), toHigh},
		"QuotedWithCRLF":          {`{"message": "` + strings.TrimSpace(dns.ovn()) + "\"}\r\n" + strings.TrimSpace(low.ovn()) + "\r\n", toLow + ", 10.0.0.1 10.0.0.2 udp/53 x1"},
		"AfterAVeryLongLine":      {strings.Repeat("x", 3*longestLine) + "\n" + ovn(low), toLow},
	} {
		t.Run(name, func(t *testing.T) {
			l := New(project())
			err := l.Read(strings.NewReader(tc.log))
			if got := strings.Join(spell(l.Traffic()), ", "); err != nil || got != tc.want || l.Unreadable > 0 {
				t.Errorf("want %q, got %q, %+v and %v", tc.want, got, l.Summary, err)
			}
		})
	}
}

func zipped(text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text)) // A buffer takes it all.
	_ = w.Close()
	return b.Bytes()
}

func TestWhatIsRefused(t *testing.T) {
	one, other := send("tcp", "10.0.0.1:40000", "10.0.0.2:22", "syn").ovn(), send("tcp", "10.0.0.1:40001", "10.0.0.2:22", "syn").ovn()
	for text, want := range map[string]error{
		"": ErrNoRecord, "hello\n": ErrNoRecord, one[:200]: ErrNoRecord, string(zipped(one)[:50]): io.ErrUnexpectedEOF, one + one + other: ErrTooMany, one + one: nil,
	} {
		l := New(project())
		l.limit = 1
		if err := l.Read(strings.NewReader(text)); !errors.Is(err, want) {
			t.Errorf("%q: want %v, got %v", text, want, err)
		}
	}
}

func TestRandomLogsFoldIntoTheirConnections(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		counts, unreadable := map[string]int{}, 0
		for i := range policytest.Pick(t, 1, 5, 20) {
			ends := policytest.Pick(t, [2]string{"10.0.0.1", "10.0.0.2"}, [2]string{"10.0.0.2", "10.0.0.1"}, [2]string{"[2001:db8::1]", "[2001:db8::2]"}, [2]string{"192.0.2.77", "10.0.0.1"})
			protocol, server := policytest.Pick(t, "tcp", "udp"), policytest.Pick(t, 22, 5000, 50000, 65535)
			s := send(protocol, fmt.Sprint(ends[0], ":", policytest.Pick(t, 1025, 40000)+i), fmt.Sprint(ends[1], ":", server), "syn")
			counts[fmt.Sprintf("%s %s %s/%d", s.from.Addr(), s.to.Addr(), protocol, server)]++
			switch policytest.Pick(t, "ovn", "sampled", "ovs") {
			case "ovs":
				lines = append(lines, s.ovs())
			case "sampled":
				if protocol == "tcp" {
					lines = append(lines, s.reply("ack").ovn(), s.reply("syn|ack").ovn())
					break
				}
				fallthrough
			default:
				lines = append(lines, s.ovn(), s.reply("syn|ack").ovn(), s.reply("").reply("ack").ovn())
			}
			if policytest.Pick(t, false, true) {
				lines, unreadable = append(lines, "2030-01-02T03:04:05Z|00015|binding|INFO|Claiming lport\n", s.ovn()[:200]+"\n"), unreadable+1
			}
		}
		text, l := []byte(strings.Join(lines, "")), New(project())
		if policytest.Pick(t, false, true) {
			text = zipped(string(text))
		}
		var want []string
		for c, n := range counts {
			want = append(want, fmt.Sprintf("%s x%d", c, n))
		}
		err := l.Read(bytes.NewReader(text))
		if got := spell(l.Traffic()); err != nil || !sets.New(got...).Equal(sets.New(want...)) || l.Unreadable != unreadable || l.Lines != len(lines) {
			t.Fatalf("want %q and %d unreadable, got %q, %+v and %v", want, unreadable, got, l.Summary, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, s := range []sent{send("tcp", "10.0.0.1:1", "10.0.0.2:2", "syn"), send("udp", "[2001:db8::1]:1", "[2001:db8::2]:2", ""), send("icmp", "10.0.0.1:0", "10.0.0.2:0", "")} {
		f.Add([]byte(s.ovn() + s.reply("ack").ovn()))
		f.Add([]byte(s.ovs()))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		l := New(project())
		_ = l.Read(bytes.NewReader(text)) // Any text may be refused.
		for _, c := range l.Traffic().Accepted {
			if _, ok := c.Service.Service(); !ok || c.From.Is4() != c.To.Is4() || c.FromPort == c.ToPort || c.Count > l.Records {
				t.Errorf("%+v is no connection", c)
			}
		}
	})
}

// A connection has ten lines in OVN's format, and one in the other.
func BenchmarkRead(b *testing.B) {
	for _, format := range []string{"OVN", "OVS"} {
		for _, lines := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(format, lines), func(b *testing.B) {
				var text bytes.Buffer
				for i, n := 0, 0; n < lines; i++ {
					s := send("tcp", fmt.Sprintf("198.51.%d.%d:%d", i/100%250, 100+i%100, 32768+i/25000), "10.0.0.2:443", "syn")
					if n++; format == "OVS" {
						text.WriteString(s.ovs())
						continue
					}
					text.WriteString(s.ovn() + strings.Repeat(s.reply("psh|ack").ovn(), 9))
					n += 9
				}
				b.ReportAllocs()
				for b.Loop() {
					l := New(project())
					if err := l.Read(bytes.NewReader(text.Bytes())); err != nil || len(l.Traffic().Accepted) == 0 {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(lines*b.N)/b.Elapsed().Seconds(), "lines/s")
			})
		}
	}
}
