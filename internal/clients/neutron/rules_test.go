package neutron

import (
	"encoding/json"
	"testing"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

func TestAnOddRuleIsReadExactlyOrNotAtAll(t *testing.T) {
	read := func(fields string) rule.Rule {
		t.Helper()
		var r Rule
		if err := json.Unmarshal([]byte(`{"id": "`+someID+`", "direction": "ingress", "ethertype": "IPv4", `+fields+`}`), &r); err != nil || r.ID != someID {
			t.Fatalf("%s: want the rule's id kept, got %q and error %v", fields, r.ID, err)
		}
		return r.Meaning()
	}

	ssh := read(`"protocol": "tcp", "port_range_min": 22, "port_range_max": 22`)
	if got := read(`"protocol": 6, "port_range_min": "22", "port_range_max": "22"`); got != ssh || ssh == (rule.Rule{}) {
		t.Errorf("want quotes to mean nothing, got %v and %v", ssh, got)
	}
	if zero := read(`"protocol": "icmp", "port_range_min": 0`); zero == read(`"protocol": "icmp", "port_range_min": null`) {
		t.Errorf("want ICMP type 0 told from any type, got %v for both", zero)
	}
	for _, odd := range []string{`"port_range_min": 22.5, "port_range_max": 23`, `"port_range_min": [22]`, `"remote_ip_prefix": 7`} {
		if got := read(`"protocol": "tcp", ` + odd); got != (rule.Rule{}) {
			t.Errorf("%s: want no meaning, got %v", odd, got)
		}
	}
}
