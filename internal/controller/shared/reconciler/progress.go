package reconciler

import (
	"context"
	"fmt"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// slowAfter is how long a new object may go without a status while its resource is filled.
const slowAfter = 2 * time.Second

// SaveProgress saves the state and the status before work that may be slow. A retry of
// failed work leaves the status alone, or the conditions would flap.
func (s *Scope) SaveProgress(ctx context.Context) error {
	if err := s.Save(ctx); err != nil || !s.edited && !s.wasSettled && !s.lapsed() {
		return err
	}
	return s.saveStatus(ctx)
}

// Unreported reports whether the object has just created its resource, and has no status yet. Its state then
// tells the next leader of the work under way, and each status of a policy's object has Crossplane apply them all again.
func (s *Scope) Unreported() bool { return s.unreported && s.State.Created && !s.State.Ready }

// lapsed reports whether the stored status wrongly says that all is in place. Nothing is
// written to the cloud while it does: after a crash, the next leader goes by it.
func (s *Scope) lapsed() bool { return s.wasApplied && !status.Applied(s.Object) }

func (s *Scope) saveStatus(ctx context.Context) error {
	status.Synced(s.Object)
	if err := (store{s.Manager.GetClient()}).Status().Update(ctx, s.Object); err != nil {
		return fmt.Errorf("cannot save status: %w", err)
	}
	return nil
}

// saveProgressIfSlow is SaveProgress for an Unreported object, whose status can wait a moment for the work to end.
func (s *Scope) saveProgressIfSlow(ctx context.Context) error {
	if err := s.Save(ctx); err != nil {
		return err
	}
	progress, done := s.Object.DeepCopyObject().(index.Managed), make(chan struct{})
	status.Synced(progress)
	timer := time.AfterFunc(slowAfter, func() {
		defer close(done)
		// Nothing relies on it, and the next write reports what is wrong.
		_ = store{s.Manager.GetClient()}.Status().Update(ctx, progress)
	})
	s.cancelProgress = func() {
		if !timer.Stop() {
			<-done
			s.Object.SetResourceVersion(progress.GetResourceVersion())
		}
	}
	return nil
}

// endProgress must come before any other write of the object.
func (s *Scope) endProgress() {
	if s.cancelProgress != nil {
		s.cancelProgress()
		s.cancelProgress = nil
	}
}
