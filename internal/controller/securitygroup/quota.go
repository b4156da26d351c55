package securitygroup

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// defaultRules is how many rules a new group usually starts with. They count against the quota.
const defaultRules = 2

// stillOverQuota repeats the refusal of the last create while the project has no room. Each try
// would write to the object, and so have its policy composed again. Neutron's count of what is
// used can be out of date, so even a full quota is tried now and then.
func (e *external) stillOverQuota(ctx context.Context, sg *v1alpha1.SecurityGroup) error {
	last := sg.GetCondition(v1alpha1.TypeSubResourcesReady)
	if last.Reason != v1alpha1.ReasonQuotaExceeded || last.ObservedGeneration != sg.Generation ||
		time.Since(meta.GetExternalCreateFailed(sg)) > rulesync.SlowestRetry*e.PollInterval {
		return nil
	}
	q := e.Conn.Quotas(ctx, e.Conn.Project(sg.Spec.ForProvider.ProjectID), e.Request.Since)
	if !q.Groups.Lacks(1) && !q.Rules.Lacks(defaultRules) {
		return nil
	}
	return status.Is(v1alpha1.ReasonQuotaExceeded, "%s", last.Message)
}
