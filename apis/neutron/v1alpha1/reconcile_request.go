package v1alpha1

// With these, the managed reconciler acknowledges crossplane.io/reconcile-requested-at.

// GetLastHandledReconcileAt returns the last request to reconcile that was handled.
func (mg *SecurityGroup) GetLastHandledReconcileAt() string { return mg.Status.LastHandledReconcileAt }

// SetLastHandledReconcileAt notes that a request to reconcile was handled.
func (mg *SecurityGroup) SetLastHandledReconcileAt(token string) {
	mg.Status.LastHandledReconcileAt = token
}

// GetLastHandledReconcileAt returns the last request to reconcile that was handled.
func (mg *SecurityGroupRule) GetLastHandledReconcileAt() string {
	return mg.Status.LastHandledReconcileAt
}

// SetLastHandledReconcileAt notes that a request to reconcile was handled.
func (mg *SecurityGroupRule) SetLastHandledReconcileAt(token string) {
	mg.Status.LastHandledReconcileAt = token
}
