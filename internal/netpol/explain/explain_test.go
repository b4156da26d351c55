package explain

import (
	"net/netip"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

func TestDescribe(t *testing.T) {
	names := placesOf(&v1alpha1.PolicySpec{Networks: []v1alpha1.Network{
		{Name: "campus", CIDRs: []v1alpha1.CIDR{"10.0.0.0/16"}}, {Name: "lab", CIDRs: []v1alpha1.CIDR{"10.0.8.0/24"}},
	}}, rule.IPv4)
	for want, sets := range map[string][2]string{
		"campus":                            {"10.0.0.0/16"},
		"10.0.0.0/8":                        {"10.0.0.0/8"},
		"lab, 192.0.2.1":                    {"10.0.8.0/24 192.0.2.1"},
		"campus except lab":                 {"10.0.0.0/16", "10.0.8.0/24"},
		"10.0.0.0/8 except lab":             {"10.0.0.0/8", "10.0.8.0/24"},
		"anywhere except campus, 192.0.2.1": {"0.0.0.0/0", "10.0.0.0/16 192.0.2.1"},
	} {
		if got := names.describe(textfmt.Addresses(strings.Fields(sets[0])).Subtract(textfmt.Addresses(strings.Fields(sets[1])))); got != want {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}

func TestADoubtNeverAllows(t *testing.T) {
	read := func(f rule.Fields) secgroup.Rule {
		f.Ethertype = "IPv4"
		r, err := f.Rule()
		if err != nil {
			t.Fatal(err)
		}
		return secgroup.Rule{ID: "r", Meaning: r}
	}
	cases := map[string]struct {
		group secgroup.Group
		doubt string
	}{
		"Unreadable":            {secgroup.Group{Rules: []secgroup.Rule{{ID: "r"}}}, "cannot be read"},
		"ProtocolZero":          {secgroup.Group{Rules: []secgroup.Rule{read(rule.Fields{Direction: "ingress", Protocol: "0"})}}, "protocol 0"},
		"ProtocolZeroElsewhere": {secgroup.Group{Rules: []secgroup.Rule{read(rule.Fields{Direction: "ingress", Protocol: "0", RemoteIPPrefix: "10.0.0.0/8"})}}, ""},
		"HiddenGroup":           {secgroup.Group{Hidden: true}, "cannot read group"},
		"HiddenMembers":         {secgroup.Group{Rules: []secgroup.Rule{read(rule.Fields{Direction: "ingress", RemoteGroupID: "theirs"})}}, "cannot see in full"},
		"SomeReplies": {secgroup.Group{Stateless: true, Rules: []secgroup.Rule{
			read(rule.Fields{Direction: "ingress"}),
			read(rule.Fields{Direction: "egress", Protocol: "tcp", PortRangeMin: new(49152), PortRangeMax: new(65535)}),
		}}, "Some replies do pass"},
	}
	ssh, err := ParseService(nil, "ssh", nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			from := []Endpoint{{Prefix: netip.MustParsePrefix("192.0.2.1/32")}}
			to := []Endpoint{{&secgroup.Port{ID: "p", Groups: sets.New("g")}, netip.MustParsePrefix("10.0.0.1/32")}}
			cloud := &Cloud{Cloud: secgroup.Cloud{Groups: map[string]*secgroup.Group{"g": &tc.group}}, Incomplete: sets.New(rule.FromGroup("theirs"))}
			a, err := InCloud(cloud, from, to, ssh)
			doubts := strings.Join(a.Doubts, " ")
			if err != nil || a.All(true) || !strings.Contains(doubts, tc.doubt) || (doubts == "") != (tc.doubt == "") {
				t.Errorf("want a denial with the doubt %q, got %+v, %v", tc.doubt, a, err)
			}
		})
	}
}
