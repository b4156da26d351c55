package ownership

import (
	"context"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// verifyTimeout bounds the delay that another namespace's cloud can cause.
const verifyTimeout = 5 * time.Second

// An Answer says whether another object's claim is real.
type Answer int

// The answers. An error is never a No.
const (
	Unknown Answer = iota
	Yes
	No
)

// Verify checks, with another object's own login, that it works in the same cloud
// and acts for the project that read returns. projectID is from its spec.
func Verify(ctx context.Context, s *reconciler.Scope, other index.Managed, projectID v1alpha1.ProjectID, read func(context.Context, *cloud.Conn) (string, error)) Answer {
	ctx, cancel := context.WithTimeout(neutron.Urgent(ctx), verifyTimeout)
	defer cancel()
	conn, err := s.Connector.Connect(ctx, other)
	if err != nil {
		return Unknown
	}
	if conn.Endpoint != s.Conn.Endpoint {
		return No
	}
	project, err := read(ctx, conn)
	acts := err == nil && project == conn.Project(projectID)
	if acts { // Reading it proves little: it may only be shared with that login.
		acts, err = conn.ActsFor(ctx, project)
	}
	switch {
	case acts:
		return Yes
	case err == nil || neutron.Refused(err):
		return No
	}
	return Unknown
}

// Unchecked is the outcome while an unverified owner keeps a resource, such as "group ID".
func Unchecked(o Owner, resource string) status.Outcome {
	return status.Is(v1alpha1.ReasonConflict,
		"%s also names %s, and its login cannot be checked, so nothing is written: correct its credentials, or delete one of the two objects. "+
			"It stops counting after the provider's --owner-grace-period", o, resource)
}
