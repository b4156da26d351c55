package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

func id(n int) string { return fmt.Sprintf("%08d-aaaa-4bbb-8ccc-dddddddddddd", n) }

// rules reads lines such as "in 4 tcp 22-22 10.0.0.0/8 # Description". A remote is *, a
// prefix, gN for the group id(N), or aN for the address group.
func rules(lines ...string) []secgroup.Rule {
	var out []secgroup.Rule
	for i, line := range lines {
		line, description, _ := strings.Cut(line, " # ")
		w := strings.Fields(line)
		f := rule.Fields{Direction: map[string]string{"in": "ingress", "out": "egress"}[w[0]], Ethertype: "IPv" + w[1], Protocol: w[2]}
		var lo, hi, n int
		switch read, _ := fmt.Sscanf(w[3], "%d-%d", &lo, &hi); read {
		case 1:
			f.PortRangeMin = &lo
		case 2:
			f.PortRangeMin, f.PortRangeMax = &lo, &hi
		}
		if _, err := fmt.Sscanf(w[4], "g%d", &n); err == nil {
			f.RemoteGroupID = id(n)
		} else if _, err := fmt.Sscanf(w[4], "a%d", &n); err == nil {
			f.RemoteAddressGroupID = id(n)
		} else if w[4] != "*" {
			f.RemoteIPPrefix = w[4]
		}
		meaning, _ := f.Rule()
		out = append(out, secgroup.Rule{Meaning: meaning, Description: description, ID: fmt.Sprint("r", i)})
	}
	return out
}

const open4, open6 = "out 4 any * *", "out 6 any * *"

func TestImport(t *testing.T) {
	cases := map[string]struct {
		reason string
		source Source
		form   Form
		// want follows managementPolicies, with ID for most of each id.
		want  string
		notes []string
	}{
		"Folded": {
			reason: "Both sides, both families and repeated addresses are each said once. VRRP in one flow would gain its multicast.",
			source: Source{Groups: groups([]secgroup.Group{
				{ID: id(1), Name: "shop-web", Tags: []string{"b", "a"}, Rules: rules(open4, open6,
					"in 4 tcp 443-443 * # Public HTTPS", "in 6 tcp 443-443 ::/0 # Public HTTPS", "in 4 tcp 22-22 192.0.2.7", "in 4 tcp 22-22 10.0.0.0/8")},
				{ID: id(2), Name: "shop-db", Description: "The data", Rules: rules(
					"in 4 tcp 5432-5432 g1", "in 6 tcp 5432-5432 g1", "out 4 tcp 53-53 192.0.2.7", "out 4 tcp 53-53 10.0.0.0/8",
					"out 4 udp 53-53 192.0.2.7", "out 4 udp 53-53 10.0.0.0/8", "in 4 vrrp * g2", "out 4 112 * g2")},
			})},
			want: `
  ipFamilies: [IPv4, IPv6]
  networks:
    - {name: ssh-clients, cidrs: [10.0.0.0/8, 192.0.2.7]}
  tiers:
    - {name: db, groupName: shop-db, description: The data, import: {id: 00000002-ID}}
    - {name: web, groupName: shop-web, egress: Open, tags: [a, b], import: {id: 00000001-ID}}
  flows:
    - {name: ssh-clients-to-web, from: [ssh-clients], to: [web], services: [ssh]}
    - {name: public-https, from: [anywhere], to: [web], services: [https]}
    - {name: db-internal, from: [db], to: [db], services: [vrrp], ipFamilies: [IPv4], sides: Ingress}
    - {name: db-internal-vrrp, from: [db], to: [db], services: [vrrp], ipFamilies: [IPv4], sides: Egress}
    - {name: web-to-db, from: [web], to: [db], services: [postgres]}
    - {name: db-to-ssh-clients, from: [db], to: [ssh-clients], services: [dns]}
`,
		},
		"AsItIs": {
			reason: "A lone side, neighbours and a stateless group get no other rules than they have.",
			source: Source{Others: map[string]string{id(9): "Load Balancer"}, Groups: groups([]secgroup.Group{
				{ID: id(1), Name: "a", Rules: rules("in 4 tcp 8080-8080 g2", "in 4 tcp 8081-8081 g2")},
				{ID: id(2), Name: "b", Stateless: true, Rules: rules("in 4 icmp 0-0 g9")},
			})},
			want: `
  networks:
    - {name: load-balancer, groupID: 00000009-ID}
  tiers:
    - {name: a, groupName: a, mergeRules: false, import: {id: 00000001-ID}}
    - {name: b, groupName: b, stateful: false, replyRules: false, import: {id: 00000002-ID}}
  flows:
    - {name: load-balancer-to-b, from: [load-balancer], to: [b], services: ["icmp/0:0"]}
    - {name: b-to-a, from: [b], to: [a], services: [tcp/8080, tcp/8081], sides: Ingress}
`,
		},
		"Awkward": {
			reason: "Any name gives a tier, text stays text, and what cannot be said is kept and told.",
			source: Source{Groups: groups([]secgroup.Group{
				{ID: id(1), Name: "default"},
				{ID: id(2), Name: "anywhere", Description: "no"},
				{ID: id(3), Name: "Anywhere!\nkind: x", Rules: rules("in 4 0 * *", "in 4 tcp 9-1 *", "in 4 tcp 22-22 * # A long text that tries\n- to add an item")},
				{ID: id(4)},
			})},
			want: `
  tiers:
    - {name: group, import: {id: 00000004-ID}}
    - {name: anywhere-kind-x, groupName: "Anywhere!\nkind: x", unmanagedRules: Report,
       import: {id: 00000003-ID}}
    - {name: anywhere-2, groupName: anywhere, description: "no", import: {id: 00000002-ID}}
    - {name: default, import: {name: default}}
  flows:
    # A long text that tries - to add an item
    - {name: public-anywhere-kind-x, from: [anywhere], to: [anywhere-kind-x], services: [ssh]}
`,
			notes: []string{"rule r0 (ingress hopopt from 0.0.0.0/0) has protocol 0", "rule r1 cannot be read"},
		},
		"Resources": {
			reason: "A SecurityGroup keeps its rules' descriptions.",
			source: Source{Groups: groups([]secgroup.Group{{ID: id(1), Name: "a", Rules: rules("in 4 tcp 22-22 10.0.0.0/8 # Admins", "in 4 udp * a7")}})},
			form:   Resources,
			want: `
  forProvider:
    import: {id: 00000001-ID}
    name: a
    unmanagedRules: Report
    rules:
      - {name: addresses-00000007-to-a.from-addresses-00000007.udp.v4, direction: ingress, ethertype: IPv4, protocol: udp,
         ports: ["1-65535"], remote: {addressGroupID: 00000007-ID}}
      - {name: admins.in.tcp.v4, description: Admins, direction: ingress, protocol: tcp, ports: [22],
         remote: {cidrs: [10.0.0.0/8]}}
`,
			notes: []string{"addressGroupsEnforced"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := Import(tc.source, Options{Form: tc.form, Name: "shop"})
			if err != nil {
				t.Fatal(err)
			}
			header, spec, _ := strings.Cut(strings.ReplaceAll(got.YAML, id(0)[9:], "ID"), "  managementPolicies: [Observe]")
			if diff := cmp.Diff(tc.want, spec); diff != "" {
				t.Errorf("%s\nImport(...): -want, +got:\n%s", tc.reason, diff)
			}
			wantNotes(t, got.Notes, tc.notes)
			for _, note := range tc.notes {
				if !strings.Contains(header, note) {
					t.Errorf("the comments lack %q:\n%s", note, header)
				}
			}
		})
	}
}

func wantNotes(t *testing.T, got, phrases []string) {
	t.Helper()
	if len(phrases) != len(got) {
		t.Fatalf("got the notes %q, want one for each of %q", got, phrases)
	}
	for i, phrase := range phrases {
		if !strings.Contains(got[i], phrase) {
			t.Errorf("note %d is %q, want it to have %q", i, got[i], phrase)
		}
	}
}

func TestVerifyFindsDifferences(t *testing.T) {
	source := Source{Groups: groups([]secgroup.Group{{ID: id(1), Name: "a", Description: "text", Rules: rules("in 4 tcp 22-22 *", "in 4 tcp 80-80 *")}})}
	result, err := Import(source, Options{Name: "p", Config: &v1alpha1.ProviderConfigReference{Kind: "ProviderConfig", Name: "mine"}})
	if err != nil {
		t.Fatal(err)
	}
	for want, edit := range map[string][2]string{"gain": {"ssh]", "ssh, dns]"}, "lose": {", ssh]", "]"}, "description": {": text", ": other"}} {
		err := newDraft(source, "p").verify(strings.Replace(result.YAML, edit[0], edit[1], 1), readPolicy)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("verify(...) after %q: got %v, want an error with %q", edit, err, want)
		}
	}
}

func TestLongListsFitTheLimits(t *testing.T) {
	var lines []string
	for i := range 600 {
		lines = append(lines, fmt.Sprintf("in 4 tcp 22-22 10.0.%d.%d", i/200, i%200), fmt.Sprintf("in 4 udp %d-%[1]d *", 10000+i))
	}
	got, err := Import(Source{Groups: groups([]secgroup.Group{{ID: id(1), Name: "a", Rules: rules(lines...)}})}, Options{Name: "p"})
	if err != nil || got.Rules != 1200 || got.Flows != 4 {
		t.Errorf("Import(...): got %d rules in %d flows and %v, want 1200 in 4", got.Rules, got.Flows, err)
	}
}

func TestSelect(t *testing.T) {
	source := Source{Groups: groups([]secgroup.Group{
		{ID: id(1), Name: "default"}, {ID: id(2), Name: "web", Tags: []string{"x", "y"}}, {ID: id(3), Name: "db", Tags: []string{"x"}},
	})}
	cases := map[string]struct{ names, tags, want []string }{
		"AllButDefault": {want: []string{"web", "db"}},
		"NameAndID":     {names: []string{"default", id(3)}, want: []string{"default", "db"}},
		"AllTags":       {tags: []string{"x", "y"}, want: []string{"web"}},
		"UnknownName":   {names: []string{"web", "Db"}},
		"NameLacksTag":  {names: []string{"web", "db"}, tags: []string{"y"}},
		"Nothing":       {tags: []string{"z"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			chosen, err := source.Select(tc.names, tc.tags)
			var got []string
			for _, g := range chosen.Groups {
				got = append(got, g.Name)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" || (err != nil) != (tc.want == nil) {
				t.Errorf("Select(...): %v: -want, +got:\n%s", err, diff)
			}
		})
	}
}

func TestPortsThatBackendsIgnore(t *testing.T) {
	source := Source{Groups: groups([]secgroup.Group{{ID: id(1), Name: "a", Rules: rules("in 4 dccp 80-80 10.0.0.0/8", "in 4 udplite * 10.0.0.0/8")}})}
	for _, form := range []Form{XR, Resources} {
		got, err := Import(source, Options{Form: form, Name: "shop"})
		if err != nil {
			t.Fatal(err)
		}
		const note = "(ingress dccp/80 from 10.0.0.0/8) has ports that OVN and Open vSwitch ignore, opening all of dccp, so it is left out"
		_, spec, _ := strings.Cut(got.YAML, "\nspec:")
		if len(got.Notes) != 1 || !strings.Contains(got.Notes[0], note) ||
			strings.Contains(spec, "dccp") || !strings.Contains(spec, "udplite") || !strings.Contains(spec, "unmanagedRules: Report") {
			t.Errorf("as %s, want udplite alone, Report and a note on dccp; got:\n%s", form, got.YAML)
		}
	}
}

func groups(list []secgroup.Group) []Group {
	out := make([]Group, len(list))
	for i, g := range list {
		out[i].Group = g
	}
	return out
}
