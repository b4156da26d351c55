package reconciler

import (
	"context"
	"errors"
	"time"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Turn is why one pass runs, and when the next is to. It travels in the pass's
// context, as the managed reconciler hands on nothing else.
type Turn struct {
	// Since is when the pass was last called for. A read of the cloud that began
	// later is as good as one of the pass's own would have been, had it not queued.
	Since time.Time
	// Routine is true for a poll, and for the first check after a start.
	Routine bool

	// Again, if the pass sets it, puts the same turn off for so long.
	Again time.Duration
	// NextPoll, if the pass sets it, gives the time of a poll that others share.
	NextPoll func(interval time.Duration) time.Time
}

// PutOff is the error with which Observe ends a pass that is to save nothing, not
// even a status, and to run again later. The managed reconciler does that only
// after a conflict.
func (t *Turn) PutOff(d time.Duration) error {
	t.Again = d
	return kerrors.NewConflict(schema.GroupResource{}, "", errors.New("the pass is put off"))
}

type turnKey struct{}

// TurnOf returns the turn of the pass that ctx belongs to.
func TurnOf(ctx context.Context) *Turn {
	if t, ok := ctx.Value(turnKey{}).(*Turn); ok {
		return t
	}
	return &Turn{Since: time.Now()}
}

// Sleep waits for so long, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
