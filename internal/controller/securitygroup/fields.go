package securitygroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
)

func (d *driver) stateful() bool { return rulesync.Stateful(d.sg) }

// texts returns tags sorted and distinct.
func texts(tags []v1alpha1.Tag) []string {
	out := make([]string, len(tags))
	for i, t := range tags {
		out[i] = string(t)
	}
	slices.Sort(out)
	return slices.Compact(out)
}

// checkTags refuses tags that Neutron's database takes for equal. Neutron would
// retry for over two minutes before refusing them itself.
func checkTags(tags []v1alpha1.Tag) error {
	seen := map[string]string{}
	for _, tag := range texts(tags) {
		key := strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Mn, r) {
				return -1
			}
			return unicode.ToLower(r)
		}, norm.NFD.String(strings.TrimRight(tag, " ")))
		if twin, ok := seen[key]; ok {
			return fmt.Errorf("tags: Neutron cannot store both %q and %q, which differ only in case, accents or trailing spaces: keep one of them", twin, tag)
		}
		seen[key] = tag
	}
	return nil
}

// changes are the fields to set. Nil means that one is right.
type changes struct {
	names             []string
	name, description *string
	stateful          *bool
	tags              *[]string
}

func (d *driver) changes() changes {
	diff, g := identity.NewDiff(d.sg), d.group
	var c changes
	if !g.IsDefault() {
		c.name = diff.Text("name", d.spec.Name, d.sg.Name, g.Name)
	}
	c.description = diff.Text("description", d.spec.Description, "", g.Description)
	if diff.Note("stateful", d.spec.Stateful != nil, d.stateful() != g.IsStateful()) {
		c.stateful = new(d.stateful())
	}
	if tags := texts(d.spec.Tags); diff.Note("tags", len(tags) > 0, !slices.Equal(tags, g.Tags)) {
		c.tags = &tags
	}
	c.names = diff.Names
	return c
}

// ApplyAttributes sends a request for each kind of change, so that one refusal
// holds back no other.
func (d *driver) ApplyAttributes(ctx context.Context) error {
	c := d.changes()
	var errText, errTags error
	if c.name != nil || c.description != nil {
		errText = identity.Explain(d.put(ctx, neutron.GroupFields{Name: c.name, Description: c.description}), d.spec.Name, d.spec.Description)
	}
	if c.stateful != nil && d.errStateful == nil {
		d.errStateful = d.putStateful(ctx, c.stateful)
	}
	if c.tags != nil {
		errTags = identity.Explain(d.putTags(ctx, *c.tags), *c.tags...)
	}
	return cmp.Or(errText, d.errStateful, errTags)
}

// turnStateful comes before the rules, since those for replies must outlast it.
// The other way round, they must be there first.
func (d *driver) turnStateful(ctx context.Context) error {
	if to := d.changes().stateful; to == nil || !*to {
		return nil
	}
	if d.errStateful = d.putStateful(ctx, new(true)); d.errStateful != nil {
		d.StaysStateless(d.errStateful)
		return nil //nolint:nilerr // The rules go ahead, and ApplyAttributes reports it.
	}
	if d.State.Ready {
		d.RecordChanges("Set the group's stateful")
	}
	return d.Plan(ctx)
}

var errNoTags = &neutron.Error{Fault: neutron.ErrRefused, Message: "this cloud lacks the standard-attr-tag extension: remove tags"}

func (d *driver) put(ctx context.Context, f neutron.GroupFields) error {
	g, err := d.Conn.UpdateGroup(ctx, d.group.ID, f)
	if err == nil {
		d.group.Name, d.group.Description, d.group.Stateful = g.Name, g.Description, g.Stateful
	}
	return err
}

func (d *driver) putStateful(ctx context.Context, stateful *bool) error {
	if d.group.Stateful == nil {
		return neutron.ErrOnlyStateful
	}
	err := d.put(ctx, neutron.GroupFields{Stateful: stateful})
	if errors.Is(err, neutron.ErrInUse) {
		return fmt.Errorf("%w: first take it off %s", err, d.holders(ctx, d.group.ID))
	}
	return err
}

func (d *driver) putTags(ctx context.Context, tags []string) error {
	if d.group.Tags == nil {
		return errNoTags
	}
	stored, err := d.Conn.ReplaceTags(ctx, d.group.ID, tags)
	if err == nil {
		d.group.Tags = stored
	}
	return err
}
