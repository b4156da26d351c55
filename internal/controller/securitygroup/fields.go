package securitygroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// tagsOf returns a spec's tags, sorted and distinct.
func tagsOf(sg *v1alpha1.SecurityGroup) []string {
	tags := make([]string, len(sg.Spec.ForProvider.Tags))
	for i, t := range sg.Spec.ForProvider.Tags {
		tags[i] = string(t)
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

func checkTags(sg *v1alpha1.SecurityGroup) error {
	set := secgroup.TagSet{}
	for _, tag := range tagsOf(sg) {
		if err := set.Add(tag); err != nil {
			return fmt.Errorf("tags: %w", err)
		}
	}
	return nil
}

// fields are the values to set. A nil one needs no change.
type fields struct {
	name, description *string
	stateful          *bool
	tags              *[]string
}

// fieldsToSet returns the fields that differ, and notes them in diff.
func (e *external) fieldsToSet(diff *identity.Diff, sg *v1alpha1.SecurityGroup) fields {
	g, spec := e.group.Current, &sg.Spec.ForProvider
	var f fields
	if !g.IsDefault() {
		f.name = diff.Text("name", spec.Name, e.group.DefaultName(), g.Name)
	}
	f.description = diff.Text("description", spec.Description, "", g.Description)
	if stateful := rulesync.Stateful(sg); diff.Field("stateful", spec.Stateful != nil, stateful != g.IsStateful()) {
		f.stateful = &stateful
	}
	tags := slices.Sorted(slices.Values(append(tagsOf(sg), e.ownerTags()...)))
	if diff.Field("tags", len(spec.Tags) > 0, !slices.Equal(tags, g.Tags)) {
		f.tags = &tags
	}
	return f
}

// updateFields sends a request for each kind of change, so that one refusal holds back no other.
func (e *external) updateFields(ctx context.Context, sg *v1alpha1.SecurityGroup) error {
	f, spec := e.fieldsToSet(&identity.Diff{}, sg), &sg.Spec.ForProvider
	var errText, errTags error
	if f.tags != nil {
		errTags = identity.Explain(e.putTags(ctx, *f.tags), *f.tags...)
	}
	// Until a new group has its owner tags, only its marker finds it.
	if e.group.Current.Description == e.group.Marker && e.takesOver() {
		f.description = nil
	}
	if f.name != nil || f.description != nil {
		errText = identity.Explain(e.put(ctx, neutron.GroupFields{Name: f.name, Description: f.description}), spec.Name, spec.Description)
	}
	if f.stateful != nil && e.errStateful == nil {
		e.errStateful = e.putStateful(ctx, *f.stateful)
	}
	return cmp.Or(errText, e.errStateful, errTags)
}

// turnStateful comes before the rules, so that reply rules are revoked only once the
// group needs none. A group turns stateless after the rules, with the other fields.
func (e *external) turnStateful(ctx context.Context, sg *v1alpha1.SecurityGroup) error {
	if !rulesync.Stateful(sg) || e.group.Current.IsStateful() {
		return nil
	}
	if e.errStateful = e.putStateful(ctx, true); e.errStateful != nil {
		e.rules.StaysStateless(e.errStateful)
		return nil //nolint:nilerr // The rules go ahead, and updateFields reports it.
	}
	if e.State.Ready {
		e.RecordChanges("Set the group's stateful")
	}
	return e.plan(ctx, sg)
}

func (e *external) put(ctx context.Context, f neutron.GroupFields) error {
	g := e.group.Current
	stored, err := e.Conn.UpdateGroup(ctx, g.ID, f)
	if err == nil {
		g.Name, g.Description, g.Stateful = stored.Name, stored.Description, stored.Stateful
	}
	return err
}

func (e *external) putStateful(ctx context.Context, stateful bool) error {
	if e.group.Current.Stateful == nil {
		return neutron.ErrOnlyStateful
	}
	err := e.put(ctx, neutron.GroupFields{Stateful: &stateful})
	if errors.Is(err, neutron.ErrInUse) {
		return fmt.Errorf("%w: first take it off %s", err, portsUsing(ctx, e.Conn, e.group.Current.ID))
	}
	return err
}

var errNoTags = &neutron.Error{Fault: neutron.ErrRefused, Message: "this cloud lacks the standard-attr-tag extension: remove tags"}

func (e *external) putTags(ctx context.Context, tags []string) error {
	g := e.group.Current
	if g.Tags == nil {
		return errNoTags
	}
	stored, err := e.Conn.ReplaceTags(ctx, g.ID, tags)
	if err == nil {
		g.Tags = stored
	}
	return err
}
