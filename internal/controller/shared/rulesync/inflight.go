package rulesync

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
)

// inFlight has the objects whose last bulk of rules may still land. Neutron checks for
// duplicates without a lock, so a retry that overtakes such a bulk makes twins, and a twin
// cannot safely be deleted. And its rules may be listed before they are in force.
//
// It is kept in memory, to spare each edit a write to the API server.
type inFlight struct {
	// window is how long a bulk is given to land once its request has ended.
	window time.Duration

	mu sync.Mutex
	// began is when this process began its first reconcile.
	began  time.Time
	writes map[types.UID]bulk
}

type bulk struct {
	state.InFlight

	// open is how its request failed, until that is seen to have ended.
	open error
}

// inherit assumes a bulk in flight if an object that is new to this process was left in
// mid-edit: the process before may have died with a request open.
func (f *inFlight) inherit(mg index.Managed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.writes == nil {
		f.began, f.writes = time.Now(), map[types.UID]bulk{}
	}
	if _, seen := f.writes[mg.GetUID()]; seen || time.Since(f.began) > f.window {
		return
	}
	var w bulk
	if wasInterrupted(mg) {
		w.InFlight = state.InFlight{Unanswered: 1, Last: f.began}
	}
	f.writes[mg.GetUID()] = w
}

// wasInterrupted ignores the status's generation. A reconcile saves its status before it
// sends rules, so an edit that the status does not speak of has not been begun.
func wasInterrupted(mg index.Managed) bool {
	if c := mg.GetCondition(v1alpha1.TypeSubResourcesReady); c.Reason != "" {
		return c.Status != corev1.ConditionTrue
	}
	// A new group, or a rule object that has joined a batch, may have no status yet.
	s := state.Read(mg)
	return (s.Created || index.KindOf(mg) == v1alpha1.SecurityGroupRuleKind) && s.ID != "" && !s.Ready
}

func (f *inFlight) sent(mg index.Managed, failure error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w := bulk{InFlight: state.InFlight{Unanswered: 1, Last: time.Now()}}
	if neutron.StillOpen(failure) {
		w.open = failure
	}
	f.writes[mg.GetUID()] = w
}

// left returns how much longer, at least, the object's last bulk has to land.
func (f *inFlight) left(mg index.Managed) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	w := f.writes[mg.GetUID()]
	if w.open != nil {
		if w.Last = time.Now(); !neutron.StillOpen(w.open) {
			w.open = nil
		}
		f.writes[mg.GetUID()] = w
	}
	return w.Left(f.window)
}

func (f *inFlight) forget(mg index.Managed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.writes, mg.GetUID())
}
