package cloud

import (
	"sync"
	"time"
)

// A PolledGroup is a group that some object of the login is about.
type PolledGroup struct {
	ID    string
	Rules int
}

// An idList has each polled group once, and its number of rules. It is never changed.
type idList struct {
	ids   []string
	rules map[string]int
}

// A polledGroups finds a login's groups once for each poll, as that takes a walk through
// all of its objects. Its lock is its own, so that no edit waits for the walk.
type polledGroups struct {
	mu    sync.Mutex
	taken time.Time
	last  idList
}

// of returns an idList that was taken since a time. One that lacks the group is taken
// again: after a start, the configs that share a login come to light one by one.
func (c *polledGroups) of(id string, since time.Time, polled func() []PolledGroup) idList {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.last.rules[id]; ok && !c.taken.Before(since) {
		return c.last
	}
	c.taken, c.last = time.Now(), idList{rules: map[string]int{}}
	for _, k := range polled() {
		if _, ok := c.last.rules[k.ID]; !ok {
			c.last.ids, c.last.rules[k.ID] = append(c.last.ids, k.ID), k.Rules
		}
	}
	return c.last
}
