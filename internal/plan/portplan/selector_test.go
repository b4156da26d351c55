package portplan

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

func TestUnmatched(t *testing.T) {
	for name, tc := range map[string]struct{ s, wider, want string }{
		"NameInPattern":    {`serverNames: [web-1, db-1]`, `serverNames: ["web-*"]`, `serverNames: [db-1]`},
		"PatternInPattern": {`serverNames: ["web-a*"]`, `serverNames: ["web-*"]`, ``},
		"WiderPattern":     {`serverNames: ["web-*"]`, `serverNames: ["web-a*", web-1, web-]`, `serverNames: ["web-*"]`},
		"MoreTags":         {`serverTags: [a, b]`, `serverTags: [a]`, ``},
		"FewerTags":        {`serverTags: [a]`, `serverTags: [a, b]`, `serverTags: [a]`},
		"OtherSortOfTag":   {`serverTags: [a], portTags: [b]`, `portTags: [a], serverTags: [b]`, `serverTags: [a], portTags: [b]`},
		"MoreKeys":         {`serverMetadata: {a: x, b: z}`, `serverMetadata: {a: x}`, ``},
		"OtherValue":       {`serverMetadata: {a: x}`, `serverMetadata: {a: z}`, `serverMetadata: {a: x}`},
		"EmptyIsAValue":    {`serverMetadata: {a: x}`, `serverMetadata: {b: ""}`, `serverMetadata: {a: x}`},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(text string) (s v1alpha1.PortSelector) {
				if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &s); err != nil {
					t.Fatal(err)
				}
				return s
			}
			if diff := cmp.Diff(parse(tc.want), Unmatched(parse(tc.s), parse(tc.wider))); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
