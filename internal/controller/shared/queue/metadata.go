package queue

import (
	"context"
	"time"
)

// Metadata says why one reconcile runs, and when the next is to. It travels in the
// context, as the managed reconciler hands on nothing else.
type Metadata struct {
	// Since is when the reconcile was last asked for. A read of the cloud that began
	// later is as good as the reconcile's own would have been, had it not queued.
	Since time.Time
	// Resync is true for a poll, and for the first check after a start.
	Resync bool

	// The reconcile may set the rest.

	// Postponed asks for the same request to run again.
	Postponed Postponed
	// Unfinished asks for the next reconcile soon, and as an edit.
	Unfinished bool
	// Resting says that only a poll can find news, so a failure needs no earlier retry.
	Resting bool
	// NextPoll gives the time of a poll that other objects share.
	NextPoll func(interval time.Duration) time.Time
	// Gone says that a write found the object deleted.
	Gone bool
	// HoldStatus leaves the status to the reconcile that follows at once.
	HoldStatus bool

	deadline time.Time
}

// WakeAt asks for a reconcile no later than a time, however this one ends. The zero time asks for nothing.
func (md *Metadata) WakeAt(t time.Time) {
	if !t.IsZero() && (md.deadline.IsZero() || t.Before(md.deadline)) {
		md.deadline = t
	}
}

// Postponed is the error with which Observe gives its worker back, where it would
// otherwise sleep. Nothing is saved or reported, and the request runs again later.
type Postponed struct { //nolint:errname // It is no failure.
	For time.Duration
	// Fresh is set if the wait is for the cloud, so that no read from before its end will do.
	Fresh bool
}

func (p Postponed) Error() string { return "postponed for " + p.For.String() }

type metadataKey struct{}

// MetadataOf returns the metadata of the reconcile that ctx belongs to.
func MetadataOf(ctx context.Context) *Metadata {
	if md, ok := ctx.Value(metadataKey{}).(*Metadata); ok {
		return md
	}
	return &Metadata{Since: time.Now()}
}
