//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/internal/netpol/cli"
)

// The steps are those of docs/guides/migration.md.
func TestImportTakesOverWithoutWriting(t *testing.T) {
	f := newFleet(t)
	group := func(g raw.Group) string {
		created, err := f.Project.CreateGroup(t.Context(), g)
		f.Must(err)
		return created.ID
	}
	web, edge := group(raw.Group{Name: "Old web", Description: "no: really"}), group(raw.Group{Name: "edge", Stateful: new(false)})
	f.Must(f.Project.SetGroupTags(t.Context(), web, "team-shop"))
	for _, r := range []raw.Rule{
		{GroupID: web, Protocol: new("tcp"), PortMin: new(80), PortMax: new(80), RemoteGroupID: &edge, Description: new("From the edge")},
		{GroupID: web, Protocol: new("6"), PortMin: new(81), PortMax: new(81), RemoteGroupID: &edge},
		{GroupID: web, Protocol: new("icmp"), PortMin: new(0), PortMax: new(0), RemoteIPPrefix: new("10.0.0.7/8")},
		{GroupID: web, Protocol: new("0"), RemoteIPPrefix: new("192.0.2.0/24")},
		{GroupID: edge, Ethertype: "IPv6", Protocol: new("udp"), PortMin: new(443), PortMax: new(443)},
	} {
		r.Direction = "ingress"
		_, err := f.Project.CreateRule(t.Context(), r)
		f.Must(err)
	}
	before := f.Groups()

	clouds := filepath.Join(t.TempDir(), "clouds.yaml")
	f.Must(os.WriteFile(clouds, f.Project.Cloud.YAML(tenant.ConfigName), 0o600))
	netpol := func(stdin string, args ...string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		env := cli.Env{Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string {
			return map[string]string{"OS_CLIENT_CONFIG_FILE": clouds}[name]
		}}
		if code := cli.Run(t.Context(), append(args, "--cloud", tenant.ConfigName), env); code != 0 {
			t.Fatalf("netpol %s: exit code %d:\n%s%s", args[0], code, &stdout, &stderr)
		}
		return stdout.String()
	}
	observing := netpol("", "import", "--name", "legacy", "--namespace", f.Namespace, "--provider-config", tenant.ConfigName,
		"--group", web, "--group", "edge", "--group", "default")
	f.wantOnce(observing, "has protocol 0", "  managementPolicies: [Observe]\n")

	for _, text := range []string{observing, strings.Replace(observing, "  managementPolicies: [Observe]\n", "", 1)} {
		netpol(text, "plan", "-")
		policy := &unstructured.Unstructured{}
		f.Must(yaml.Unmarshal([]byte(text), policy))
		f.RollOut(policy)
	}
	f.wantOnlyOwnerTagsWritten()
	if diff := cmp.Diff(before, f.Groups(), lessOwnerTags); diff != "" {
		t.Errorf("groups: -before, +after:\n%s", diff)
	}

	t.Log("The groups are now the policy's to delete.")
	policy := &unstructured.Unstructured{}
	f.Must(yaml.Unmarshal([]byte(observing), policy))
	f.Remove(policy)
}
