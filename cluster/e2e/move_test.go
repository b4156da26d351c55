//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// The steps are those of docs/policy-status.md.
func TestClaimMovesToXR(t *testing.T) {
	f := newFleet(t, "web", "app", "db")
	const tiers = "  tiers:\n"
	f.rollOut(f.policy(shopClaim))
	f.wantWrites("app: shop-app", "db: shop-db", "web: shop-web")
	groups, ports := f.groups(), f.readPorts()

	claim := f.policy(shopClaim, tiers, "  managementPolicies: [Observe, Create, Update]\n"+tiers)
	orphaning := f.rollOut(claim)
	f.await(claim, "telling of its policies", func(s status) bool {
		return strings.HasPrefix(s.GetCondition(v1alpha1.TypePolicyApplied).Message, allTiers+"managementPolicies lack Delete")
	})
	f.kubectl("delete", "cloudnetworkpolicyclaim", claim.GetName(), "--timeout", patience.String())

	var imports []string
	for _, tier := range orphaning.Tiers {
		start := "{name: " + tier.Name + ", attachTo"
		imports = append(imports, start, fmt.Sprintf("{import: {id: %s}, %s", tier.GroupID, start[1:]))
	}
	f.rollOut(f.policy(shopXR, append(imports, tiers, "  managementPolicies: [Observe]\n"+tiers)...))
	xr := f.policy(shopXR, imports...)
	if diff := cmp.Diff(orphaning.Tiers, f.rollOut(xr).Tiers); diff != "" {
		t.Errorf("status.tiers: -claim, +XR:\n%s", diff)
	}
	if writes := f.proxy.Writes(); len(writes) > 0 {
		t.Errorf("the move wrote to Neutron: %v", writes)
	}
	if diff := cmp.Diff(groups, f.groups()) + cmp.Diff(ports, f.readPorts()); diff != "" {
		t.Errorf("groups and ports: -before, +after:\n%s", diff)
	}

	t.Log("The groups are now the XR's to delete, though it found them on their ports.")
	f.remove(xr)
}
