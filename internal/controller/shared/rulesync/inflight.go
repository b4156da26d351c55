package rulesync

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
)

// inFlight tracks the objects whose last bulk of rules may still be in flight.
// Neutron checks for duplicates without a lock, so a retry that overtakes such a
// bulk makes twins, and a twin cannot safely be deleted. And its rules may be listed
// before they are in force. The zero value is empty.
type inFlight struct {
	mu sync.Mutex
	// began is when this process began its first reconcile.
	began time.Time
	until map[types.UID]time.Time
}

// inherit raises a doubt if an object that is new to this process was left with
// edit in hand: the process before may have died with a request open.
func (d *inFlight) inherit(mg index.Managed, settle time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.until == nil {
		d.began, d.until = time.Now(), map[types.UID]time.Time{}
	}
	end := d.began.Add(settle)
	if _, seen := d.until[mg.GetUID()]; seen || time.Now().After(end) {
		return
	}
	if !wasInterrupted(mg) {
		end = time.Time{}
	}
	d.until[mg.GetUID()] = end
}

// wasInterrupted ignores the status's generation. A reconcile announces its rules before it
// sends them, so an edit that the status does not speak of has not been begun.
func wasInterrupted(mg index.Managed) bool {
	if c := mg.GetCondition(v1alpha1.TypeSubResourcesReady); c.Reason != "" {
		return c.Status != corev1.ConditionTrue
	}
	// An object that has joined a batch may have no status yet.
	l := state.Read(mg)
	return index.KindOf(mg) == v1alpha1.SecurityGroupRuleKind && l.ID != "" && !l.Ready
}

func (d *inFlight) raise(mg index.Managed, settle time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.until[mg.GetUID()] = time.Now().Add(settle)
}

// left returns how much longer the object is in doubt.
func (d *inFlight) left(mg index.Managed) time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return time.Until(d.until[mg.GetUID()])
}

func (d *inFlight) forget(mg index.Managed) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.until, mg.GetUID())
}
