package function

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/rollout"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// stage turns a composition into the next step towards it, or says why there is no such step.
func (c composer) stage(ctx context.Context, req *fnv1.RunFunctionRequest, out *composition) (obstacle string, _ error) {
	c.observed = c.restored(out.children)
	step, err := rollout.Next(c.edit(out.children), ctx.Err)
	switch {
	case errors.Is(err, rollout.ErrTooLarge):
		return "it takes too much work to find which new rule succeeds each old one", nil
	case len(step.Overflows) > 0:
		return noRoomIn(step.Overflows...), nil
	case err != nil, len(step.Rules) == 0 && step.Attachment == nil:
		return "", err
	}
	children := slices.Clone(out.children)
	for _, tier := range slices.Sorted(maps.Keys(step.Rules)) {
		if sg, ok := c.interim(&children, resourceKey{kind: groupKind, tier: tier}).(*neutron.SecurityGroup); ok {
			sg.Spec.ForProvider.Rules = step.Rules[tier]
		}
	}
	if step.Attachment != nil {
		if a, ok := c.interim(&children, resourceKey{kind: attachmentKind}).(*neutron.PortAttachment); ok {
			a.Spec.ForProvider = *step.Attachment
		}
	}
	if err := render(children); err != nil {
		return "", err
	}
	// A step that is too large to send or store would stop the edit for good.
	if tooLarge, err := c.checkSize(req, children); err != nil || len(tooLarge) > 0 {
		return noRoomIn("the composed resources"), err
	}
	out.children, out.holds, out.unreleased = children, step.Holds, step.Unreleased
	return "", nil
}

func noRoomIn(objects ...string) string {
	return "the old and the new do not fit together in " + textfmt.Summarize(objects)
}

func describeUnordered(obstacle string) string {
	return fmt.Sprintf("nothing is changed, revocations included, since %s, and one step may cut traffic that the policy keeps. "+
		"Make the edit in parts, or accept the cut: set updateStrategy: RevokeFirst on the tiers that it changes", obstacle)
}

// kept returns the rules that an unfinished edit has left in the observed groups.
func kept(observed map[resourceKey]object, until string) []rollout.Hold {
	var holds []rollout.Hold
	for s, o := range observed {
		if sg, ok := o.(*neutron.SecurityGroup); ok {
			holds = append(holds, rollout.Kept(s.tier, sg, until)...)
		}
	}
	return sortedBy(holds, func(h rollout.Hold) string { return h.Tier + " " + h.Message })
}

// interim returns a key's object for editing. If the policy no longer has that key, it
// gets a composed resource again, as it was observed.
func (c composer) interim(children *[]composedResource, s resourceKey) object {
	i := slices.IndexFunc(*children, func(each composedResource) bool { return each.resourceKey == s })
	if i < 0 {
		i, *children = len(*children), append(*children, composedResource{resourceKey: s, want: c.observed[s]})
	}
	each := &(*children)[i]
	o := s.kind.owned(each.want)
	o.SetName(each.want.GetName())
	o.SetNamespace(each.want.GetNamespace())
	if s.kind == groupKind {
		c.noteSubnets(s.tier, o)
	}
	each.want, each.desired, each.interim = o, nil, true
	return o
}

// edit pairs the wanted groups and attachment with the observed ones.
func (c composer) edit(wanted []composedResource) rollout.Edit {
	e := rollout.Edit{Subnets: c.subnets}
	var imports []neutron.Import
	removed := maps.Clone(c.observed)
	for _, each := range wanted {
		delete(removed, each.resourceKey)
		switch want := each.want.(type) {
		case *neutron.SecurityGroup:
			found, _ := c.observed[each.resourceKey].(*neutron.SecurityGroup)
			e.Groups = append(e.Groups, rollout.Group{Tier: each.tier, Wanted: want, Found: found})
			if i := want.Spec.ForProvider.Import; i != nil && groupID(c.observed[each.resourceKey]) == "" {
				imports = append(imports, *i)
			}
		case *neutron.PortAttachment:
			e.Wanted = want
		}
	}
	for s, o := range removed {
		sg, ok := o.(*neutron.SecurityGroup)
		// A tier that imports a removed tier's group cannot have it until that object is gone.
		if ok && sg.DeletionTimestamp == nil && !slices.ContainsFunc(imports, func(i neutron.Import) bool { return matches(i, sg.Status.AtProvider) }) {
			e.Groups = append(e.Groups, rollout.Group{Tier: s.tier, Found: sg})
		}
	}
	if a := attachmentIn(c.observed); a != nil && a.DeletionTimestamp == nil {
		e.Found = a
	}
	return e
}
