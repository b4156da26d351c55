package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
)

// These are the accessors of managed resources that angryjet does not generate.

// GetReconciliationPolicy returns the resource's own retry policy, if it has one.
func (mg *SecurityGroup) GetReconciliationPolicy() *upjet.ReconciliationPolicy {
	return mg.Spec.ReconciliationPolicy
}

// ManagedStatus returns the part of the status that all managed resources share.
func (mg *SecurityGroup) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &mg.Status.ManagedResourceStatus
}

// GetLastHandledReconcileAt returns the last request to reconcile that was handled.
func (mg *SecurityGroup) GetLastHandledReconcileAt() string { return mg.Status.LastHandledReconcileAt }

// SetLastHandledReconcileAt notes that a request to reconcile was handled.
func (mg *SecurityGroup) SetLastHandledReconcileAt(token string) {
	mg.Status.LastHandledReconcileAt = token
}

// GetReconciliationPolicy returns the resource's own retry policy, if it has one.
func (mg *SecurityGroupRule) GetReconciliationPolicy() *upjet.ReconciliationPolicy {
	return mg.Spec.ReconciliationPolicy
}

// ManagedStatus returns the part of the status that all managed resources share.
func (mg *SecurityGroupRule) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &mg.Status.ManagedResourceStatus
}

// GetLastHandledReconcileAt returns the last request to reconcile that was handled.
func (mg *SecurityGroupRule) GetLastHandledReconcileAt() string {
	return mg.Status.LastHandledReconcileAt
}

// SetLastHandledReconcileAt notes that a request to reconcile was handled.
func (mg *SecurityGroupRule) SetLastHandledReconcileAt(token string) {
	mg.Status.LastHandledReconcileAt = token
}

// GetReconciliationPolicy returns the resource's own retry policy, if it has one.
func (mg *PortAttachment) GetReconciliationPolicy() *upjet.ReconciliationPolicy {
	return mg.Spec.ReconciliationPolicy
}

// ManagedStatus returns the part of the status that all managed resources share.
func (mg *PortAttachment) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &mg.Status.ManagedResourceStatus
}

// GetLastHandledReconcileAt returns the last request to reconcile that was handled.
func (mg *PortAttachment) GetLastHandledReconcileAt() string { return mg.Status.LastHandledReconcileAt }

// SetLastHandledReconcileAt notes that a request to reconcile was handled.
func (mg *PortAttachment) SetLastHandledReconcileAt(token string) {
	mg.Status.LastHandledReconcileAt = token
}

// GetReconciliationPolicy returns the resource's own retry policy, if it has one.
func (mg *AddressGroup) GetReconciliationPolicy() *upjet.ReconciliationPolicy {
	return mg.Spec.ReconciliationPolicy
}

// ManagedStatus returns the part of the status that all managed resources share.
func (mg *AddressGroup) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &mg.Status.ManagedResourceStatus
}

// GetLastHandledReconcileAt returns the last request to reconcile that was handled.
func (mg *AddressGroup) GetLastHandledReconcileAt() string { return mg.Status.LastHandledReconcileAt }

// SetLastHandledReconcileAt notes that a request to reconcile was handled.
func (mg *AddressGroup) SetLastHandledReconcileAt(token string) {
	mg.Status.LastHandledReconcileAt = token
}

// GetReconciliationPolicy returns the resource's own retry policy, if it has one.
func (mg *RBACPolicy) GetReconciliationPolicy() *upjet.ReconciliationPolicy {
	return mg.Spec.ReconciliationPolicy
}

// ManagedStatus returns the part of the status that all managed resources share.
func (mg *RBACPolicy) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &mg.Status.ManagedResourceStatus
}

// GetLastHandledReconcileAt returns the last request to reconcile that was handled.
func (mg *RBACPolicy) GetLastHandledReconcileAt() string { return mg.Status.LastHandledReconcileAt }

// SetLastHandledReconcileAt notes that a request to reconcile was handled.
func (mg *RBACPolicy) SetLastHandledReconcileAt(token string) {
	mg.Status.LastHandledReconcileAt = token
}

// GetReconciliationPolicy returns the resource's own retry policy, if it has one.
func (mg *SecurityGroupLog) GetReconciliationPolicy() *upjet.ReconciliationPolicy {
	return mg.Spec.ReconciliationPolicy
}

// ManagedStatus returns the part of the status that all managed resources share.
func (mg *SecurityGroupLog) ManagedStatus() *xpv2.ManagedResourceStatus {
	return &mg.Status.ManagedResourceStatus
}

// GetLastHandledReconcileAt returns the last request to reconcile that was handled.
func (mg *SecurityGroupLog) GetLastHandledReconcileAt() string {
	return mg.Status.LastHandledReconcileAt
}

// SetLastHandledReconcileAt notes that a request to reconcile was handled.
func (mg *SecurityGroupLog) SetLastHandledReconcileAt(token string) {
	mg.Status.LastHandledReconcileAt = token
}
