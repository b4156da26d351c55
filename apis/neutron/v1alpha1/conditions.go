package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// TypeProgressing is True while the provider expects to get closer to the spec
// with no help. Its reason is ReasonSettled, or one of TypeSubResourcesReady's,
// or ReasonUpdating or ReasonUpdateFailed for the resource's own fields.
const TypeProgressing xpv2.ConditionType = "Progressing"

// Reasons of TypeProgressing.
const (
	// ReasonSettled means that there is nothing to do.
	ReasonSettled xpv2.ConditionReason = "Settled"
	// ReasonUpdating means that a name, description, tag or stateful is being changed.
	ReasonUpdating xpv2.ConditionReason = "Updating"
	// ReasonUpdateFailed means that Neutron refused such a change.
	ReasonUpdateFailed xpv2.ConditionReason = "UpdateFailed"
	// ReasonDeleting means that the resource is being deleted.
	ReasonDeleting xpv2.ConditionReason = "Deleting"
)

// TypeSubResourcesReady is True when Neutron holds exactly the wanted rules,
// judged by their content.
const TypeSubResourcesReady xpv2.ConditionType = "SubResourcesReady"

// Reasons of TypeSubResourcesReady.
const (
	// ReasonApplied means that every rule is in place.
	ReasonApplied xpv2.ConditionReason = "Applied"
	// ReasonApplying means that rules are being added or removed.
	ReasonApplying xpv2.ConditionReason = "Applying"
	// ReasonWaitingForReference means that a named object has no id yet.
	ReasonWaitingForReference xpv2.ConditionReason = "WaitingForReference"
	// ReasonRejected means that Neutron or the provider refused the spec or a rule of it.
	ReasonRejected xpv2.ConditionReason = "Rejected"
	// ReasonQuotaExceeded means that the project has no room for a group or a rule.
	ReasonQuotaExceeded xpv2.ConditionReason = "QuotaExceeded"
	// ReasonRevocationBlocked means that an unwanted rule is still in force.
	ReasonRevocationBlocked xpv2.ConditionReason = "RevocationBlocked"
	// ReasonDrifted means that the cloud differs and the management policies forbid correcting it.
	ReasonDrifted xpv2.ConditionReason = "Drifted"
	// ReasonConflict means that another object manages the same group, or holds a port.
	ReasonConflict xpv2.ConditionReason = "Conflict"
	// ReasonReleaseHeld means that an edited selector matches no port, so the ports that
	// it used to select keep their groups.
	ReasonReleaseHeld xpv2.ConditionReason = "ReleaseHeld"
	// ReasonNotFound means that the group to observe, adopt or add to cannot be identified.
	ReasonNotFound xpv2.ConditionReason = "NotFound"
	// ReasonMoving means that a policy's config is now for another project or region, so that
	// the policy is to delete this object and compose another.
	ReasonMoving xpv2.ConditionReason = "Moving"
	// ReasonMoveBlocked means the same, for a group that ports of the old project still carry.
	ReasonMoveBlocked xpv2.ConditionReason = "MoveBlocked"
	// ReasonDeletionBlocked means that ports still carry a policy's deleted group, which the
	// policy may take back.
	ReasonDeletionBlocked xpv2.ConditionReason = "DeletionBlocked"
	// ReasonUnreachable means that the cloud could not be read. The status is Unknown.
	ReasonUnreachable xpv2.ConditionReason = "Unreachable"
)

// Reasons of a rule that is applied, and allows less than it reads.
const (
	// ReasonExpired means that its expiresAt has passed.
	ReasonExpired xpv2.ConditionReason = "Expired"
	// ReasonNotExported means that its tierRef names no tier that is exported to its namespace.
	ReasonNotExported xpv2.ConditionReason = "NotExported"
	// ReasonBlocked means that guardrails block some of its addresses.
	ReasonBlocked xpv2.ConditionReason = "Blocked"
)

// Reasons of a config's Ready condition, besides Available.
const (
	// ReasonInvalidCredentials means that the Secret is missing or cannot be understood.
	ReasonInvalidCredentials xpv2.ConditionReason = "InvalidCredentials"
	// ReasonLoginFailed means that Keystone refused the credentials or did not answer.
	ReasonLoginFailed xpv2.ConditionReason = "LoginFailed"
)
