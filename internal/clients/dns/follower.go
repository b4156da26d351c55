package dns

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
)

// A Follower keeps one object's cache fresh in the background, so that a refresh
// that changes nothing costs one query and nothing else.
type Follower struct {
	resolver *Resolver
	changed  func()

	mu      sync.Mutex
	cache   fqdn.Cache
	watches map[fqdn.Question]watch
}

// A watch refreshes one question. It closes first once the cache has its first result.
type watch struct {
	stop  context.CancelFunc
	first chan struct{}
}

// NewFollower starts from a saved cache, and calls changed whenever a refresh
// changes it. The caller must Stop it.
func (r *Resolver) NewFollower(saved fqdn.Cache, changed func()) *Follower {
	return &Follower{resolver: r, changed: changed, cache: saved, watches: map[fqdn.Question]watch{}}
}

// Follow follows these questions and no others until life ends, and returns the
// cache as it stands. It waits only for a question's first look-up.
func (f *Follower) Follow(life context.Context, questions []fqdn.Question) fqdn.Cache {
	for _, w := range f.watch(life, questions) {
		<-w.first
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.cache)
}

// Stop ends all refreshes.
func (f *Follower) Stop() { f.watch(context.Background(), nil) }

func (f *Follower) watch(life context.Context, questions []fqdn.Question) []watch {
	f.mu.Lock()
	defer f.mu.Unlock()
	for q, w := range f.watches {
		if !slices.Contains(questions, q) {
			w.stop()
			delete(f.watches, q)
			delete(f.cache, q)
		}
	}
	for _, q := range questions {
		if _, ok := f.watches[q]; !ok {
			f.watches[q] = f.start(life, q)
		}
	}
	return slices.Collect(maps.Values(f.watches))
}

func (f *Follower) start(life context.Context, q fqdn.Question) watch {
	ctx, stop := context.WithCancel(life)
	w := watch{stop: stop, first: make(chan struct{})}
	go func() {
		due, _ := f.refresh(ctx, q)
		close(w.first)
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(time.Until(due)):
				var changed bool
				if due, changed = f.refresh(ctx, q); changed {
					f.changed()
				}
			}
		}
	}()
	return w
}

func (f *Follower) refresh(ctx context.Context, q fqdn.Question) (due time.Time, changed bool) {
	r := f.resolver
	answer := r.LookUp(ctx, q)
	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() != nil {
		return time.Time{}, false
	}
	changed = f.cache.Learn(q, answer, r.now(), r.Grace)
	return f.cache.Due(q, answer, r.Grace), changed
}
