package compat

import (
	"os"
	"slices"
	"strings"
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
)

const packageDir = "../../package"

func load(t *testing.T, dir string) []crds.Kind {
	t.Helper()
	kinds, err := crds.Load(os.DirFS(dir))
	if err != nil {
		t.Fatalf("%s: %v", dir, err)
	}
	return kinds
}

func TestNoSchemaBreaksTheLastRelease(t *testing.T) {
	if found := breaks(load(t, "baseline"), load(t, packageDir)); len(found) > 0 {
		t.Errorf("these changes break what was written for the last release; see docs/reference/compatibility.md:\n%s", strings.Join(found, "\n"))
	}
}

type schema = extv1.JSONSchemaProps

// at returns an edit of the field at a path, in which [] is a list's items.
func at(path string, edit func(*schema)) func(crds.Kind) {
	var descend func(*schema, []string)
	descend = func(s *schema, steps []string) {
		switch {
		case len(steps) == 0:
			edit(s)
		case steps[0] == "[]":
			descend(elements(s), steps[1:])
		default:
			field := s.Properties[steps[0]]
			descend(&field, steps[1:])
			s.Properties[steps[0]] = field
		}
	}
	return func(k crds.Kind) { descend(k.Schema(), strings.Fields(path)) }
}

func TestEachBreakIsCaught(t *testing.T) {
	const (
		group, policy, claim, input = "SecurityGroup", "CloudNetworkPolicy", "CloudNetworkPolicyClaim", "Guardrails"

		params = "spec forProvider "
		entry  = params + "rules [] "
		labels = params + "securityGroupSelector matchLabels "
	)
	number := func(n int64) *int64 { return &n }
	// With no report, the change is harmless.
	cases := map[string]struct {
		kind   string
		edit   func(crds.Kind)
		report string
	}{
		"FieldRemoved":        {group, at(entry, func(s *schema) { delete(s.Properties, "icmp") }), "SecurityGroup.spec.forProvider.rules[].icmp: was removed"},
		"StatusFieldRemoved":  {claim, at("status", func(s *schema) { delete(s.Properties, "tiers") }), "status.tiers: was removed"},
		"InputFieldRemoved":   {input, at("", func(s *schema) { delete(s.Properties, "maxRules") }), "Guardrails.maxRules: was removed"},
		"NowRequired":         {policy, at("spec", func(s *schema) { s.Required = append(s.Required, "flows") }), "spec.flows: is now required"},
		"NewAndRequired":      {input, at("", func(s *schema) { s.Properties["x"], s.Required = schema{}, []string{"x"} }), "x: is now required"},
		"EnumNarrowed":        {policy, at("spec flows [] sides", func(s *schema) { s.Enum = s.Enum[1:] }), "sides: has a narrower enum"},
		"EnumAdded":           {group, at(params+"name", func(s *schema) { s.Enum = []extv1.JSON{{Raw: []byte(`"a"`)}} }), "narrower enum"},
		"MinimumRaised":       {input, at("maxRules", func(s *schema) { *s.Minimum++ }), "narrower minimum"},
		"MaximumAdded":        {input, at("maxRules", func(s *schema) { s.Maximum = new(9.0) }), "narrower maximum"},
		"MinimumExclusive":    {input, at("maxRules", func(s *schema) { s.ExclusiveMinimum = true }), "ExclusiveMinimum"},
		"MinLengthAdded":      {group, at(params+"name", func(s *schema) { s.MinLength = number(1) }), "narrower minLength"},
		"MaxLengthLowered":    {group, at(entry+"remote cidrs []", func(s *schema) { *s.MaxLength-- }), "cidrs[]: has a narrower maxLength"},
		"MinItemsRaised":      {claim, at("spec tiers", func(s *schema) { *s.MinItems++ }), "narrower minItems"},
		"MaxItemsLowered":     {claim, at("spec tiers", func(s *schema) { *s.MaxItems-- }), "narrower maxItems"},
		"MinPropertiesAdded":  {group + "Rule", at(labels, func(s *schema) { s.MinProperties = number(1) }), "narrower minProperties"},
		"MaxPropertiesFewer":  {group + "Rule", at(labels, func(s *schema) { *s.MaxProperties-- }), "narrower maxProperties"},
		"MapValueBounded":     {group + "Rule", at(labels+"[]", func(s *schema) { s.MaxLength = number(1) }), "narrower maxLength"},
		"PatternChanged":      {policy, at("spec networks [] fqdns []", func(s *schema) { s.Pattern = "^a$" }), "has a new pattern"},
		"PatternAdded":        {group, at(params+"name", func(s *schema) { s.Pattern = "^a$" }), "has a new pattern"},
		"DefaultChanged":      {policy, at("spec providerConfigRef", func(s *schema) { s.Default = &extv1.JSON{Raw: []byte("{}")} }), "changed its default"},
		"DefaultRemoved":      {group, at(params, func(s *schema) { s.Default = nil }), "changed its default"},
		"DefaultAdded":        {group, at(params+"stateful", func(s *schema) { s.Default = &extv1.JSON{Raw: []byte("true")} }), "changed its default"},
		"NewWithDefault":      {policy, at("spec", func(s *schema) { s.Properties["x"] = schema{Default: &extv1.JSON{}} }), "is new and has a default"},
		"RuleAdded":           {policy, at("spec", func(s *schema) { s.XValidations = extv1.ValidationRules{{Rule: "false"}} }), "new CEL rule: false"},
		"RuleOfOldField":      {policy, at("spec", func(s *schema) { s.XValidations = extv1.ValidationRules{{Rule: "!has(self.flows) || false"}} }), "new CEL rule"},
		"RuleOfNewField":      {policy, at("spec", func(s *schema) { s.XValidations = extv1.ValidationRules{{Rule: "!has(self.x) || false"}} }), ""},
		"RuleChanged":         {group, at(entry, func(s *schema) { s.XValidations[0].Rule = "false" }), "new CEL rule: false"},
		"RuleWidened":         {group, at(entry, func(s *schema) { s.XValidations[0].Rule += " || true" }), ""},
		"RuleSeemsWidened":    {group, at(entry, func(s *schema) { s.XValidations[0].Rule += " || true ? false : false" }), "new CEL rule"},
		"RuleAlsoOnCreate":    {group, at(params, func(s *schema) { s.XValidations[0].OptionalOldSelf = new(true) }), "new CEL rule"},
		"TypeChanged":         {group, at(params+"stateful", func(s *schema) { s.Type = "string" }), "changed its type"},
		"FormatAdded":         {group, at(params+"name", func(s *schema) { s.Format = "uuid" }), "Format"},
		"ListTypeChanged":     {group, at(params+"tags", func(s *schema) { s.XListType = new("set") }), "XListType"},
		"ItemsDropped":        {group, at(params+"tags", func(s *schema) { s.Items = nil }), "changed what it holds"},
		"KindRemoved":         {claim, func(k crds.Kind) { k.Name = "other" }, "CloudNetworkPolicyClaim: was removed"},
		"ShortNameRemoved":    {group, func(k crds.Kind) { k.Spec.Names.ShortNames = nil }, "no longer goes by nsg"},
		"ScopeChanged":        {group, func(k crds.Kind) { k.Spec.Scope = extv1.ClusterScoped }, "changed its scope"},
		"VersionRenamed":      {group, func(k crds.Kind) { k.Spec.Versions[0].Name = "v9" }, "no longer serves"},
		"VersionNotServed":    {group, func(k crds.Kind) { k.Spec.Versions[0].Served = false }, "no longer serves"},
		"StatusNoSubresource": {group, func(k crds.Kind) { k.Spec.Versions[0].Subresources = nil }, "subresources"},
		"ColumnChanged":       {group, func(k crds.Kind) { k.Version().AdditionalPrinterColumns[0].JSONPath = ".x" }, "column SYNCED"},
		"OtherComposition":    {policy, func(k crds.Kind) { k.XRD.Spec.DefaultCompositionRef = nil }, "changed the Composition"},

		"FieldAdded":     {kind: policy, edit: at("spec", func(s *schema) { s.Properties["x"] = schema{Required: []string{"y"}} })},
		"NowOptional":    {kind: group, edit: at(entry, func(s *schema) { s.Required = nil })},
		"EnumWidened":    {kind: group, edit: at(entry+"direction", func(s *schema) { s.Enum = append(s.Enum, extv1.JSON{Raw: []byte(`"both"`)}) })},
		"BoundsWidened":  {kind: claim, edit: at("spec tiers", func(s *schema) { s.MinItems, s.MaxItems = nil, number(*s.MaxItems+1) })},
		"PatternRemoved": {kind: policy, edit: at("spec networks [] fqdns []", func(s *schema) { s.Pattern = "" })},
		"RuleRemoved":    {kind: group, edit: at(entry, func(s *schema) { s.XValidations = s.XValidations[1:] })},
		"Reworded":       {kind: group, edit: at(entry, func(s *schema) { s.Description, s.XValidations[0].Message = "a", "b" })},
		"ShortNameAdded": {kind: policy, edit: func(k crds.Kind) { k.Spec.Names.ShortNames = append(k.Spec.Names.ShortNames, "x") }},
	}
	kinds := load(t, packageDir)
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			was := kinds[slices.IndexFunc(kinds, func(k crds.Kind) bool { return k.Spec.Names.Kind == tc.kind })]
			now := crds.Kind{CustomResourceDefinition: was.DeepCopy(), XRD: was.XRD.DeepCopy()}
			tc.edit(now)
			got := breaks([]crds.Kind{was}, []crds.Kind{now})
			if tc.report == "" && len(got) > 0 || tc.report != "" && (len(got) != 1 || !strings.Contains(got[0], tc.report)) {
				t.Errorf("want only %q, got %q", tc.report, got)
			}
		})
	}
}
