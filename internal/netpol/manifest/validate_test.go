package manifest

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	packages "github.com/provider-neutron/provider-neutron/package"
)

// header has four lines.
const header = "apiVersion: policy.neutron.m.crossplane.io/v1alpha1\nkind: CloudNetworkPolicy\nmetadata: {name: p, namespace: default}\nspec:\n"

func one(t *testing.T, text string) Document {
	t.Helper()
	docs, err := Read("f", strings.NewReader(text))
	if err != nil || len(docs) != 1 {
		t.Fatalf("read %d documents: %v", len(docs), err)
	}
	return docs[0]
}

func TestCheckGivesOneMessageForEachFault(t *testing.T) {
	const tiers = header + "  tiers: [{name: web, egress: Open}]\n"
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"MisspeltList": {
			header + "  tires: [{name: web}]\n  flows: [{name: a, from: [web], to: [web], services: [ssh]}]",
			[]string{`f:5:3: spec.tires: unknown field: did you mean "tiers"?`},
		},
		"MisspeltAndWrong": {
			tiers + "  flows: [{name: a, form: [web], to: [wbe], services: [22]}]",
			[]string{
				`f:6:21: spec.flows[0].form: unknown field: did you mean "from"?`,
				`f:6:39: spec.flows[0].to[0]: in flow "a", "wbe" is not a tier or a network (did you mean "web"?): correct the name, or declare it in spec.tiers or spec.networks`,
				`f:6:56: spec.flows[0].services[0]: a port needs its protocol: write tcp/22 or udp/22`,
			},
		},
		"Boolean": {
			header + "  tiers: [{name: no}]\n  flows: [{name: a, from: ['no'], to: ['no'], services: [ssh]}]",
			[]string{`f:5:18: spec.tiers[0].name: YAML does not read no as text: write "no", with the quotes`},
		},
		"NoTime":  {tiers + "  flows:\n  - {name: a, from: [web], to: [web], services: [ssh], expiresAt: 2030-01-31 18:00}", []string{"f:7:67: spec.flows[0].expiresAt: is not a time with its zone: write it as in 2030-01-31T18:00:00Z or 2030-01-31T19:00:00+01:00"}},
		"Missing": {tiers + "  flows:\n  - {name: a, from: [web], to: [web]}", []string{"f:7:5: spec.flows[0].services: is missing: add it"}},
		"Pattern": {
			header + "  tiers: [{name: Web}]",
			[]string{`f:5:18: spec.tiers[0].name: write a name of lower-case letters, digits and inner hyphens, such as web-db`},
		},
		"DNSNames": {
			tiers + "  networks: [{name: n1, fqdns: ['https://example.org', a..org]}]",
			[]string{
				"f:6:33: spec.networks[0].fqdns[0]: write one DNS name in full, such as api.example.org, with no wildcard, scheme or port (an address goes in cidrs)",
				`f:6:56: spec.networks[0].fqdns[1]: "a..org" is not a DNS name: write one in full, such as api.example.org, with no wildcard`,
			},
		},
		"BooleanForChoice": {
			header + "  tiers: [{name: a, egress: true}]",
			[]string{`f:5:29: spec.tiers[0].egress: "true" is not known: write one of "Open", "Restricted"`},
		},
		"ListForOne": {
			tiers + "  tests: [{from: [web], to: web, service: ssh, expect: Deny}]",
			[]string{"f:6:12: spec.tests[0].from: takes one value, and not a list"},
		},
		"EmptyList": {
			tiers + "  flows: [{name: a, from: [web], to: [web], services: []}]",
			[]string{"f:6:45: spec.flows[0].services: is empty: list at least one item"},
		},
		"Twice": {header + "  tiers: [{name: a}, {name: a}]", []string{`f:5:22: spec.tiers[1]: "a" is listed twice: rename or remove one`}},
		"Rule":  {tiers + "  networks: [{name: n1, groupID: web}]", []string{"f:6:34: spec.networks[0].groupID: write Neutron's id, a UUID, and not a name"}},
		"Octal": {
			tiers + "  flows: [{name: a, from: [web], to: [web], services: [ssh], priority: 0100}]",
			[]string{"f:6:72: spec.flows[0].priority: YAML reads 0100 as octal, so this is 64: remove the leading zeros"},
		},
		"Metadata": {
			strings.Replace(tiers, "namespace: default", "namspace: a, labels: {v: 1.0}", 1),
			[]string{
				`f:3:21: metadata.namspace: unknown field: did you mean "namespace"?`,
				`f:3:46: metadata.labels.v: YAML does not read 1.0 as text: write "1.0", with the quotes`,
			},
		},
		"Unclaimed": {
			strings.Replace(tiers, ".m.crossplane.io/v1alpha1\nkind: ", ".crossplane.io/v1alpha1\nkind: X", 1),
			[]string{"f:4:1: spec.claimRef: without a claim there is no namespace for the groups: create a CloudNetworkPolicyClaim or a CloudNetworkPolicy instead"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := texts(one(t, c.text).Check(Guardrails{}).Problems)
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestNearMissesOfOurKinds(t *testing.T) {
	for text, want := range map[string]bool{
		"{apiVersion: policy.neutron.crossplane.io/v1alpha1, kind: CloudNetworkPolicy}":   true,
		"{apiVersion: policy.neutron.m.crossplane.io/v1, kind: CloudNetworkPolicy}":       true,
		"{apiVersion: policy.neutron.m.crossplane.io/v1alpha1, kind: NetworkPolicy}":      true,
		"{apiVersion: v1, kind: cloudnetworkpolicy}":                                      true,
		"{apiversion: policy.neutron.m.crossplane.io/v1alpha1, kind: CloudNetworkPolicy}": true,
		"{apiVersion: policy.neutron.fn.crossplane.io/v1alpha1, kind: Guardrail}":         true,
		"{apiVersion: neutron.crossplane.io/v1alpha1, kind: SecurityGroup}":               true,
		"{spec: {tiers: []}}": true,

		"{apiVersion: policy.neutron.m.crossplane.io/v1alpha1, kind: CloudNetworkPolicy}": false,
		"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy}":                         false,
		"{apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy}":                           false,
		"{apiVersion: ec2.aws.m.upbound.io/v1beta1, kind: SecurityGroup}":                 false,
		"{apiVersion: bedrock.aws.m.upbound.io/v1beta1, kind: Guardrail}":                 false,
		"{replicas: 3}": false,
	} {
		if got := one(t, text).IsMistaken(); got != want {
			t.Errorf("%s: mistaken is %t, want %t", text, got, want)
		}
	}
}

func TestEveryCRDHasItsKind(t *testing.T) {
	files, err := fs.Glob(packages.Schemas, "provider/crds/*")
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d CRDs: %v", len(files), err)
	}
	known := 0
	for _, k := range kinds {
		if _, err := k.schema(); err != nil {
			t.Errorf("%s: %v", k.name, err)
		}
		if k.role == providerRole || k.role == clusterGuardrailsRole {
			known++
		}
	}
	if known != len(files) {
		t.Errorf("%d of the provider's kinds are known, and it has the CRDs %v", known, files)
	}
}
