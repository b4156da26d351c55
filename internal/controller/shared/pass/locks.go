package pass

import (
	"context"
	"fmt"
	"sync"
)

// Locks serialises reconciles over one thing in the cloud. The zero value is ready.
type Locks struct {
	mu    sync.Mutex
	locks map[string]*lock
}

type lock struct {
	held  chan struct{}
	users int
}

// Lock waits for a key. Make the namespace or the project part of it, so that no
// tenant can hold up another.
func (ls *Locks) Lock(ctx context.Context, key string) (unlock func(), err error) {
	ls.mu.Lock()
	if ls.locks == nil {
		ls.locks = map[string]*lock{}
	}
	l, ok := ls.locks[key]
	if !ok {
		l = &lock{held: make(chan struct{}, 1)}
		ls.locks[key] = l
	}
	l.users++
	ls.mu.Unlock()

	leave := func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		if l.users--; l.users == 0 {
			delete(ls.locks, key)
		}
	}
	select {
	case l.held <- struct{}{}:
		return func() { <-l.held; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, fmt.Errorf("cannot wait for another object's work: %w", ctx.Err())
	}
}
