package ruleplan

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAddresses(t *testing.T) {
	cases := map[string]struct {
		reason, wanted, found string
		want                  AddressPlan
	}{
		"Spelling": {"Addresses are compared by value.", "::a00:1/128 10.0.0.0/8", "10.0.0.0/8 ::10.0.0.1/128", AddressPlan{}},
		"Repeats":  {"Neutron refuses an address twice.", "10.0.0.0/8 10.0.0.0/8", "", AddressPlan{Add: []string{"10.0.0.0/8"}}},
		"Overlap": {
			"Only what overlaps a missing address waits.", "10.0.0.0/16", "10.0.0.0/8 ::/0 10.0.1.0/24 192.0.2.0/24",
			AddressPlan{Add: []string{"10.0.0.0/16"}, Remove: []string{"192.0.2.0/24", "::/0"}, Held: []string{"10.0.0.0/8", "10.0.1.0/24"}},
		},
		"Added":           {"It waits no longer once that is there.", "10.0.0.0/16", "10.0.0.0/8 10.0.0.0/16", AddressPlan{Remove: []string{"10.0.0.0/8"}}},
		"Unreadable":      {"It may overlap anything.", "10.0.0.0/16", "10/8", AddressPlan{Add: []string{"10.0.0.0/16"}, Held: []string{"10/8"}}},
		"UnreadableAlone": {"It is removed as it is spelt.", "", "10/8", AddressPlan{Remove: []string{"10/8"}}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var wanted []netip.Prefix
			for text := range strings.FieldsSeq(tc.wanted) {
				wanted = append(wanted, netip.MustParsePrefix(text))
			}
			if diff := cmp.Diff(tc.want, Addresses(wanted, strings.Fields(tc.found))); diff != "" {
				t.Errorf("%s -want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
