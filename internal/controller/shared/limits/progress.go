package limits

import (
	"sync"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

// progress has the revision that each object was last reconciled under. It is kept in memory: in a
// status it would cost every group a write for each block, and every policy a run of the function.
type progress struct {
	mu          sync.Mutex
	begun, done map[types.UID]string
	listeners   []func(index.Managed)
}

func record(m *map[types.UID]string, uid types.UID, revision string) {
	if *m == nil {
		*m = map[types.UID]string{}
	}
	if (*m)[uid] = revision; revision == "" {
		delete(*m, uid)
	}
}

// Begin notes that a reconcile goes by a revision, and reports whether none has ended under it yet.
func (s *Source) Begin(mg index.Managed, b Bound) (isNew bool) {
	p := &s.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	record(&p.begun, mg.GetUID(), b.Revision)
	return p.done[mg.GetUID()] != b.Revision
}

// Done notes that the reconcile has ended.
func (s *Source) Done(mg index.Managed, b Bound) {
	p := &s.progress
	p.mu.Lock()
	isNew, listeners := p.done[mg.GetUID()] != b.Revision, p.listeners
	record(&p.done, mg.GetUID(), b.Revision)
	p.mu.Unlock()
	for i := 0; isNew && i < len(listeners); i++ {
		listeners[i](mg)
	}
}

// OnDone has fn called whenever an object has been reconciled under a revision for the first time.
func (s *Source) OnDone(fn func(index.Managed)) {
	s.progress.mu.Lock()
	defer s.progress.mu.Unlock()
	s.progress.listeners = append(s.progress.listeners, fn)
}

// Forget drops what is known of an object that is gone.
func (s *Source) Forget(mg index.Managed) {
	s.progress.mu.Lock()
	defer s.progress.mu.Unlock()
	delete(s.progress.begun, mg.GetUID())
	delete(s.progress.done, mg.GetUID())
}

// Stale reports whether an object needs a reconcile to come under a revision.
func (s *Source) Stale(mg index.Managed, b Bound) bool {
	s.progress.mu.Lock()
	defer s.progress.mu.Unlock()
	return s.progress.begun[mg.GetUID()] != b.Revision
}

// Pending reports whether that reconcile is yet to end. One that is paused or failing is not worth a wait.
func (s *Source) Pending(mg index.Managed, b Bound) bool {
	s.progress.mu.Lock()
	defer s.progress.mu.Unlock()
	return s.progress.done[mg.GetUID()] != b.Revision && mg.GetCondition(xpv2.TypeSynced).Status != corev1.ConditionFalse
}
