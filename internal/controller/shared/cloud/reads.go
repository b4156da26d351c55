package cloud

import (
	"context"
	"maps"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
)

const (
	// keepReads is how long a read waits for the reconciles that may use it.
	keepReads = 15 * time.Second
	// A list asks for as many groups as fit a URL, and a few seconds of Neutron's time.
	groupsPerList = 125
	rulesPerList  = 5000
)

// Reads lets the reconciles of one login share what they read of security groups, and
// poll together so that one list serves them all. Nothing may be written on the
// strength of a shared read. It is safe for concurrent use.
type Reads struct {
	list         func(ctx context.Context, ids []string) (map[string]*neutron.Group, error)
	polledGroups polledGroups
	quotas       quotas

	mu      sync.Mutex
	seen    map[string]entry
	listing map[string]*listing
	pruning bool
	// firstPoll sets the beat of all later ones.
	firstPoll time.Time
}

// An entry is a group as it was at some time after began.
type entry struct {
	began time.Time
	// outranks is the time up to which a list that has begun may be the older news.
	outranks time.Time
	expires  time.Time
	// group is nil if the read told nothing that can be relied on.
	group *neutron.Group
}

type listing struct {
	began time.Time
	done  chan struct{}
}

func newReads(list func(context.Context, []string) (map[string]*neutron.Group, error)) *Reads {
	return &Reads{list: list, seen: map[string]entry{}, listing: map[string]*listing{}}
}

// NextPoll returns the login's next poll. Each login has a beat of its own, so that
// their lists are spread out.
func (r *Reads) NextPoll(interval time.Duration) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if r.firstPoll.IsZero() {
		r.firstPoll = now.Add(interval - rand.N(interval/2+1)) //nolint:gosec // Nothing rests on it being unpredictable.
	}
	if now.Before(r.firstPoll) {
		return r.firstPoll
	}
	return now.Add(interval - now.Sub(r.firstPoll)%interval)
}

// Group returns a copy of a group that was read since a time, or nil. Its rules and
// tags must not be changed.
func (r *Reads) Group(id string, since time.Time) *neutron.Group {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.seen[id]; s.group != nil && !s.began.Before(since) {
		return new(*s.group)
	}
	return nil
}

// Store records a reconcile's own last read of a group, which began at a time. The group
// is nil if the reconcile may have changed it since. No list in flight overrides this.
func (r *Reads) Store(id string, began time.Time, g *neutron.Group) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keep(id, entry{began: began, outranks: time.Now(), group: g})
}

// Prefetch sees to it that a group has been listed since a time, along with as many
// of the polled ones as a list takes. It cannot fail: a reconcile reads for itself any
// group that Group then lacks, and only that read says whether it is gone.
func (r *Reads) Prefetch(ctx context.Context, id string, since time.Time, polled func() []PolledGroup) {
	all := r.polledGroups.of(id, since, polled)
	r.mu.Lock()
	if !r.lacks(id, since) {
		l := r.listing[id]
		r.mu.Unlock()
		l.await(ctx)
		return
	}
	// Choosing the page under the lock keeps two lists from sharing a group.
	ids, l := r.page(id, since, all), &listing{time.Now(), make(chan struct{})}
	if len(ids) == 1 {
		r.mu.Unlock()
		return
	}
	for _, id := range ids {
		r.listing[id] = l
	}
	r.mu.Unlock()

	defer close(l.done)
	groups, _ := r.list(ctx, ids)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range ids {
		if r.listing[id] == l {
			delete(r.listing, id)
		}
		if r.seen[id].outranks.Before(l.began) {
			r.keep(id, entry{began: l.began, outranks: l.began, group: groups[id]})
		}
	}
}

func (l *listing) await(ctx context.Context) {
	if l != nil {
		select {
		case <-l.done:
		case <-ctx.Done():
		}
	}
}

// lacks reports whether a group has been neither read nor asked for since a time.
func (r *Reads) lacks(id string, since time.Time) bool {
	l := r.listing[id]
	return r.seen[id].outranks.Before(since) && (l == nil || l.began.Before(since))
}

func (r *Reads) page(id string, since time.Time, polled idList) []string {
	ids, rules := []string{id}, polled.rules[id]
	for _, other := range polled.ids {
		if n := polled.rules[other]; len(ids) < groupsPerList && rules+n <= rulesPerList && other != id && r.lacks(other, since) {
			ids, rules = append(ids, other), rules+n
		}
	}
	return ids
}

func (r *Reads) keep(id string, s entry) {
	s.expires = time.Now().Add(keepReads)
	if r.seen[id] = s; !r.pruning {
		r.pruning = true
		time.AfterFunc(keepReads, r.prune)
	}
}

func (r *Reads) prune() {
	r.mu.Lock()
	defer r.mu.Unlock()
	// What a list in flight must not override has to outlast it.
	maps.DeleteFunc(r.seen, func(id string, s entry) bool { return time.Until(s.expires) <= 0 && r.listing[id] == nil })
	if r.pruning = len(r.seen) > 0; r.pruning {
		time.AfterFunc(keepReads/3, r.prune)
	}
}
