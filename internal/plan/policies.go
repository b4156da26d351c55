// Package plan has what the three planners below it share: ruleplan for one group's
// rules, portplan for the groups of ports, and rollout for an edit across objects.
package plan

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// Allows reports whether management policies include an action.
func Allows(policies xpv2.ManagementPolicies, action xpv2.ManagementAction) bool {
	return slices.Contains(policies, action) || slices.Contains(policies, xpv2.ManagementActionAll)
}
