// Package examples holds only tests, which keep the examples and the manual true.
package examples

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

var (
	checkout = os.DirFS("..")

	separator  = regexp.MustCompile(`(?m)^---\s*$`)
	policyKind = regexp.MustCompile(`(?m)^kind: (` + v1alpha1.Kind + `|` + v1alpha1.ClaimKind + `)\s*$`)
	serviceRow = regexp.MustCompile("`([a-z0-9-]+)` \\| `([^|]+)` \\|")
)

type policyObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              v1alpha1.PolicySpec `json:"spec"`
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := fs.ReadFile(checkout, file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// policies returns the documents of a YAML stream that are policies.
func policies(t *testing.T, file, stream string) []policyObject {
	t.Helper()
	var out []policyObject
	for _, text := range separator.Split(stream, -1) {
		if !policyKind.MatchString(text) {
			continue
		}
		var m policyObject
		if err := yaml.UnmarshalStrict([]byte(text), &m); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		out = append(out, m)
	}
	return out
}

func guardrailsIn(t *testing.T, text string) policy.Guardrails {
	t.Helper()
	var o guardrailsv1.ClusterGuardrails
	if err := yaml.UnmarshalStrict([]byte(text), &o); err != nil {
		t.Fatal(err)
	}
	return policy.Guardrails{Name: o.Name, ClusterGuardrailsSpec: o.Spec}
}

// An outcome is what the policies of one file compile to.
type outcome struct {
	Rules int
	// Warnings are field paths.
	Warnings []string
}

// compile fails the test if a policy has an error, as it has if one of its own tests fails.
func compile(t *testing.T, file string, manifests []policyObject, more ...policy.Guardrails) outcome {
	t.Helper()
	var o outcome
	for _, m := range manifests {
		env := policy.Env{Namespace: m.Namespace, Guardrails: more}
		if strings.HasPrefix(m.Namespace, "team-") {
			env.Guardrails = append(env.Guardrails, guardrailsIn(t, read(t, "examples/teams/guardrails.yaml")))
		}
		result := policy.Compile(m.Name, &m.Spec, env)
		for _, f := range result.Findings.Of(policy.Error) {
			t.Errorf("%s: %s", file, f)
		}
		for _, f := range result.Findings.Of(policy.Warning) {
			t.Logf("%s: warning: %s", file, f)
			o.Warnings = append(o.Warnings, f.Path)
		}
		for _, g := range result.Groups {
			o.Rules += g.Size()
		}
	}
	slices.Sort(o.Warnings)
	return o
}

func TestExamplesCompile(t *testing.T) {
	want := map[string]outcome{
		"examples/cluster-api/policy.yaml": {Rules: 29},
		"examples/deny/policy.yaml":        {Rules: 15},
		"examples/kubernetes/policy.yaml":  {Rules: 50},
		"examples/shop/claim.yaml":         {Rules: 23},
		"examples/shop/xr.yaml":            {Rules: 23},
		"examples/teams/billing.yaml":      {Rules: 5},
		"examples/teams/ops.yaml":          {Rules: 11},
		"examples/teams/shop.yaml":         {Rules: 7},
		// These warn of Restricted tiers whose hosts reach DHCP, metadata and DNS through another.
		"examples/kubespray/policy.yaml": {Rules: 15, Warnings: []string{"spec.tiers[1]", "spec.tiers[2]", "spec.tiers[3]", "spec.tiers[4]", "spec.tiers[5]"}},
		"examples/slurm/policy.yaml":     {Rules: 5, Warnings: []string{"spec.tiers[1]"}},
	}
	got := map[string]outcome{}
	err := fs.WalkDir(checkout, "examples", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".yaml" {
			return err
		}
		if found := policies(t, file, read(t, file)); found != nil {
			got[file] = compile(t, file, found)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestNoBlockOrDenyOfThePlatformsSpoilsAnExample(t *testing.T) {
	for name, spec := range map[string]string{
		"Block":  `block: [{name: b, cidrs: [192.0.2.0/24, 203.0.113.7, 10.0.0.0/28]}]`,
		"Deny":   `baseline: [{name: in, from: [192.0.2.0/24], services: [any], action: Deny}, {name: out, to: [192.0.2.0/24], services: [any], action: Deny}]`,
		"NoMail": `baseline: [{name: mail, to: [anywhere], services: [smtp], action: Deny}]`,
	} {
		g := guardrailsIn(t, "{metadata: {name: g}, spec: {"+spec+"}}")
		for _, file := range exampleFiles(t) {
			found := policies(t, file, read(t, file))
			if diff := cmp.Diff(compile(t, file, found).Warnings, compile(t, file+" under "+name, found, g).Warnings); diff != "" {
				t.Errorf("%s: warnings: -alone, +under %s:\n%s", file, name, diff)
			}
		}
	}
}

func TestShopIsTheSameAsClaimAndXR(t *testing.T) {
	spec := func(file string) v1alpha1.PolicySpec { return policies(t, file, read(t, file))[0].Spec }
	if diff := cmp.Diff(spec("examples/shop/claim.yaml"), spec("examples/shop/xr.yaml")); diff != "" {
		t.Errorf("-claim, +xr:\n%s", diff)
	}
}

func TestPoliciesInTheManualHaveNoWarnings(t *testing.T) {
	count := 0
	for _, page := range manual(t) {
		for _, b := range parsePage(read(t, page)).blocks {
			found := policies(t, page, b.text)
			count += len(found)
			if o := compile(t, page, found); o.Warnings != nil {
				t.Errorf("%s:%d: a policy has warnings at %v", page, b.line, o.Warnings)
			}
		}
	}
	if count == 0 {
		t.Error("found no policy in the manual")
	}
}

func TestManualListsTheBuiltInServices(t *testing.T) {
	_, section, _ := strings.Cut(read(t, "docs/reference/policy.md"), "\n### Built-in services\n")
	section, _, _ = strings.Cut(section, "\n#")
	listed := map[string][]string{}
	for _, row := range serviceRow.FindAllStringSubmatch(section, -1) {
		listed[row[1]] = strings.Split(row[2], "`, `")
	}
	if diff := cmp.Diff(policy.Catalogue(), listed); diff != "" {
		t.Errorf("-catalogue, +docs/reference/policy.md:\n%s", diff)
	}
}
