package queue

import (
	"context"
	"sync"
	"time"
)

// lockPatience is how long a lock may be held before others stop waiting for it. They
// would otherwise fill their pool, and one slow project would stall a whole cloud.
const lockPatience = time.Second

// Locks serialises reconciles over one thing in the cloud. The zero value is ready.
type Locks struct {
	mu   sync.Mutex
	held map[string]lock
}

type lock struct {
	since    time.Time
	released chan struct{}
}

// Lock takes a key, or returns Postponed if its holder is slow. Make the namespace
// or the project part of the key, so that no tenant can hold up another.
func (ls *Locks) Lock(ctx context.Context, key string) (unlock func(), err error) {
	for {
		l, ok := ls.try(key)
		if ok {
			return func() {
				ls.mu.Lock()
				defer ls.mu.Unlock()
				delete(ls.held, key)
				close(l.released)
			}, nil
		}
		select {
		case <-l.released:
		case <-time.After(time.Until(l.since.Add(lockPatience))):
			return nil, Postponed{For: lockPatience}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// try returns a key's lock, and whether the caller now holds it.
func (ls *Locks) try(key string) (lock, bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l, held := ls.held[key]; held {
		return l, false
	}
	if ls.held == nil {
		ls.held = map[string]lock{}
	}
	ls.held[key] = lock{since: time.Now(), released: make(chan struct{})}
	return ls.held[key], true
}
