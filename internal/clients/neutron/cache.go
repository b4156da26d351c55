package neutron

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A cache shares reads of one kind of resource, by id.
type cache[T any] struct {
	read func(ctx context.Context, ids []string) (map[string]T, error)

	reading *semaphore.Weighted
	entries map[string]*cacheEntry[T]
	// poll is the time of the last poll that was served.
	poll time.Time
}

type cacheEntry[T any] struct {
	value T
	found bool
	// began is the time of the read, and asked when it was last wanted.
	began, asked time.Time
}

func newCache[T any](read func(context.Context, []string) (map[string]T, error)) *cache[T] {
	return &cache[T]{read: read, reading: semaphore.NewWeighted(1), entries: map[string]*cacheEntry[T]{}}
}

// get copies the resources that exist into a map, each as read since a time.
func (c *cache[T]) get(ctx context.Context, ids sets.Set[string], since time.Time, poll bool, into map[string]T) error {
	if len(ids) == 0 {
		return nil
	}
	if err := c.reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.reading.Release(1)
	began, stale := time.Now(), sets.New[string]()
	for id := range ids {
		if c.entries[id] == nil {
			c.entries[id] = &cacheEntry[T]{}
		}
		e := c.entries[id]
		if e.asked = began; e.began.IsZero() || e.began.Before(since) {
			stale.Insert(id)
		}
	}
	if poll && since.After(c.poll) {
		c.beginPoll(since, stale)
	}
	if err := c.refresh(ctx, sets.List(stale), began); err != nil {
		return err
	}
	for id := range ids {
		if e := c.entries[id]; e.found {
			into[id] = e.value
		}
	}
	return nil
}

// beginPoll adds to stale what others have wanted since the last poll, and forgets the rest.
func (c *cache[T]) beginPoll(since time.Time, stale sets.Set[string]) {
	for id, e := range c.entries {
		switch {
		case e.asked.Before(c.poll):
			delete(c.entries, id)
		case e.began.Before(since):
			stale.Insert(id)
		}
	}
	c.poll = since
}

func (c *cache[T]) refresh(ctx context.Context, ids []string, began time.Time) error {
	if len(ids) == 0 {
		return nil
	}
	found, err := c.read(ctx, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		e := c.entries[id]
		e.value, e.found = found[id]
		e.began = began
	}
	return nil
}
