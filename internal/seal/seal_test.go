package seal_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/seal"
)

const (
	sql  = "{name: sql, direction: ingress, protocol: tcp, ports: [5432], remote: {groupRef: {name: web}}}"
	ping = "{name: ping, direction: ingress, protocol: icmp, icmp: {type: 8}, remote: {self: true}}"
	ssh  = "{name: ssh, direction: ingress, protocol: tcp, ports: [22], remote: {cidrs: [0.0.0.0/0]}}"

	group      = "name: db, stateful: true, rules: [" + ping + ", " + sql + "]"
	attachment = "mode: Exclusive, policy: {tiers: [{name: db, groupRef: {name: db}}]}, targets: [{name: db, groupRefs: [{name: db}], portTags: [db]}]"
	log        = "securityGroupRef: {name: db}, event: Drop"
)

// object reads forProvider, and takes the kind from the text that it was made from.
func object(t *testing.T, base, forProvider string) seal.Object {
	t.Helper()
	o := map[string]seal.Object{group: &neutron.SecurityGroup{}, attachment: &neutron.PortAttachment{}, log: &neutron.SecurityGroupLog{}}[base]
	if err := yaml.UnmarshalStrict([]byte("spec: {forProvider: {"+forProvider+"}}"), o); err != nil {
		t.Fatal(err)
	}
	o.SetAnnotations(map[string]string{})
	return o
}

// edited returns the object that base seals, with one text replaced.
func edited(t *testing.T, base, from, to string) seal.Object {
	t.Helper()
	o := object(t, base, strings.Replace(base, from, to, 1))
	o.GetAnnotations()[seal.Annotation] = seal.Of(object(t, base, base))
	return o
}

func TestOpen(t *testing.T) {
	for name, tc := range map[string]struct {
		base, from, to string
		unsealed       []string
		broken         bool
	}{
		"Untouched":      {base: group},
		"Reordered":      {base: group, from: ping + ", " + sql, to: sql + ", " + ping},
		"EmptyList":      {base: group, to: "tags: [], "},
		"Rule":           {group, ping, ssh + ", " + ping, []string{`rules["ssh"]`}, false},
		"Settings":       {group, "", "tags: [a], unmanagedRules: Report, ", []string{"tags", "unmanagedRules"}, false},
		"WithinARule":    {group, "{type: 8}", "{type: 8, code: 0}, ethertype: IPv6", []string{`rules["ping"].ethertype`, `rules["ping"].icmp.code`}, false},
		"Target":         {attachment, "targets: [", "targets: [{name: x, groupIDs: [a], portTags: [db]}, ", []string{`targets["x"]`}, false},
		"WithinATarget":  {attachment, "portTags", "groupIDs: [a], portIDs: [b], portTags", []string{`targets["db"].groupIDs`, `targets["db"].portIDs`}, false},
		"KeptGroups":     {attachment, "", "keepGroups: [{name: '*'}], ", []string{"keepGroups"}, false},
		"WithinAPolicy":  {attachment, "tiers", "networks: [{name: x}], tiers", []string{"policy.networks"}, false},
		"PausedLog":      {log, "", "enabled: false, ", []string{"enabled"}, false},
		"ChangedRule":    {group, "5432", "22", []string{`rules["sql"]`}, true},
		"RenamedRule":    {group, "name: sql", "name: sql2", []string{`rules["sql2"]`}, true},
		"WidenedRule":    {group, "icmp: {type: 8}, ", "", []string{`rules["ping"]`}, true},
		"RemovedRule":    {group, ping + ",", "", nil, true},
		"ChangedMode":    {attachment, "Exclusive", "Additive", []string{"mode"}, true},
		"RemovedMode":    {attachment, "mode: Exclusive,", "", nil, true},
		"SameValueMoved": {group, "name: db", "description: db", []string{"description"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			o, sealed := edited(t, tc.base, tc.from, tc.to), edited(t, tc.base, "", "")
			opened, got := seal.Open(o)
			want := seal.Report{Broken: tc.broken}
			for _, path := range tc.unsealed {
				want.Unsealed = append(want.Unsealed, "spec.forProvider."+path)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the report (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(edited(t, tc.base, tc.from, tc.to), o); diff != "" {
				t.Errorf("Open changed its argument:\n%s", diff)
			}
			if left := seal.Paths(opened); slices.ContainsFunc(want.Unsealed, left.Has) {
				t.Errorf("some of %q are still there", want.Unsealed)
			}
			if tc.broken {
				opened = seal.Mend(opened, sealed)
			}
			byName := cmpopts.SortSlices(func(a, b neutron.NamedRule) bool { return a.Name < b.Name })
			if diff := cmp.Diff(sealed, opened, byName, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("-sealed +opened:\n%s", diff)
			}
		})
	}
}

func TestWhatIsNotSealed(t *testing.T) {
	for name, o := range map[string]seal.Object{"NoSeal": object(t, group, group), "ProjectOfALaterStep": edited(t, group, "", "projectID: p, ")} {
		if opened, r := seal.Open(o); opened != o || !r.Intact() {
			t.Errorf("%s: want the object itself, got %+v", name, r)
		}
	}
}

func TestASealThatCannotBeReadIsBroken(t *testing.T) {
	o := object(t, group, group)
	good := seal.Of(o)
	for _, text := range []string{"", "1:!", "2" + good[1:], good[:len(good)-3]} {
		o.GetAnnotations()[seal.Annotation] = text
		if _, r := seal.Open(o); !r.Broken {
			t.Errorf("%q: got %+v", text, r)
		}
	}
}

func TestMendBringsNoRuleThatWasNotSealed(t *testing.T) {
	opened, _ := seal.Open(edited(t, group, "5432", "22"))
	got := seal.Mend(opened, object(t, group, "rules: ["+ssh+", "+strings.Replace(sql, "5432", "3306", 1)+"]"))
	if diff := cmp.Diff(opened, got); diff != "" {
		t.Errorf("-opened +fixed:\n%s", diff)
	}
}

// The two programs are upgraded apart, so a change of the API's JSON or of the digest
// would break every seal.
func TestTheFormatStays(t *testing.T) {
	for base, want := range map[string]string{
		group:      "1:HCwXcl5rPMWe7trqjfVUnctRr+o1LSSy9a32xG6vdgk",
		attachment: "1:BTPBCGRGXQAWPG6qAPg4gKnUmJqs5db/",
		log:        "1:d8aXg8sfMKbyywEPDlGD3A",
	} {
		if got := seal.Of(object(t, base, base)); got != want {
			t.Errorf("%s: got %s, want %s", base, got, want)
		}
	}
}

func TestTheSealOfAFullGroupIsSmall(t *testing.T) {
	sg := &neutron.SecurityGroup{}
	for i := range neutron.MaxRules {
		sg.Spec.ForProvider.Rules = append(sg.Spec.ForProvider.Rules, neutron.NamedRule{Name: fmt.Sprintf("%063d", i)})
	}
	if n := len(seal.Of(sg)); n > 6<<10 {
		t.Errorf("it takes %d bytes", n)
	}
}
