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
	"github.com/provider-neutron/provider-neutron/internal/controller/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
)

func wantedName(sg *group) string { return cmp.Or(sg.Spec.ForProvider.Name, sg.Name) }

func wantedStateful(sg *group) bool {
	return sg.Spec.ForProvider.Stateful == nil || *sg.Spec.ForProvider.Stateful
}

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
func checkTags(sg *group) error {
	seen := map[string]string{}
	for _, tag := range texts(sg.Spec.ForProvider.Tags) {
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

// A diff is the attributes to change. Nil means that one is right.
type diff struct {
	name, description *string
	stateful          *bool
	tags              *[]string
}

func diffOf(sg *group, g *neutron.Group) diff {
	p := sg.Spec.ForProvider
	// An object that only observes is judged by what it says, not by defaults.
	all := !reconciler.ObserveOnly(sg)
	var d diff
	if (all || p.Name != "") && wantedName(sg) != g.Name && !g.IsDefault() {
		d.name = new(wantedName(sg))
	}
	if (all || p.Description != "") && p.Description != g.Description {
		d.description = &p.Description
	}
	if (all || p.Stateful != nil) && wantedStateful(sg) != g.IsStateful() {
		d.stateful = new(wantedStateful(sg))
	}
	if tags := texts(p.Tags); (all || len(tags) > 0) && !slices.Equal(tags, g.Tags) {
		d.tags = &tags
	}
	return d
}

// String names the fields that differ.
func (d diff) String() string {
	var fields []string
	for name, differs := range map[string]bool{
		"name": d.name != nil, "description": d.description != nil, "stateful": d.stateful != nil, "tags": d.tags != nil,
	} {
		if differs {
			fields = append(fields, name)
		}
	}
	slices.Sort(fields)
	return strings.Join(fields, ", ")
}

func (e *external) attributesMatch(sg *group) bool { return diffOf(sg, e.group) == diff{} }

// updateAttributes sends a request for each kind of change, so that one refusal
// holds back no other, and keeps e.group as Neutron then has it.
func (e *external) updateAttributes(ctx context.Context, sg *group) error {
	d := diffOf(sg, e.group)
	var errText, errStateful, errTags error
	if d.name != nil || d.description != nil {
		errText = explain(e.put(ctx, neutron.GroupFields{Name: d.name, Description: d.description}), wantedName(sg), sg.Spec.ForProvider.Description)
	}
	if d.stateful != nil {
		errStateful = e.putStateful(ctx, d.stateful)
	}
	if d.tags != nil {
		errTags = explain(e.putTags(ctx, *d.tags), *d.tags...)
	}

	left := diffOf(sg, e.group)
	// The first description only takes the marker's place, which is no news.
	if left == (diff{}) && d != left && e.pass.Ledger.Ready {
		e.pass.Tell("Set the group's " + d.String())
	}
	if left == (diff{}) {
		return nil
	}
	return fmt.Errorf("cannot set the group's %s: %w", left, cmp.Or(errText, errStateful, errTags, errIgnored))
}

var (
	errIgnored = errors.New("the cloud accepted the change, and holds something else")
	errNoTags  = &neutron.Error{Fault: neutron.ErrRefused, Message: "this cloud lacks the standard-attr-tag extension: remove tags"}
)

func (e *external) put(ctx context.Context, f neutron.GroupFields) error {
	g, err := e.conn.UpdateGroup(ctx, e.group.ID, f)
	if err == nil {
		e.group.Name, e.group.Description, e.group.Stateful = g.Name, g.Description, g.Stateful
	}
	return err
}

func (e *external) putStateful(ctx context.Context, stateful *bool) error {
	if e.group.Stateful == nil {
		return neutron.ErrOnlyStateful
	}
	err := e.put(ctx, neutron.GroupFields{Stateful: stateful})
	if errors.Is(err, neutron.ErrInUse) {
		return fmt.Errorf("%w: first take it off %s", err, e.holders(ctx, e.group.ID))
	}
	return err
}

func (e *external) putTags(ctx context.Context, tags []string) error {
	if e.group.Tags == nil {
		return errNoTags
	}
	stored, err := e.conn.ReplaceTags(ctx, e.group.ID, tags)
	if err == nil {
		e.group.Tags = stored
	}
	return err
}

// explain turns the 500 that Neutron gives for a 4-byte character into a refusal.
func explain(err error, sent ...string) error {
	if errors.Is(err, neutron.ErrInternal) && strings.ContainsFunc(strings.Join(sent, ""), func(r rune) bool { return r > 0xFFFF }) {
		return &neutron.Error{Fault: neutron.ErrRefused, Message: "Neutron answered 500, as it does for emoji and other 4-byte characters: remove them"}
	}
	return err
}
