package ruleplan

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

func TestRulesThatShareAnACL(t *testing.T) {
	stored := func(id string, f rule.Fields) Found {
		f.Direction = "ingress"
		r, err := f.Rule()
		if err != nil {
			t.Fatal(err)
		}
		return Found{ID: id, Rule: r, Prefixed: f.RemoteIPPrefix != ""}
	}
	var (
		office   = stored("office", rule.Fields{Protocol: "tcp", RemoteAddressGroupID: "office"})
		branch   = stored("branch", rule.Fields{Protocol: "tcp", RemoteAddressGroupID: "branch"})
		bare     = stored("bare", rule.Fields{Protocol: "tcp"})
		spelt    = stored("spelt", rule.Fields{Protocol: "tcp", RemoteIPPrefix: "0.0.0.0/0"})
		onePort  = stored("one", rule.Fields{Protocol: "dccp", PortRangeMin: new(80), PortRangeMax: new(80), RemoteIPPrefix: "10.0.0.0/8"})
		allPorts = stored("all", rule.Fields{Protocol: "dccp", RemoteIPPrefix: "10.0.0.0/8"})
	)
	wanting := func(f Found) Owner { return Owner{Entries: []Entry{{Rules: []rule.Rule{f.Rule}}}} }
	enforcing := wanting(bare)
	enforcing.AddressGroupsEnforced = true

	cases := map[string]struct {
		state State
		want  []string
	}{
		"WithAWantedRule":    {State{Found: []Found{office, bare}, Actor: wanting(bare)}, nil},
		"UnderRevokeFirst":   {State{Found: []Found{office, bare}, Actor: wanting(bare), RevokeFirst: true}, nil},
		"WithAnothersRule":   {State{Found: []Found{office, bare}, Others: []Owner{wanting(bare)}}, nil},
		"BothGoTogether":     {State{Found: []Found{office, bare}}, []string{"office", "bare"}},
		"PrefixIsAnotherACL": {State{Found: []Found{office, spelt}, Actor: wanting(spelt)}, []string{"office"}},
		"EnforcedIsAnother":  {State{Found: []Found{office, bare}, Actor: enforcing}, []string{"office"}},
		"OnlyAWiderOneKeeps": {State{Found: []Found{office, branch}, Others: []Owner{wanting(branch)}}, []string{"office"}},
		"IgnoredPorts":       {State{Found: []Found{onePort, allPorts}, Actor: wanting(allPorts)}, nil},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			tc.state.Prune = true
			p := Make(tc.state)
			var got []string
			for _, f := range slices.Concat(p.Before, p.After) {
				got = append(got, f.ID)
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("want to revoke %q, got %q", tc.want, got)
			}
		})
	}
}

func TestPortsThatBackendsIgnoreAreRefused(t *testing.T) {
	for spec, refused := range map[string]bool{
		`protocol: dccp, ports: [80]`:             true,
		`protocol: 136, ports: ["2-65535"]`:       true,
		`protocol: udplite, ports: ["1-65535"]`:   false,
		`protocol: sctp, ports: [80, "100-2000"]`: false,
	} {
		s := Source{Marker: "a"}
		if err := yaml.UnmarshalStrict([]byte("{direction: ingress, remote: {cidrs: [10.0.0.0/8]}, "+spec+"}"), &s.Rule); err != nil {
			t.Fatal(err)
		}
		entries, err := Expand([]Source{s}, Peers{})
		if err != nil {
			t.Fatal(err)
		}
		added := Make(State{Actor: Owner{Entries: entries}}).Add
		if strings.HasPrefix(entries[0].Refusal, "ports: ") != refused || (len(added) == 0) != refused {
			t.Errorf("%s: want refused to be %t, got the refusal %q and %d rules to add", spec, refused, entries[0].Refusal, len(added))
		}
	}
}
