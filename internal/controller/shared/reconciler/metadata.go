package reconciler

import (
	"context"
	"errors"
	"time"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Metadata is why one reconcile runs, and when the next is to. It travels in the reconcile's
// context, as the managed reconciler hands on nothing else.
type Metadata struct {
	// Since is when the reconcile was last called for. A read of the cloud that began
	// later is as good as one of the reconcile's own would have been, had it not queued.
	Since time.Time
	// Resync is true for a poll, and for the first check after a start.
	Resync bool

	// RequeueAfter, if the reconcile sets it, puts the same md off for so long.
	RequeueAfter time.Duration
	// NextPoll, if the reconcile sets it, gives the time of a poll that others share.
	NextPoll func(interval time.Duration) time.Time
}

// Requeue is the error with which Observe ends a reconcile that is to save nothing, not
// even a status, and to run again later. The managed reconciler does that only
// after a conflict.
func (t *Metadata) Requeue(d time.Duration) error {
	t.RequeueAfter = d
	return kerrors.NewConflict(schema.GroupResource{}, "", errors.New("the pass is put off"))
}

type metadataKey struct{}

// MetadataOf returns the md of the reconcile that ctx belongs to.
func MetadataOf(ctx context.Context) *Metadata {
	if t, ok := ctx.Value(metadataKey{}).(*Metadata); ok {
		return t
	}
	return &Metadata{Since: time.Now()}
}

// Sleep waits for so long, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
