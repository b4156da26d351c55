package neutron

import (
	"context"
	"sync"
)

// busyGroups keeps a group's deletion apart from a write that takes it off a port. Neutron
// stores that write before it tells OVN, and in between lets the group go. OVN then refuses the
// whole write, and the port lacks its new groups for minutes. The zero value is ready.
type busyGroups struct{ released sync.Map }

// try takes a group, or returns a channel that is closed when it may be free.
func (b *busyGroups) try(id string) (wait <-chan struct{}) {
	if held, taken := b.released.LoadOrStore(id, make(chan struct{})); taken {
		return held.(chan struct{})
	}
	return nil
}

func (b *busyGroups) take(ctx context.Context, id string) error {
	for wait := b.try(id); wait != nil; wait = b.try(id) {
		select {
		case <-wait:
		case <-ctx.Done():
			return failure(ErrUnavailable, "Neutron did not answer an earlier request about group %s in time", id)
		}
	}
	return nil
}

func (b *busyGroups) release(id string) {
	held, _ := b.released.LoadAndDelete(id)
	close(held.(chan struct{}))
}
