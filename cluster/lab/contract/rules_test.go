//nolint:thelper // The functions of the suite are tests, and a failure should name their lines.
package contract

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

const v6 = `"ethertype":"IPv6",`

func ports(from, to string) string {
	return `,"port_range_min":` + from + `,"port_range_max":` + to
}

// post creates an ingress rule from the members of a JSON object.
func (f fixture) post(t *testing.T, g raw.Group, members string) (raw.Rule, error) {
	t.Helper()
	rule := map[string]json.RawMessage{"security_group_id": []byte(`"` + g.ID + `"`), "direction": []byte(`"ingress"`)}
	check(t, json.Unmarshal([]byte("{"+members+"}"), &rule))
	var out struct {
		Rule raw.Rule `json:"security_group_rule"`
	}
	err := f.Neutron(t.Context(), http.MethodPost, "/security-group-rules", raw.Object{"security_group_rule": rule}, &out)
	return out.Rule, err
}

func testRuleRewriting(t *testing.T, f fixture) {
	// No two of these are duplicates, so they share a group.
	cases := map[string]struct{ sent, want, normalized string }{
		"Nothing":          {``, "IPv4 * *-* *", ""},
		"NameIsLowered":    {`"protocol":"TCP"` + ports(`"22"`, `"22"`), "IPv4 tcp 22-22 *", ""},
		"NumberIsKept":     {`"protocol":17` + ports("1", "65534"), "IPv4 17 1-65534 *", ""},
		"ZeroIsNotNull":    {`"protocol":0`, "IPv4 0 *-* *", ""},
		"AllPortsAreNone":  {`"protocol":"tcp"` + ports("1", "65535"), "IPv4 tcp *-* *", ""},
		"AllPortsOnGRE":    {`"protocol":"gre"` + ports("1", "65535"), "IPv4 gre *-* *", ""},
		"SCTPHasPorts":     {`"protocol":"sctp"` + ports("2", "65535"), "IPv4 sctp 2-65535 *", ""},
		"ICMPZeros":        {`"protocol":"icmp"` + ports("0", "0"), "IPv4 icmp 0-0 *", ""},
		"ICMPTypeOnly":     {`"protocol":"icmp"` + ports("0", "null"), "IPv4 icmp 0-* *", ""},
		"ICMPCodeBelow":    {`"protocol":"icmp"` + ports("3", "1"), "IPv4 icmp 3-1 *", ""},
		"ICMPOnIPv6":       {v6 + `"protocol":"icmp"`, "IPv6 ipv6-icmp *-* *", ""},
		"LegacyICMPv6":     {v6 + `"protocol":"icmpv6"` + ports("128", "null"), "IPv6 ipv6-icmp 128-* *", ""},
		"ICMPNumberOnIPv6": {v6 + `"protocol":1` + ports("129", "0"), "IPv6 58 129-0 *", ""},
		"EthertypeCase":    {`"ethertype":"IPV6"`, "IPv6 * *-* *", ""},
		"EmptyPrefix":      {`"protocol":"vrrp","remote_ip_prefix":""`, "IPv4 vrrp *-* *", ""},
		"AnyPrefixIsKept":  {`"protocol":"esp","remote_ip_prefix":"0.0.0.0/0"`, "IPv4 esp *-* 0.0.0.0/0", "0.0.0.0/0"},
		"HostBitsAreKept":  {`"remote_ip_prefix":"192.0.2.9/24"`, "IPv4 * *-* 192.0.2.9/24", "192.0.2.0/24"},
		"BareAddress":      {`"remote_ip_prefix":"192.0.2.7"`, "IPv4 * *-* 192.0.2.7/32", "192.0.2.7/32"},
		"Netmask":          {`"remote_ip_prefix":"172.16.0.0/255.240.0.0"`, "IPv4 * *-* 172.16.0.0/12", "172.16.0.0/12"},
		"IPv6Spelling":     {v6 + `"remote_ip_prefix":"2001:0DB8:0::5/48"`, "IPv6 * *-* 2001:db8::5/48", "2001:db8::/48"},
		"IPv4Mapped":       {v6 + `"remote_ip_prefix":"::ffff:c000:201"`, "IPv6 * *-* ::ffff:192.0.2.1/128", "::ffff:192.0.2.1/128"},
		"IPv4Compatible":   {v6 + `"remote_ip_prefix":"::c000:201"`, "IPv6 * *-* ::192.0.2.1/128", "::192.0.2.1/128"},
	}
	g, stored := f.group(t, "web"), slices.Clone(defaultEgress)
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := must(f.post(t, g, tc.sent))(t)
			stored = append(stored, got.String())
			same(t, "rule", "ingress "+tc.want, got.String())
			same(t, "description", new(""), got.Description)
			var normalized *string
			if tc.normalized != "" {
				normalized = &tc.normalized
			}
			same(t, "normalized_cidr", normalized, got.NormalizedCIDR)
		})
	}
	slices.Sort(stored)
	same(t, "read back", stored, spell(f.reread(t, g).Rules))

	g = f.group(t, "db")
	same(t, "a short address", byRelease(f, 0, 400), raw.Status(errOf(f.post(t, g, `"remote_ip_prefix":"192.168/16"`))))
	same(t, "the protocol any", byRelease(f, 400, 0), raw.Status(errOf(f.post(t, g, `"protocol":"any"`))))
	same(t, "the one that was taken", append(slices.Clone(defaultEgress), byRelease(f, "ingress IPv4 * *-* 192.168.0.0/16", "ingress IPv4 * *-* *")), spell(f.reread(t, g).Rules))
}

func testRuleRefusals(t *testing.T, f fixture) {
	invalid := func(kind, says string) refusal { return refusal{400, "SecurityGroup" + kind, says} }
	g := f.group(t, "web")
	cases := map[string]struct {
		sent string
		want refusal
	}{
		"Protocol256":       {`"protocol":256`, invalid("RuleInvalidProtocol", "protocol 256 not supported")},
		"PaddedProtocol":    {`"protocol":"017"`, serverError},
		"IPv6Protocol":      {`"protocol":"ipv6-frag"`, invalid("EthertypeConflictWithProtocol", "Invalid ethertype IPv4 for protocol ipv6-frag.")},
		"PortZero":          {`"protocol":"udp"` + ports("0", "53"), invalid("InvalidPortValue", "Invalid value for port 0")},
		"PortTooHigh":       {`"protocol":"udp"` + ports("53", "65536"), invalid("InvalidPortValue", "Invalid value for port 65536")},
		"HalfARange":        {`"protocol":"udp"` + ports("53", "null"), invalid("InvalidPortRange", "port_range_min must be <= port_range_max")},
		"ReversedRange":     {`"protocol":"udp"` + ports("54", "53"), invalid("InvalidPortRange", "")},
		"PortsOnESP":        {`"protocol":"esp"` + ports("53", "53"), invalid("InvalidProtocolForPort", "Ports cannot be specified for protocol 50.")},
		"PortsAlone":        {`"protocol":null` + ports("53", "53"), invalid("ProtocolRequiredWithPorts", "Must also specify protocol")},
		"CodeWithoutType":   {`"protocol":"icmp"` + ports("null", "0"), invalid("MissingIcmpType", "ICMP code (port-range-max) 0 is provided")},
		"TypeTooHigh":       {`"protocol":"icmp"` + ports("300", "null"), invalid("InvalidIcmpValue", "ICMP type (port_range_min) 300")},
		"CodeTooHigh":       {`"protocol":"icmp"` + ports("3", "300"), invalid("InvalidIcmpValue", "ICMP code (port_range_max) 300")},
		"NegativeType":      {`"protocol":"icmp"` + ports("-1", "null"), invalid("InvalidPortValue", "port -1")},
		"BadPrefix":         {`"remote_ip_prefix":"192.0.2.0/40"`, refusal{400, "InvalidCIDR", "Invalid CIDR 192.0.2.0/40 given as IP prefix."}},
		"FamilyNotInferred": {`"remote_ip_prefix":"fd00::/8"`, invalid("RuleParameterConflict", "Conflicting value ethertype IPv4 for CIDR fd00::/8")},
		"IPv4PrefixOnIPv6":  {v6 + `"protocol":"icmp","remote_ip_prefix":"0.0.0.0/0"`, invalid("RuleParameterConflict", "")},
		"NullEthertype":     {`"ethertype":null`, invalid("RuleInvalidEtherType", "ethertype 'None' not supported")},
		"DirectionCase":     {`"direction":"Egress"`, refusal{400, "HTTPBadRequest", "Invalid input for direction"}},
		"TwoRemotes":        {`"remote_ip_prefix":"0.0.0.0/0","remote_group_id":"` + g.ID + `"`, invalid("MultipleRemoteEntites", "Only one of")},
		"MissingGroup":      {`"security_group_id":"` + missingID + `"`, noGroup(missingID)},
		"MissingRemote":     {`"remote_group_id":"` + missingID + `"`, noGroup(missingID)},
		"MissingAddresses":  {`"remote_address_group_id":"` + missingID + `"`, refusal{404, "AddressGroupNotFound", missingID}},
		"EmptyRemoteID":     {`"remote_group_id":""`, serverError},
		"NullDescription":   {`"description":null`, badRequest},
		"LongDescription":   {`"description":"` + strings.Repeat("d", 256) + `"`, badRequest},
		"FourByteText":      {`"description":"\ud83d\ude80"`, serverError},
		"ID":                {`"id":"` + missingID + `"`, refusal{400, "HTTPBadRequest", "Attribute 'id' not allowed in POST"}},
		"Name":              {`"name":"ssh"`, refusal{400, "HTTPBadRequest", "Unrecognized attribute(s) 'name'"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { refused(t, tc.sent, tc.want, errOf(f.post(t, g, tc.sent))) })
	}
	same(t, "rules", defaultEgress, spell(f.reread(t, g).Rules))
}

func exists(r raw.Rule) refusal {
	return refusal{409, "SecurityGroupRuleExists", "Security group rule already exists. Rule id is " + r.ID + "."}
}

func testDuplicates(t *testing.T, f fixture) {
	// No case collides with another, so they share a group.
	cases := map[string]struct {
		first, second string
		duplicate     bool
	}{
		"Description":     {`"protocol":"ah","description":"a"`, `"protocol":"ah","description":"b"`, true},
		"NameAndNumber":   {`"protocol":"vrrp"`, `"protocol":112`, true},
		"IPv6ICMP":        {v6 + `"protocol":1`, v6 + `"protocol":"icmpv6"`, true},
		"AllPorts":        {`"protocol":"udp"`, `"protocol":"udp"` + ports("1", "65535"), true},
		"AnyPrefix":       {v6 + `"protocol":"gre"`, v6 + `"protocol":"gre","remote_ip_prefix":"::/0"`, true},
		"BareAddress":     {`"remote_ip_prefix":"192.0.2.1"`, `"remote_ip_prefix":"192.0.2.1/32"`, true},
		"HostBits":        {`"remote_ip_prefix":"192.0.2.0/24"`, `"remote_ip_prefix":"192.0.2.1/24"`, false},
		"HostBitsOfAny":   {`"protocol":"esp"`, `"protocol":"esp","remote_ip_prefix":"192.0.2.1/0"`, false},
		"ZeroAndNone":     {``, `"protocol":0`, false},
		"ZeroAndHopopt":   {v6 + `"protocol":"ip"`, v6 + `"protocol":"hopopt"`, false},
		"CodeZeroAndNone": {`"protocol":"icmp"` + ports("8", "null"), `"protocol":"icmp"` + ports("8", "0"), false},
		"Contained":       {`"protocol":"tcp"` + ports("80", "90"), `"protocol":"tcp"` + ports("85", "85"), false},
	}
	g := f.group(t, "web")
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			first := must(f.post(t, g, tc.first))(t)
			_, err := f.post(t, g, tc.second)
			if tc.duplicate {
				refused(t, "second", exists(first), err)
				return
			}
			check(t, err)
		})
	}
}

func testBulk(t *testing.T, f fixture) {
	ctx, g, other := t.Context(), f.group(t, "web"), f.group(t, "db")
	made := must(f.CreateRules(ctx, tcp(g, 443), tcp(g, 22), tcp(g, 80)))(t)
	same(t, "order", []int{443, 22, 80}, []int{*made[0].PortMin, *made[1].PortMin, *made[2].PortMin})
	before := f.reread(t, g)

	good, noRemote, unstorable := tcp(g, 8080), tcp(g, 1), tcp(g, 2)
	noRemote.RemoteGroupID, unstorable.Description = new(missingID), new("\U0001F680")
	cases := map[string]struct {
		sent []raw.Rule
		want refusal
	}{
		"OneInvalid":    {[]raw.Rule{good, tcp(g, 0)}, refusal{status: 400, kind: "SecurityGroupInvalidPortValue"}},
		"MissingRemote": {[]raw.Rule{good, noRemote}, noGroup(missingID)},
		"OneUnstorable": {[]raw.Rule{good, unstorable}, serverError},
		"OneExists":     {[]raw.Rule{good, tcp(g, 22)}, exists(made[1])},
		"Repeated":      {[]raw.Rule{good, good}, refusal{status: 409, kind: "DuplicateSecurityGroupRuleInPost"}},
		"TwoGroups":     {[]raw.Rule{good, tcp(other, 22)}, refusal{status: 400, kind: "SecurityGroupNotSingleGroupRules"}},
		"Empty":         {nil, badRequest},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { refused(t, "bulk", tc.want, errOf(f.CreateRules(ctx, tc.sent...))) })
	}
	same(t, "a refused bulk creates nothing", spell(before.Rules), spell(f.reread(t, g).Rules))
}

func testRuleLifecycle(t *testing.T, f fixture) {
	ctx, g := t.Context(), f.group(t, "web")
	sent := tcp(g, 22)
	sent.RemoteGroupID, sent.Description = &g.ID, new("SSH")
	made := must(f.CreateRule(ctx, sent))(t)
	want := sent
	want.ID, want.ProjectID, want.Ethertype = made.ID, f.ProjectID, "IPv4"
	same(t, "created", want, made)
	same(t, "read", want, must(f.GetRule(ctx, made.ID))(t))

	// A client must be able to tell null from a missing field.
	path := "/security-group-rules/" + made.ID
	var whole map[string]raw.Object
	check(t, f.Neutron(ctx, http.MethodGet, path, nil, &whole))
	same(t, "fields", strings.Fields(byRelease(f, "", "belongs_to_default_sg ")+`created_at description direction ethertype id normalized_cidr port_range_max port_range_min
		project_id protocol remote_address_group_id remote_group_id remote_ip_prefix revision_number security_group_id tenant_id updated_at`),
		slices.Sorted(maps.Keys(whole["security_group_rule"])))

	byProtocol := func(p string) []raw.Rule {
		return must(f.ListRules(ctx, url.Values{"security_group_id": {g.ID}, "protocol": {p}}))(t)
	}
	same(t, "listed by its spelling", []raw.Rule{want}, byProtocol("tcp"))
	same(t, "listed by another", nil, byProtocol("6"))
	same(t, "rules of a missing group", nil, must(f.ListRules(ctx, url.Values{"security_group_id": {missingID}}))(t))

	put := func(change raw.Object) error {
		return f.Neutron(ctx, http.MethodPut, path, raw.Object{"security_group_rule": change}, nil)
	}
	refused(t, "new description", serverError, put(raw.Object{"description": "x"}))
	refused(t, "new protocol", badRequest, put(raw.Object{"protocol": "udp"}))

	check(t, f.DeleteRule(ctx, made.ID))
	refused(t, "delete twice", refusal{404, "SecurityGroupRuleNotFound", made.ID}, f.DeleteRule(ctx, made.ID))
	if must(f.CreateRule(ctx, sent))(t).ID == made.ID {
		t.Error("a rule made again has its old id")
	}
}
