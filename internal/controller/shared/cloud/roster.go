package cloud

import (
	"sync"
	"time"
)

// A Known is a group that some object of the login is about.
type Known struct {
	ID    string
	Rules int
}

// A roll has each known group once, and its number of rules. It is never changed.
type roll struct {
	ids   []string
	rules map[string]int
}

// A roster finds a login's groups once for each poll, as that takes a walk through
// all of its objects. Its lock is its own, so that no edit waits for the walk.
type roster struct {
	mu    sync.Mutex
	taken time.Time
	last  roll
}

// of returns a roll that was taken since a time. One that lacks the group is taken
// again: after a start, the configs that share a login come to light one by one.
func (c *roster) of(id string, since time.Time, known func() []Known) roll {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.last.rules[id]; ok && !c.taken.Before(since) {
		return c.last
	}
	c.taken, c.last = time.Now(), roll{rules: map[string]int{}}
	for _, k := range known() {
		if _, ok := c.last.rules[k.ID]; !ok {
			c.last.ids, c.last.rules[k.ID] = append(c.last.ids, k.ID), k.Rules
		}
	}
	return c.last
}
