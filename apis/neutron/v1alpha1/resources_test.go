package v1alpha1_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var validResources = map[string]string{
	"AddressGroup":     `{addresses: [192.0.2.0/24]}`,
	"RBACPolicy":       `{securityGroupRef: {name: web}, targetProjectID: 0123456789abcdef0123456789abcdef}`,
	"SecurityGroupLog": `{securityGroupRef: {name: web}}`,
}

func TestAddressGroupsPoliciesAndLogs(t *testing.T) {
	addresses := func(n int) string {
		return "addresses: [" + strings.Repeat(`"ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255/128",`, n) + "]"
	}
	const noRef = "securityGroupRef: null, "
	kinds := map[string]map[string]verdict{
		"AddressGroup": {
			"Empty":          {change: `addresses: []`},
			"Spellings":      {change: `addresses: [10.0.0.5/24, 10.0.0.5, 10.0.0.5, "2001:DB8::1", 10.0.0.0/255.0.0.0]`},
			"MostAddresses":  {change: addresses(2000)},
			"TooMany":        {addresses(2001), "addresses", "2000"},
			"HostName":       {`addresses: [example.org]`, "addresses[0]", "192.0.2"},
			"LengthTooGreat": {`addresses: [10.0.0.0/8, 10.0.0.0/33]`, "addresses[1]", "192.0.2"},
			"NameTooLong":    {`name: ` + strings.Repeat("x", 256), "name", "255"},
			"EmptyImport":    {`import: {}`, "import", "exactly one of id and name"},
			"TwoImports":     {`import: {name: a, id: ` + someID + `}`, "import", "exactly one of id and name"},
		},
		"RBACPolicy": {
			"GroupByID":        {change: noRef + `securityGroupID: ` + someID},
			"AddressesByRef":   {change: noRef + `addressGroupRef: {name: a}`},
			"AddressesByID":    {change: noRef + `addressGroupID: ` + someID},
			"EveryProject":     {change: `targetProjectID: "*"`},
			"NothingShared":    {noRef, "", "exactly one of"},
			"TwoShared":        {`addressGroupRef: {name: a}`, "", "exactly one of"},
			"NoTarget":         {`targetProjectID: null`, "targetProjectID", "Required"},
			"EmptyTarget":      {`targetProjectID: ""`, "targetProjectID", "not its name"},
			"TargetByName":     {`targetProjectID: shop`, "targetProjectID", "not its name"},
			"TargetInCapitals": {`targetProjectID: 0123456789ABCDEF0123456789ABCDEF`, "targetProjectID", "project's id"},
		},
		"SecurityGroupLog": {
			"GroupByID":    {change: noRef + `event: Drop, enabled: false, securityGroupID: ` + someID},
			"NoGroup":      {noRef, "", "exactly one of"},
			"TwoGroups":    {`securityGroupID: ` + someID, "", "exactly one of"},
			"EventUnknown": {`event: DROP`, "event", `"Accept", "Drop", "All"`},
			"EmptyImport":  {`import: {}`, "import", "exactly one of id and name"},
		},
	}
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for kind, cases := range kinds {
			for name, v := range cases {
				t.Run(kind+"/"+name, func(t *testing.T) {
					v.check(t, "spec.forProvider", try(t, c, object(kind, tree{"forProvider": changed(t, validResources[kind], v.change)})))
				})
			}
		}
	})
}

func TestAResourceKeepsItsProjectAndImport(t *testing.T) {
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for kind, base := range validResources {
			t.Run(kind, func(t *testing.T) {
				o := object(kind, tree{"forProvider": changed(t, base, "projectID: a")})
				o.SetName("")
				o.SetGenerateName("test-")
				edit := func(under string, v verdict) {
					next := o.DeepCopy()
					next.Object["spec"] = tree{"forProvider": changed(t, base, v.change)}
					v.check(t, under, causes(t, c.Update(t.Context(), next, client.DryRunAll)))
				}
				if err := c.Create(t.Context(), o); err != nil {
					t.Fatal(err)
				}
				edit("spec.forProvider", verdict{"projectID: b", "projectID", "cannot change"})
				edit("spec.forProvider", verdict{"", "projectID", "cannot change"})
				if kind == "RBACPolicy" {
					edit("", verdict{change: `projectID: a, securityGroupRef: null, addressGroupRef: {name: a}, targetProjectID: "*"`})
					return
				}
				edit("", verdict{change: "projectID: a, import: {name: a}"})
				if err := c.Status().Patch(t.Context(), o, client.RawPatch(types.MergePatchType, []byte(`{"status": {"atProvider": {"id": "`+someID+`"}}}`))); err != nil {
					t.Fatal(err)
				}
				edit("spec.forProvider", verdict{"projectID: a, import: {name: a}", "import", "cannot be added or changed"})
				edit("", verdict{change: "projectID: a, name: b"})
			})
		}
	})
}
