package identity

import (
	"context"
	"slices"
)

// Replace makes Current a successor, for a change that Neutron cannot make in place.
// The old resource stays until DeleteLeftovers.
func (r *Resource[R]) Replace(ctx context.Context, create CreateFunc[R]) error {
	successor, err := r.findSuccessor(ctx)
	if err != nil {
		return err
	}
	ours := successor == r.State.Replaced || slices.Contains(r.State.InFlight.Markers, r.Marker)
	if i := slices.Index(r.duplicates, successor); i >= 0 {
		r.duplicates = slices.Delete(r.duplicates, i, i+1)
		defer func() {
			if r.id() == successor {
				r.State.InFlight.Resolved()
			}
		}()
	}
	// The state has room for one predecessor. An edit that is undone returns to it.
	if successor == "" || successor != r.State.Replaced {
		if err := r.DeleteLeftovers(ctx); err != nil {
			return err
		}
	}
	old, ready := r.id(), r.State.Ready
	if r.State.Found {
		old = ""
	}
	if successor == "" {
		err = r.createSuccessor(ctx, create)
	} else if err = r.read(ctx, successor); err == nil {
		r.recordCreated()
		r.State.Found = r.ByContent && !ours
	}
	if err != nil {
		return err
	}
	r.State.Replaced, r.State.Ready, r.State.Claimed = old, ready, true
	// If this fails, the successor still has its marker, and is found again.
	return r.Save(ctx)
}

// findSuccessor returns what an earlier attempt made, or what is equal to that.
func (r *Resource[R]) findSuccessor(ctx context.Context) (string, error) {
	ids, err := r.withMarkers(ctx, r.Marker)
	if err != nil || len(ids) == 0 {
		return "", err
	}
	return ids[0], r.conflict(ctx, ids[0])
}

func (r *Resource[R]) createSuccessor(ctx context.Context, create CreateFunc[R]) error {
	r.State.InFlight.Sent(r.Marker)
	if err := r.Save(ctx); err != nil {
		r.State.InFlight.Resolved()
		return err
	}
	return r.send(ctx, create)
}
