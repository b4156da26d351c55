package neutron

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// Neutron has no feed of changes, refuses changed_since unless its operator turns filter
// validation off, and cannot sort by time. So changes are found by listing revisions.

type revision struct {
	ID       string `json:"id"`
	Revision *int   `json:"revision_number"`
}

// ReadChanges lists the revision of each port, and reads those that are new, changed or gone.
func (p *Project) ReadChanges(ctx context.Context) error { return p.readChanges(ctx, url.Values{}) }

// ReadArrivals is ReadChanges for just the ports that have the default group, as those of a
// new server do, and may have all tags of some set. It costs Neutron only those ports.
func (p *Project) ReadArrivals(ctx context.Context, tagSets [][]string) error {
	id, err := p.DefaultGroup(ctx)
	if id == "" {
		return err
	}
	query := tagFilter(tagSets)
	query.Set("security_groups", id)
	return p.readChanges(ctx, query)
}

// DefaultGroup returns the id of the project's default group, or "" if it has none.
func (p *Project) DefaultGroup(ctx context.Context) (string, error) {
	if p.defaultGroup.Load() == nil {
		groups, err := p.client.ListGroups(ctx, Query{ProjectID: p.ID, Name: secgroup.DefaultName})
		if err != nil || len(groups) == 0 {
			return "", err
		}
		p.defaultGroup.Store(&groups[0].ID)
	}
	return *p.defaultGroup.Load(), nil
}

// tagFilter asks for one tag of each set: the longest, as the likeliest to be rare. It is empty
// if a set has none that Neutron can look for, or if they do not fit in a URL.
func tagFilter(tagSets [][]string) url.Values {
	tags := sets.New[string]()
	for _, set := range tagSets {
		// Neutron would split a tag at its commas.
		usable := slices.DeleteFunc(slices.Clone(set), func(t string) bool { return t == "" || strings.Contains(t, ",") })
		if len(usable) == 0 {
			return url.Values{}
		}
		tags.Insert(slices.MaxFunc(usable, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
	}
	if parts := chunks(sets.List(tags)); len(parts) == 1 {
		return url.Values{"tags-any": {strings.Join(parts[0], ",")}}
	}
	return url.Values{}
}

func (p *Project) readChanges(ctx context.Context, filter url.Values) error {
	all := len(filter) == 0
	filter["project_id"], filter["fields"] = []string{p.ID}, []string{"id", "revision_number"}
	// No lock is held for this, which may be slow. At worst a port is read once too often.
	listed, err := list[revision](ctx, p.client, "ports", "ports", filter)
	if err != nil {
		return fmt.Errorf("cannot list ports: %w", err)
	}
	known := map[string]*int{}
	for _, port := range p.Ports() {
		known[port.ID] = port.Revision
	}
	var changed []string
	for _, port := range listed {
		if was, ok := known[port.ID]; !ok || was != nil && port.Revision != nil && *was < *port.Revision {
			changed = append(changed, port.ID)
		}
		delete(known, port.ID)
	}
	if all {
		changed = slices.AppendSeq(changed, maps.Keys(known))
	}
	if len(changed) == 0 {
		return nil
	}
	return p.Reread(ctx, changed)
}
