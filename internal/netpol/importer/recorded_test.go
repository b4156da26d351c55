package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// records reads YAML documents, in which ID1 and ID2 stand for ids.
func records(text string) (Source, error) {
	var rs Records
	for doc := range strings.SplitSeq(strings.NewReplacer("ID1", id(1), "ID2", id(2), "\t", " ").Replace(text), "---") {
		data, err := yaml.YAMLToJSON([]byte(doc))
		add := rs.AddObject
		if IsState(data) {
			add = rs.AddState
		}
		if err == nil {
			err = add(data)
		}
		if err != nil {
			return Source{}, err
		}
	}
	return rs.Source(), nil
}

const (
	clusterScope = "apiVersion: networking.openstack.crossplane.io/v1alpha1"
	orc          = "apiVersion: openstack.k-orc.cloud/v1alpha1, kind: SecurityGroup"
	namespaced   = "apiVersion: networking.openstack.m.crossplane.io/v1alpha1"
)

func TestRecords(t *testing.T) {
	cases := map[string]struct {
		reason, text string
		// want has each group and then its rules. Notes has the source's and then the doubts.
		want, notes []string
	}{
		"StateFile": {
			reason: "Modules, count and for_each are read; data sources and deposed objects are not.",
			text: `{version: 4, terraform_version: 1.11.5, resources: [
				{mode: data, type: openstack_networking_secgroup_v2, name: other, instances: [{attributes: {id: ID2, name: other}}]},
				{mode: managed, type: openstack_compute_secgroup_v2, name: old, instances: [{attributes: {id: x}}]},
				{module: module.net, mode: managed, type: openstack_networking_secgroup_v2, name: g, instances: [
					{index_key: web, attributes: {id: ID1, name: web, tags: [a], all_tags: [a, b], stateful: true, delete_default_rules: null}},
					{index_key: web, deposed: "01", attributes: {id: ID2, name: web}}]},
				{mode: managed, type: openstack_networking_secgroup_rule_v2, name: r, instances: [
					{index_key: 0, attributes: {id: r, security_group_id: ID1, direction: ingress, ethertype: IPv4, protocol: icmp, port_range_min: 8, port_range_max: 0}},
					{index_key: 1, attributes: {id: s, security_group_id: ID1, direction: ingress, ethertype: IPv6, protocol: tcp, port_range_min: 0, port_range_max: 0}},
					{index_key: 2, attributes: {id: t, security_group_id: ID2, direction: ingress, ethertype: IPv4}}]}]}`,
			want:  []string{"web [a b]", "ingress tcp from ::/0"},
			notes: []string{`module.net.openstack_networking_secgroup_v2.g["web"] has a deposed`, "r[2] is not read", "secgroup_v2.old is not imported", "Neutron was not read", "ICMP code 0", "default egress"},
		},
		"Show": {
			reason: "Child modules are read at any depth.",
			text: `{format_version: "1.0", values: {root_module: {child_modules: [{child_modules: [{resources: [
				{address: g, mode: managed, type: openstack_networking_secgroup_v2, values: {id: ID1, name: web, delete_default_rules: true}},
				{address: r, mode: managed, type: openstack_networking_secgroup_rule_v2,
				 values: {id: r, security_group_id: ID1, direction: egress, ethertype: IPv4, protocol: udp, port_range_min: 1, port_range_max: 9, remote_group_id: ID2}}]}]}]}}}`,
			want: []string{"web []", "egress udp/1-9 to group " + id(2) + " (IPv4)"}, notes: []string{"Neutron was not read"},
		},
		"ContribObserved": {
			reason: "What was observed outranks the spec, and an id outranks a reference.",
			text: `{` + clusterScope + `, kind: SecgroupV2, metadata: {name: a, annotations: {crossplane.io/external-name: ID1}},
				spec: {forProvider: {name: asked, deleteDefaultRules: true}}, status: {atProvider: {name: web, allTags: [t]}}}
				--- {` + clusterScope + `, kind: SecgroupRuleV2, metadata: {name: r},
				spec: {forProvider: {direction: ingress, ethertype: IPv4, protocol: tcp, portRangeMin: 80, portRangeMax: 80, remoteIpPrefix: 10.0.0.0/8}},
				status: {atProvider: {securityGroupId: ID1, portRangeMin: 22, portRangeMax: 22, remoteIpPrefix: ""}}}
				--- {` + clusterScope + `, kind: SecgroupRuleV2, metadata: {name: s}, spec: {forProvider: {securityGroupId: ID2, securityGroupIdRef: {name: a}}}}
				--- {` + clusterScope + `, kind: PortSecgroupAssociateV2, metadata: {name: p}}
				--- {apiVersion: other.example.org/v1, kind: SecgroupV2, spec: 1}`,
			want:  []string{"web [t]", "ingress tcp/22 from 0.0.0.0/0"},
			notes: []string{"PortSecgroupAssociateV2 p is not imported", "does not read that kind", "SecgroupRuleV2 s is not read", "Neutron was not read"},
		},
		"ContribReferences": {
			reason: "References and selectors stay in their namespace.",
			text: `{` + namespaced + `, kind: SecgroupV2, metadata: {name: a, namespace: x, labels: {k: v, l: w}}, spec: {forProvider: {name: one, deleteDefaultRules: true}}}
				--- {` + namespaced + `, kind: SecgroupV2, metadata: {name: b, namespace: x, labels: {l: w}}, spec: {forProvider: {name: two, deleteDefaultRules: true}}}
				--- {` + namespaced + `, kind: SecgroupV2, metadata: {name: a, namespace: z, labels: {k: v}}, spec: {forProvider: {name: three, deleteDefaultRules: true}}}
				--- {` + namespaced + `, kind: SecgroupRuleV2, metadata: {name: r, namespace: z}, spec: {forProvider: {direction: ingress, protocol: udp, securityGroupIdRef: {name: a}}}}
				--- {` + namespaced + `, kind: SecgroupRuleV2, metadata: {name: r, namespace: x}, spec: {forProvider: {direction: ingress, protocol: tcp, securityGroupIdSelector: {matchLabels: {k: v}}}}}
				--- {` + namespaced + `, kind: SecgroupRuleV2, metadata: {name: s, namespace: x}, spec: {forProvider: {direction: egress, securityGroupIdSelector: {matchLabels: {l: w}}}}}`,
			want:  []string{"one []", "ingress tcp from 0.0.0.0/0", "two []", "three []", "ingress udp from 0.0.0.0/0"},
			notes: []string{"x/s is not read", "Neutron was not read", "x/a has no id", "x/b has no id", "z/a has no id"},
		},
		"ORC": {
			reason: "What was observed outranks the spec. A rule with no remote counts only if the spec has it too.",
			text: `{` + orc + `, metadata: {name: a}, spec: {resource: {rules: [{direction: egress, ethertype: IPv4}]}},
				status: {id: ID1, resource: {name: web, tags: [t], rules: [{id: r, direction: egress, ethertype: IPv4}, {id: s, direction: ingress, ethertype: IPv4},
				 {id: t, direction: ingress, ethertype: IPv4, protocol: tcp, portRange: {min: 22, max: 22}, remoteGroupID: ID1}]}}}
				--- {` + orc + `, metadata: {name: db}, spec: {resource: {rules: [{direction: ingress, ethertype: IPv6, protocol: udp, remoteIPPrefix: "2001:db8::/32"}]}}}
				--- {` + orc + `, metadata: {name: seen}, spec: {import: {id: ID2}}}
				--- {apiVersion: compute.openstack.crossplane.io/v1alpha1, kind: SecgroupV2, metadata: {name: old}, spec: {forProvider: {name: old, rule: [{fromPort: 1}]}}}
				--- {heat_template_version: 2021-04-16, resources: {g: {type: "OS::Neutron::SecurityGroup"}}}`,
			want: []string{"web [t]", "egress any to 0.0.0.0/0", "ingress tcp/22 from group " + id(1) + " (IPv4)", "db []", "ingress udp from 2001:db8::/32"},
			notes: []string{
				"Heat template is not read", "SecurityGroup seen is not imported", "SecgroupV2 old is not imported", "Neutron was not read",
				"rules[1] (ingress any from 0.0.0.0/0) stays", "adopted by name", "default egress",
			},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s, err := records(strings.ReplaceAll(tc.text, "--- ", "---"))
			if err == nil {
				s, err = s.Unsettled()
			}
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, g := range s.Groups {
				got, s.Notes = append(got, fmt.Sprint(g.Name, " ", g.Tags)), append(s.Notes, g.Doubts...)
				for _, r := range g.Rules {
					got = append(got, r.Meaning.String())
				}
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\nSource(): -want, +got:\n%s", tc.reason, diff)
			}
			wantNotes(t, s.Notes, tc.notes)
			if out, err := Import(s, Options{Name: "p"}); err != nil || strings.Count(out.YAML, " unmanagedRules: Report,") < len(s.Groups) {
				t.Errorf("want each group to keep the rules that the files lack, got %v and\n%s", err, out.YAML)
			}
		})
	}
}

func TestRecordsRefused(t *testing.T) {
	group := func(id, region string) string {
		return `{mode: managed, type: openstack_networking_secgroup_v2, values: {id: ` + id + `, region: ` + region + `}}`
	}
	for want, text := range map[string]string{
		"encrypted":           `{lineage: x, encrypted_data: abc}`,
		"a plan":              `{format_version: "1.2", planned_values: {}}`,
		"version 3":           `{version: 3, lineage: x}`,
		"cannot read Secgrou": `{` + namespaced + `, kind: SecgroupRuleV2, spec: {forProvider: {portRangeMin: ssh}}}`,
		"neither an id":       `{` + namespaced + `, kind: SecgroupV2}`,
		"one region":          `{format_version: "1.0", values: {root_module: {resources: [` + group("ID1", "east") + `, ` + group("ID2", "west") + `]}}}`,
	} {
		s, err := records(text)
		if err == nil {
			_, err = Import(s, Options{Name: "p"})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestSettle(t *testing.T) {
	live := Source{Groups: groups([]secgroup.Group{
		{ID: id(1), Name: "web", Rules: rules("in 4 icmp 8-0 *")}, {ID: id(2), Name: "db"}, {ID: id(3), Name: "web"},
	})}
	got, err := Source{Groups: []Group{{Group: secgroup.Group{ID: id(1), Rules: rules("in 4 icmp 8 *")}, Doubts: []string{"code"}}, {Group: secgroup.Group{Name: "db"}}}}.Settle(live)
	if diff := cmp.Diff(live.Groups[:2], got.Groups, cmp.Comparer(func(a, b secgroup.Rule) bool { return a == b })); err != nil || diff != "" {
		t.Errorf("Settle(...): %v: -want, +got:\n%s", err, diff)
	}
	wantNotes(t, got.Notes, []string{"icmp/8:0 from 0.0.0.0/0 (r0) is in Neutron", "icmp/8 from 0.0.0.0/0 (r0) is in the source"})
	for _, g := range groups([]secgroup.Group{{Name: "web"}, {ID: id(4), Name: "db"}}) {
		if _, err := (Source{Groups: []Group{g}}).Settle(live); err == nil {
			t.Errorf("Settle(%+v): got no error, though the cloud has no one such group", g)
		}
	}
}

func TestAGroupThatAStateOnlyNamesIsReadFromTheCloud(t *testing.T) {
	s, err := records(`{version: 4, lineage: l, resources: [{mode: managed, type: openstack_compute_secgroup_v2, name: old, instances: [{attributes: {id: ID1, name: web}}]}]}`)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Unsettled(); !strings.Contains(fmt.Sprint(err), "add --cloud") {
		t.Errorf("want --cloud asked for, got %v", err)
	}
	live := Source{Groups: []Group{{Group: secgroup.Group{ID: id(2), Name: "web"}}, {Group: secgroup.Group{ID: id(1), Name: "web", Tags: []string{"t"}}}}}
	if got, err := s.Settle(live); err != nil || len(got.Notes) > 0 || len(got.Groups) != 1 || got.Groups[0].ID != id(1) {
		t.Errorf("want the group with the state's id, got %+v and %v", got, err)
	}
}
