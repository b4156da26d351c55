package v1alpha1_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestSecurityGroup(t *testing.T) {
	var longTags []string
	for i := range 50 {
		longTags = append(longTags, fmt.Sprintf("t%0254d", i))
	}
	const entry = `direction: ingress, protocol: any, remote: {self: true}`
	cases := map[string]verdict{
		"Empty":                {},
		"NoRules":              {change: `rules: [], tags: []`},
		"RepeatedTag":          {change: `tags: [a, a]`},
		"MostAndLongestTags":   {change: `tags: [` + strings.Join(longTags, ",") + `]`},
		"ImportDefault":        {change: `import: {name: default}`},
		"ImportByNameAndTags":  {change: `import: {name: web, tags: [a]}`},
		"NameDefault":          {`name: default`, "name", "Neutron reserves the name default"},
		"NameDefaultInOddCase": {`name: DeFault`, "name", "Neutron reserves the name default"},
		"NameDefaultImported":  {`name: default, import: {name: default}`, "name", "leave name out"},
		"TagsDifferInCase":     {`tags: [Shop, b, shop]`, "tags", "differ only in case"},
		"TagEmpty":             {`tags: [""]`, "tags[0]", "at least 1"},
		"TagsTooMany":          {`tags: [a,` + strings.Join(longTags, ",") + `]`, "tags", "at most 50"},
		"ImportEmpty":          {`import: {}`, "import", "would match any group"},
		"ImportTagsEmpty":      {`import: {tags: []}`, "import.tags", "would match any group"},
		"ImportNameEmpty":      {`import: {name: ""}`, "import.name", "at least 1"},
		"ImportTwoWays":        {`import: {name: web, id: ` + someID + `}`, "import", "either id, or name and tags"},
		"ImportIDIsAName":      {`import: {id: web}`, "import.id", "a UUID"},
		"UnmanagedRules":       {`unmanagedRules: Ignore`, "unmanagedRules", `"Delete", "Report"`},
		"UpdateStrategy":       {`updateStrategy: Replace`, "updateStrategy", `"MakeBeforeBreak", "RevokeFirst"`},
		"EntriesShareAName":    {`rules: [{name: a, ` + entry + `}, {name: a, ` + entry + `}]`, "rules[1]", "Duplicate"},
		// With a slash, its marker would be a rule object's.
		"EntryNameWithSlash": {`rules: [{name: a/b, ` + entry + `}]`, "rules[0].name", "letters, digits, dots"},
	}
	namedDefault := map[string]verdict{
		"NoOtherName": {``, "name", "defaults to metadata.name"},
		"EmptyName":   {`name: ""`, "name", "defaults to metadata.name"},
		"OtherName":   {change: `name: web`},
		"Imported":    {change: `import: {name: default}`},
	}
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for name, v := range cases {
			t.Run(name, func(t *testing.T) { v.check(t, "spec.forProvider", try(t, c, group(changed(t, "{}", v.change)))) })
		}
		for name, v := range namedDefault {
			t.Run("ObjectNamedDefault"+name, func(t *testing.T) {
				o := group(changed(t, "{}", v.change))
				o.SetName("default")
				v.check(t, "spec.forProvider", try(t, c, o))
			})
		}
	})
}

func TestSecurityGroupRule(t *testing.T) {
	cases := map[string]verdict{
		"ByRef":           {change: `securityGroupRef: {name: web}`},
		"ByLabels":        {change: `securityGroupSelector: {matchLabels: {a: b}}`},
		"ByController":    {change: `securityGroupSelector: {matchControllerRef: true}`},
		"NoGroup":         {``, "", "exactly one of securityGroupRef"},
		"TwoGroups":       {`securityGroupRef: {name: web}, securityGroupID: ` + someID, "", "exactly one of securityGroupRef"},
		"SelectorEmpty":   {`securityGroupSelector: {}`, "securityGroupSelector", "would match anything"},
		"SelectorVacuous": {`securityGroupSelector: {matchLabels: {}, matchControllerRef: false}`, "securityGroupSelector", "would match anything"},
		"IDIsAName":       {`securityGroupID: web`, "securityGroupID", "a UUID"},
	}
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for name, v := range cases {
			t.Run(name, func(t *testing.T) {
				v.check(t, "spec.forProvider", try(t, c, ruleObject(changed(t, validRule, v.change))))
			})
		}
	})
}

func TestConfigs(t *testing.T) {
	const (
		local   = "ProviderConfig"
		cluster = "ClusterProviderConfig"
	)
	valid := map[string]string{
		local:   `{credentials: {secretRef: {name: a, key: b}}}`,
		cluster: `{credentials: {secretRef: {namespace: c, name: a, key: b}}}`,
	}
	cases := map[string]map[string]verdict{
		local: {
			"AsItIs":        {},
			"NoCredentials": {`credentials: null`, "credentials", "Required"},
			"FromAFile":     {`credentials: {source: Filesystem, secretRef: {name: a, key: b}}`, "credentials.source", `"Secret"`},
			"NoKey":         {`credentials: {secretRef: {name: a}}`, "credentials.secretRef.key", "Required"},
			"EmptyName":     {`credentials: {secretRef: {name: "", key: b}}`, "credentials.secretRef", "write the Secret's name"},
			"HastyRetries": {
				`reconciliationPolicy: {exponentialFailureRateLimiter: {baseDelay: 1ms}}`,
				"reconciliationPolicy.exponentialFailureRateLimiter.baseDelay", "at least 1s",
			},
		},
		cluster: {
			"AsItIs":           {},
			"SomeNamespaces":   {change: `allowedNamespaces: [a, b-1]`},
			"FromEnvironment":  {`credentials: {source: Environment, secretRef: {namespace: c, name: a, key: b}}`, "credentials.source", `"Secret"`},
			"NoNamespace":      {`credentials: {secretRef: {name: a, key: b}}`, "credentials.secretRef.namespace", "Required"},
			"EmptyNamespace":   {`credentials: {secretRef: {namespace: "", name: a, key: b}}`, "credentials.secretRef", "write the Secret's namespace"},
			"NamespacesEmpty":  {`allowedNamespaces: []`, "allowedNamespaces", "list at least one namespace"},
			"NamespacePattern": {`allowedNamespaces: ["team-*"]`, "allowedNamespaces[0]", "with no wildcard"},
		},
	}
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for kind, verdicts := range cases {
			for name, v := range verdicts {
				t.Run(kind+name, func(t *testing.T) { v.check(t, "spec", try(t, c, object(kind, changed(t, valid[kind], v.change)))) })
			}
		}
		t.Run("LocalConfigNamesNoNamespace", func(t *testing.T) {
			err := c.Create(t.Context(), object(local, parse(t, valid[cluster])), client.DryRunAll)
			if want := `unknown field "spec.credentials.secretRef.namespace"`; err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("want %s, got %v", want, err)
			}
		})
	})
}

func TestImmutableFields(t *testing.T) {
	const (
		byRef      = `securityGroupRef: {name: web}`
		bySelector = `securityGroupSelector: {matchLabels: {a: b}}`
		byID       = `securityGroupID: ` + someID
		moved      = "a rule cannot move to another group"
		imported   = "import cannot be added or changed"
	)
	cases := map[string]struct {
		isRule, hasGroup bool
		from             string
		to               verdict
	}{
		"ProjectChanged":      {from: `projectID: a`, to: verdict{`projectID: b`, "projectID", "cannot change"}},
		"ProjectAdded":        {to: verdict{`projectID: b`, "projectID", "cannot change"}},
		"ProjectRemoved":      {from: `projectID: a`, to: verdict{``, "projectID", "cannot change"}},
		"ImportCorrected":     {from: `import: {name: a}`, to: verdict{change: `import: {name: b}`}},
		"ImportChanged":       {hasGroup: true, from: `import: {name: a}`, to: verdict{`import: {name: b}`, "import", imported}},
		"ImportAdded":         {hasGroup: true, to: verdict{`import: {name: b}`, "import", imported}},
		"ImportRemoved":       {hasGroup: true, from: `import: {name: a}`},
		"RestOfGroupChanged":  {hasGroup: true, from: `projectID: a, import: {name: a}`, to: verdict{change: `projectID: a, import: {name: a}, name: b, stateful: false, tags: [c]`}},
		"RefChanged":          {isRule: true, from: byRef, to: verdict{`securityGroupRef: {name: db}`, "", moved}},
		"SelectorChanged":     {isRule: true, from: bySelector, to: verdict{`securityGroupSelector: {matchLabels: {a: c}}`, "", moved}},
		"IDChanged":           {isRule: true, from: byID, to: verdict{strings.Replace(byID, "6f1c", "7f1c", 1), "", moved}},
		"RefReplacedByID":     {isRule: true, from: byRef, to: verdict{byID, "", moved}},
		"RestOfRuleChanged":   {isRule: true, from: bySelector, to: verdict{change: bySelector + `, direction: egress, protocol: udp, remote: {self: true}`}},
		"BadEditAfterGoodOne": {isRule: true, from: byRef, to: verdict{byRef + `, protocol: gre`, "ports", "have ports"}},
	}
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for name, tc := range cases {
			t.Run(name, func(t *testing.T) {
				base, build := "{}", group
				if tc.isRule {
					base, build = validRule, ruleObject
				}
				o := build(changed(t, base, tc.from))
				o.SetName("")
				o.SetGenerateName("test-")
				if err := c.Create(t.Context(), o); err != nil {
					t.Fatal(err)
				}
				if tc.hasGroup {
					status := client.RawPatch(types.MergePatchType, []byte(`{"status": {"atProvider": {"id": "`+someID+`"}}}`))
					if err := c.Status().Patch(t.Context(), o, status); err != nil {
						t.Fatal(err)
					}
				}
				o.Object["spec"] = tree{"forProvider": changed(t, base, tc.to.change)}
				tc.to.check(t, "spec.forProvider", causes(t, c.Update(t.Context(), o, client.DryRunAll)))
			})
		}
	})
}

func TestExamples(t *testing.T) {
	files, err := filepath.Glob("../../../examples/provider/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for _, file := range files {
			t.Run(filepath.Base(file), func(t *testing.T) {
				f, err := os.Open(file)
				if err != nil {
					t.Fatal(err)
				}
				defer f.Close()
				for decoder := yaml.NewYAMLToJSONDecoder(f); ; {
					var o unstructured.Unstructured
					if err := decoder.Decode(&o); errors.Is(err, io.EOF) {
						return
					} else if err != nil {
						t.Fatal(err)
					}
					if err := c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(&o), client.FieldOwner("test"), client.DryRunAll); err != nil {
						t.Errorf("%s %s: %v", o.GetKind(), o.GetName(), err)
					}
				}
			})
		}
	})
}

// Server-side apply turns an object that loses its last field into a null.
func TestApplyCanRemoveTheLastRule(t *testing.T) {
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		name := "emptied-" + rand.String(8)
		for _, o := range []*unstructured.Unstructured{groupOf(parse(t, validRule)), group(tree{})} {
			o.SetName(name)
			if err := c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("test")); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// Without its entry, a selector would select more than it says.
func TestANullInASelectorIsKept(t *testing.T) {
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for _, o := range []*unstructured.Unstructured{
			object("PortAttachment", parse(t, "forProvider: {targets: [{name: a, groupRefs: [{name: web}], serverMetadata: {role: web, env: }}]}")),
			ruleObject(changed(t, validRule, "securityGroupSelector: {matchLabels: {role: web, env: }}")),
		} {
			if got := try(t, c, o); len(got) > 0 || !strings.Contains(fmt.Sprint(o.Object["spec"]), "map[env: role:web]") {
				t.Errorf("the %s is stored as %v, with the errors %v", o.GetKind(), o.Object["spec"], got)
			}
		}
	})
}
