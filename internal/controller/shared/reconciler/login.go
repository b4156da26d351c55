package reconciler

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// logIn logs in with the object's config. If that of a policy's object is now for another
// project or region, it logs in with the one before, which alone can clean up there.
func (s *Scope) logIn(ctx context.Context) (err error) {
	mg := s.Object
	if s.Installation, err = s.Index.Installation(ctx); err != nil {
		return err
	}
	s.Conn, err = s.Connector.Connect(ctx, mg)
	if !composed.HasPolicy(mg) || hasProjectID(mg) {
		return err
	}
	ref, last := mg.GetProviderConfigReference(), s.State.Config
	switch {
	case err == nil && s.State.TrustGone(s.Conn.Session) == nil:
		s.State.Config = ref
		return nil
	case last == nil || *last == *ref || err != nil && !meta.WasDeleted(mg):
		return err
	}
	s.Moved = err == nil
	if s.Conn, err = s.Connector.ConnectWith(ctx, mg.GetNamespace(), last); err != nil {
		return fmt.Errorf("cannot clean up in project %s, which the policy used before: %w", s.State.Project, err)
	}
	return nil
}

// hasProjectID reports whether an object stays in its project whatever its login.
func hasProjectID(mg index.Managed) bool {
	if pa, ok := mg.(*v1alpha1.PortAttachment); ok {
		return pa.Spec.ForProvider.ProjectID != ""
	}
	identified, ok := mg.(index.Identified)
	return ok && identified.Identity().ProjectID != ""
}

// Moving is the outcome for an object that has Moved, and may be deleted where it was.
func (s *Scope) Moving() status.Outcome {
	return status.Is(v1alpha1.ReasonMoving, "providerConfigRef is now for another project or region, so its policy is to replace this object, which is in project %s", s.State.Project)
}
