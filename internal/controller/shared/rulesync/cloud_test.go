package rulesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
)

const (
	selfID = "00000000-0000-4000-8000-00000000005e"
	peerID = "00000000-0000-4000-8000-0000000000ee"
)

// A fakeCloud is one group in backoff, and a clock that each request moves by a second.
type fakeCloud struct {
	time  time.Time
	rules []neutron.Rule
	made  int
	// quota is the most rules, or 0 for no limit.
	quota int
	// requests has "GET", "DELETE" and "POST" with its number of rules.
	requests []string
	// unanswered is set once a POST has got no answer.
	unanswered bool

	// fail answers a request in the cloud's place. lose takes the answer of a
	// write that was carried out.
	fail func(method string, rules []neutron.Rule) error
	lose func() bool
	// rewrite changes rules as they are stored. With deaf, writes only seem to edit.
	rewrite func(*neutron.Rule)
	deaf    bool
	// changed is told of each write that took effect.
	changed func(added, removed []neutron.Rule)
}

func (c *fakeCloud) GetQuotas(context.Context, string) (neutron.Quotas, error) {
	return neutron.Quotas{Rules: &neutron.Usage{Limit: cmp.Or(c.quota, -1), Used: len(c.rules)}}, nil
}

func fault(f neutron.Fault, about ...string) error {
	return &neutron.Error{Fault: f, Message: strings.Join(append([]string{string(f)}, about...), " ")}
}

func (c *fakeCloud) now() time.Time { return c.time }

func (c *fakeCloud) group() *neutron.Group {
	rules := slices.Clone(c.rules)
	slices.SortFunc(rules, func(a, b neutron.Rule) int { return strings.Compare(a.ID, b.ID) })
	return &neutron.Group{ID: selfID, Rules: rules}
}

// newID gives ids that do not sort in the order of creation.
func (c *fakeCloud) newID() string {
	c.made++
	return fmt.Sprintf("%08x-0000-4000-8000-000000000000", uint32(c.made)*2654435761)
}

// put stores a rule as another writer would.
func (c *fakeCloud) put(r neutron.Rule) string {
	r.ID = c.newID()
	c.rules = append(c.rules, r)
	return r.ID
}

func (c *fakeCloud) receive(method string, rules []neutron.Rule) error {
	c.time = c.time.Add(time.Second)
	if c.requests = append(c.requests, method); method == "POST" {
		c.requests[len(c.requests)-1] += fmt.Sprint(len(rules))
	}
	if c.fail == nil {
		return nil
	}
	return c.fail(method, rules)
}

func (c *fakeCloud) commit(added, removed []neutron.Rule) error {
	if c.deaf {
		return nil
	}
	c.rules = slices.DeleteFunc(append(c.rules, added...), func(r neutron.Rule) bool { return len(removed) > 0 && r.ID == removed[0].ID })
	if c.changed != nil {
		c.changed(added, removed)
	}
	if c.lose != nil && c.lose() {
		return fault(neutron.ErrUnanswered)
	}
	return nil
}

func (c *fakeCloud) GetGroup(context.Context, string) (*neutron.Group, error) {
	if err := c.receive("GET", nil); err != nil {
		return nil, err
	}
	return c.group(), nil
}

func (c *fakeCloud) CreateRules(_ context.Context, _ *neutron.Group, rules []neutron.Rule) (_ []neutron.Rule, err error) {
	defer func() { c.unanswered = c.unanswered || errors.Is(err, neutron.ErrUnanswered) }()
	if err := c.receive("POST", rules); err != nil {
		return nil, err
	}
	if c.quota > 0 && len(c.rules)+len(rules) > c.quota {
		return nil, fault(neutron.ErrOverQuota)
	}
	stored := slices.Clone(rules)
	for i, r := range rules {
		if at := slices.IndexFunc(c.rules, func(old neutron.Rule) bool { return duplicates(old, r) }); at >= 0 {
			return nil, fault(neutron.ErrExists, c.rules[at].ID)
		}
		if stored[i].ID = c.newID(); c.rewrite != nil {
			c.rewrite(&stored[i])
		}
	}
	if err := c.commit(stored, nil); err != nil {
		return nil, err
	}
	return stored, nil
}

func (c *fakeCloud) DeleteRule(_ context.Context, id string) error {
	doomed := slices.DeleteFunc(slices.Clone(c.rules), func(r neutron.Rule) bool { return r.ID != id })
	if err := c.receive("DELETE", doomed); err != nil {
		return err
	}
	return c.commit(nil, doomed)
}

// duplicates compares as Neutron does, by spelling.
func duplicates(a, b neutron.Rule) bool {
	same := func(x, y *int) bool { return x == y || x != nil && y != nil && *x == *y }
	x, y := a.Fields, b.Fields
	x.PortRangeMin, x.PortRangeMax, y.PortRangeMin, y.PortRangeMax = nil, nil, nil, nil
	return x == y && same(a.PortRangeMin, b.PortRangeMin) && same(a.PortRangeMax, b.PortRangeMax)
}
