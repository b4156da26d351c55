package cli

import (
	"strings"
	"testing"
)

func TestImportFromFiles(t *testing.T) {
	const state = "\ufeff" + `{"version": 4, "lineage": "x", "resources": [{"mode": "managed", "type": "openstack_networking_secgroup_v2", "name": "g",
		"instances": [{"attributes": {"id": "6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0", "name": "shop-web", "description": "\u001b[2J"}}]}]}`
	const api = "apiVersion: networking.openstack.crossplane.io/v1alpha1"
	groups := file(t, "groups.yaml", "apiVersion: v1\nkind: List\nitems:\n- {"+api+", kind: SecgroupV2, metadata: {name: db}, spec: {forProvider: {name: db}}}\n")
	rules := file(t, "rules.yaml", api+"\nkind: SecgroupRuleV2\nmetadata: {name: sql}\n"+
		"spec: {forProvider: {direction: ingress, protocol: tcp, portRangeMin: 5432, portRangeMax: 5432, securityGroupIdRef: {name: db}}}\n")
	cases := map[string]struct {
		args           []string
		code           int
		stdout, stderr string
	}{
		"State":        {args: []string{"-", "--name", "shop"}, stdout: `{name: web, groupName: shop-web, description: "\x1b[2J", unmanagedRules: Report`, stderr: "Neutron was not read"},
		"Claim":        {args: []string{"-", "--as", "claim", "-n", "shop"}, stdout: "kind: CloudNetworkPolicyClaim\nmetadata: {name: imported, namespace: shop}"},
		"Resources":    {args: []string{"-", "--as", "resources", "--provider-config", "mine"}, stdout: "providerConfigRef: {kind: ProviderConfig, name: mine}\n  forProvider:"},
		"SeveralFiles": {args: []string{rules, groups}, stdout: "to: [db], services: [postgres]", stderr: "adopted by name"},
		"RulesAlone":   {args: []string{rules}, code: 2, stderr: "SecgroupRuleV2 sql is not read"},
		"UnknownGroup": {args: []string{"-", "--group", "web"}, code: 2, stderr: `choose from ["shop-web"]`},
		"BadName":      {args: []string{"-", "--name", "Shop"}, code: 2, stderr: "--name"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := shell{stdin: state}.run(t, append([]string{"import"}, tc.args...)...)
			if got.Code != tc.code || !strings.Contains(got.Stdout, tc.stdout) || !strings.Contains(got.Stderr, tc.stderr) {
				t.Fatalf("got %+v, want %+v", got, tc)
			}
			if got.Code != 0 || name == "Resources" {
				return
			}
			if checked := (shell{stdin: got.Stdout}).run(t, "check", "-"); checked.Code != 0 {
				t.Errorf("netpol check refuses the import: %+v", checked)
			}
		})
	}
}
