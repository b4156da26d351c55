package function

import (
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// leaving returns the objects that are in another project than the policy's config is now for. It
// returns none until the provider has looked at each under that config, and found no group in use.
func (c composer) leaving() []resourceKey {
	var keys []resourceKey
	config := policy.ProviderConfig(c.spec.ProviderConfigRef)
	for s, o := range c.observed {
		ref := o.GetProviderConfigReference()
		switch reason := current(o, neutron.TypeSubResourcesReady).Reason; {
		case o.GetDeletionTimestamp() != nil:
		case ref == nil || ref.Kind != config.Kind || ref.Name != config.Name,
			reason == "", reason == neutron.ReasonMoveBlocked, reason == neutron.ReasonUnreachable:
			return nil
		case reason == neutron.ReasonMoving:
			keys = append(keys, s)
		}
	}
	return keys
}

// move drops objects, which the provider deletes where they were. The next run composes them anew.
func (c composer) move(rsp *fnv1.RunFunctionResponse, leaving []resourceKey) error {
	for _, s := range leaving {
		delete(c.observed, s)
		delete(c.edits, s)
	}
	return c.hold(rsp, v1alpha1.ReasonApplying, "deleting the policy's groups in the project that it used before", "they are gone")
}
