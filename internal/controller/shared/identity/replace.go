package identity

import (
	"context"
	"fmt"
	"slices"
)

// replace gets a successor, and leaves the old resource for deleteLeftovers.
func (e *external[T]) replace(ctx context.Context) error {
	l := e.pass.State
	successor, err := e.findSuccessor(ctx)
	if err != nil {
		return err
	}
	if i := slices.Index(e.duplicates, successor); i >= 0 {
		e.duplicates = slices.Delete(e.duplicates, i, i+1)
		defer func() {
			if e.id == successor {
				l.Creates.Settled()
			}
		}()
	}
	// The state has room for one predecessor. An edit that is undone returns to it.
	if successor == "" || successor != l.Replaced {
		if err := e.deleteLeftovers(ctx); err != nil {
			return err
		}
	}
	old, ready := e.id, l.Ready
	if successor == "" {
		err = e.createSuccessor(ctx)
	} else if err = e.read(ctx, successor); err == nil {
		e.own(successor)
	}
	if err != nil {
		return err
	}
	l.Replaced, l.Ready, l.Claimed = old, ready, true
	// If this fails, the successor still has its marker, and is found again.
	return e.pass.Save(ctx)
}

// findSuccessor returns what an earlier attempt made, or what is equal to that.
func (e *external[T]) findSuccessor(ctx context.Context) (string, error) {
	found, err := e.driver.Find(ctx, Query{ProjectID: e.project(), Marker: e.driver.Marker()})
	if err != nil {
		return "", fmt.Errorf("cannot look for the %s of an earlier attempt: %w", e.kind.Noun, err)
	}
	for _, c := range found {
		if c.ID != e.id {
			return c.ID, e.checkClaim(ctx, c.ID)
		}
	}
	return "", nil
}

func (e *external[T]) createSuccessor(ctx context.Context) error {
	creates := &e.pass.State.Creates
	creates.Sent(e.driver.Marker())
	if err := e.pass.Save(ctx); err != nil {
		creates.Settled()
		return err
	}
	return e.create(ctx)
}
