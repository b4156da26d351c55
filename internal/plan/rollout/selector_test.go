package rollout

import (
	"testing"

	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

func target(t *testing.T, text string) neutron.AttachmentTarget {
	t.Helper()
	var tier struct {
		AttachTo neutron.PortSelector `json:"attachTo"`
	}
	if err := yaml.UnmarshalStrict([]byte(attachTo(text)), &tier); err != nil {
		t.Fatal(err)
	}
	return neutron.AttachmentTarget{PortSelector: tier.AttachTo}
}

func TestWithoutKeepsEveryLostPortAndAddsNone(t *testing.T) {
	selectors := []string{"odd", "odd,t1", "0,1", "1,2", "@low", "@high", "@low,high", "odd@low", "odd@low,high", "1,2@high", "1,2,3@low,high"}
	for _, a := range selectors {
		for _, b := range selectors {
			from, less := target(t, a), target(t, b)
			rest := without(from.PortSelector, less)
			for host := range hosts {
				had, has := selects(from.PortSelector, host), selects(rest, host)
				if has && !had || had && !selects(less.PortSelector, host) && !has {
					t.Errorf("%s without %s is %+v, which is wrong for host %d", a, b, rest, host)
				}
			}
		}
	}
}

func TestExceeds(t *testing.T) {
	for _, tc := range []struct {
		target string
		others []string
		want   bool
	}{
		{"odd@low", []string{"odd"}, false},
		{"odd@low", []string{"@low"}, false},
		{"odd@low,high", []string{"odd@low", "@high"}, false},
		{"@low,high", []string{"@low", "@high"}, false},
		{"odd", []string{"odd@low"}, true},
		{"odd", []string{"@low"}, true},
		{"@low", []string{"odd@low"}, true},
	} {
		var others []neutron.AttachmentTarget
		for _, other := range tc.others {
			others = append(others, target(t, other))
		}
		if got := exceeds(target(t, tc.target), others...); got != tc.want {
			t.Errorf("%s exceeds %s: %t, want %t", tc.target, tc.others, got, tc.want)
		}
	}
}
