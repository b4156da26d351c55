package cli

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"
)

// TestNoFalseAssurance holds each command to saying what it cannot know.
func TestNoFalseAssurance(t *testing.T) {
	text := func(spec string) string {
		return "apiVersion: policy.neutron.m.crossplane.io/v1alpha1\nkind: CloudNetworkPolicy\nmetadata: {name: s}\nspec: {" + spec + "}\n"
	}
	write := func(spec string) string { return file(t, "policy.yaml", text(spec)) }
	const (
		open   = "tiers: [{name: web, egress: Open}, {name: db}], "
		placed = "tiers: [{name: web, egress: Open, subnets: [192.168.0.0/24]}, {name: db}], "
		closed = "tiers: [{name: web}, {name: db}], "
		lan    = "flows: [{name: lan, from: [10.0.0.0/8], to: [db], services: [postgres]}"
		sql    = ", {name: sql, from: [web], to: [db], services: [postgres]"
		ssh    = "flows: [{name: f, from: [anywhere], to: [db], services: [ssh]}]"
		peers  = "networks: [{name: pay, fqdns: [pay.example.org]}, {name: mon, groupRef: {name: mon}}], flows: [{name: f, from: [db], to: [pay, mon], services: [https]}]"
		doubt  = "web -> db may pass all the same"

		contrib  = "apiVersion: networking.openstack.crossplane.io/v1alpha1\n"
		group    = contrib + "kind: SecgroupV2\nmetadata: {name: w}\nspec: {forProvider: {name: w}}\n---\n"
		misspelt = contrib + "kind: SecgroupRuleV2\nmetadata: {name: r}\nspec: {forProvider: {direction: ingress, securityGroupIdRef: {name: w}, remoteGroupIdRef: {name: w}}}\n"
		observed = "status: {atProvider: {id: r, remoteGroupId: 6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0}}\n"
		state    = `{"version": 4, "lineage": "x", "resources": [{"mode": "managed", "type": "openstack_networking_secgroup_v2", "name": "g",
			"instances": [{"attributes": {"id": "6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0", "name": "wide"}}]}]}`
	)
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + state)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	adopted, builtin := write("tiers: [{name: web, import: {name: old}}]"), write("tiers: [{name: base, import: {name: default}}]")

	for name, c := range map[string]struct {
		args        []string
		code        int
		want, never string
	}{
		"a revocation under a prefix":         {args: []string{"plan", write(open + lan + sql + "}]"), write(open + lan + "]")}, code: 1, want: doubt},
		"one side under a prefix":             {args: []string{"plan", write(closed + lan + "]"), write(closed + lan + sql + ", sides: Egress}]")}, code: 1, want: doubt},
		"a revocation of both sides":          {args: []string{"plan", write(closed + lan + sql + "}]"), write(closed + lan + "]")}, code: 1, want: "- web -> db", never: doubt},
		"a revocation outside the prefix":     {args: []string{"plan", write(placed + lan + sql + "}]"), write(placed + lan + "]")}, code: 1, want: "- web -> db", never: doubt},
		"a list under a prefix":               {args: []string{"explain", write(open + lan + "]"), "--to", "db"}, want: "More may pass to or from tier web,"},
		"a list the other way":                {args: []string{"explain", write(open + lan + "]"), "--from", "web", "-o", "json"}, want: "More may pass to or from tier db,"},
		"a list outside the prefix":           {args: []string{"explain", write(placed + lan + "]"), "--to", "db"}, want: "10.0.0.0/8", never: "More may"},
		"another Composition":                 {args: []string{"plan", write(open), write(open + "crossplane: {compositionRef: {name: guarded}}")}, code: 1, want: `Composition "guarded"`},
		"a Composition that was filled in":    {args: []string{"plan", write(open + "crossplane: {compositionRef: {name: guarded}}"), write(open)}, want: "No changes"},
		"a service that was replaced":         {args: []string{"plan", write(open + "services: [{name: ssh, ports: [tcp/2222]}], " + ssh), write(open + ssh)}, code: 1, want: "+ anywhere -> db: ssh"},
		"a DNS name in a step":                {args: []string{"plan", write(open), write(open + peers), "-o", "json"}, code: 1, want: `"remote_fqdn": "pay.example.org"`},
		"a groupRef in a step":                {args: []string{"plan", write(open), write(open + peers), "-o", "json"}, code: 1, want: `"remote_group_ref": "mon"`},
		"unlisted rules go":                   {args: []string{"plan", adopted, write("tiers: [{name: db}]")}, code: 1, want: "They go with it", never: "stays the same"},
		"unlisted rules stay":                 {args: []string{"render", adopted}, want: "stay in force", never: "Nothing may"},
		"the default group's name":            {args: []string{"render", builtin, "-o", "json"}, want: `"name": "default"`},
		"the default group stays":             {args: []string{"plan", builtin, write(open)}, code: 1, want: `leave group "default"`, never: "lack Delete"},
		"a policy twice":                      {args: []string{"plan", write(open), file(t, "two.yaml", text(open)+"---\n"+text(open+ssh))}, code: 2, want: "keep one", never: "No changes"},
		"an unknown remote":                   {args: []string{"import", file(t, "a.yaml", group+misspelt)}, code: 2, want: `unknown field "remoteGroupIdRef"`},
		"an unknown remote that was observed": {args: []string{"import", file(t, "a.yaml", group+misspelt+observed)}, want: "groupID: 6f1c2d9e"},
		"a state in UTF-16":                   {args: []string{"import", file(t, "a.yaml", group), file(t, "state.json", string(wide))}, want: "groupName: wide"},
		"a file with nothing to import":       {args: []string{"import", file(t, "a.yaml", group), adopted}, want: "policy.yaml has no security group"},
	} {
		t.Run(name, func(t *testing.T) {
			got := shell{}.run(t, c.args...)
			if said := got.Stdout + got.Stderr; got.Code != c.code || !strings.Contains(said, c.want) || c.never != "" && strings.Contains(said, c.never) {
				t.Errorf("want code %d with %q and without %q, got code %d:\n%s", c.code, c.want, c.never, got.Code, said)
			}
		})
	}
}
