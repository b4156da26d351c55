//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// The steps are those of docs/guides/move-claim.md.
func TestClaimMovesToXR(t *testing.T) {
	f := newFleet(t, "web", "app", "db")
	const tiers = "  tiers:\n"
	f.RollOut(f.Policy(shopClaim))
	f.wantWrites("app: shop-app", "db: shop-db", "web: shop-web")
	groups, ports := f.Groups(), f.readPorts()

	claim := f.Policy(shopClaim, tiers, "  managementPolicies: [Observe, Create, Update]\n"+tiers)
	orphaning := f.RollOut(claim)
	f.Await(claim, "telling of its policies", func(s tenant.Status) bool {
		return strings.HasPrefix(s.GetCondition(v1alpha1.TypePolicyApplied).Message, allTiers+"managementPolicies lack Delete")
	})
	f.Kubectl("delete", "cloudnetworkpolicyclaim", claim.GetName(), "--timeout", tenant.Patience.String())

	var imports []string
	for _, tier := range orphaning.Tiers {
		start := "{name: " + tier.Name + ", attachTo"
		imports = append(imports, start, fmt.Sprintf("{import: {id: %s}, %s", tier.GroupID, start[1:]))
	}
	f.RollOut(f.Policy(shopXR, append(imports, tiers, "  managementPolicies: [Observe]\n"+tiers)...))
	xr := f.Policy(shopXR, imports...)
	if diff := cmp.Diff(orphaning.Tiers, f.RollOut(xr).Tiers); diff != "" {
		t.Errorf("status.tiers: -claim, +XR:\n%s", diff)
	}
	f.wantOnlyOwnerTagsWritten()
	if diff := cmp.Diff(groups, f.Groups(), lessOwnerTags) + cmp.Diff(ports, f.readPorts()); diff != "" {
		t.Errorf("groups and ports: -before, +after:\n%s", diff)
	}

	t.Log("The groups are now the XR's to delete, though it found them on their ports.")
	f.Remove(xr)
}
