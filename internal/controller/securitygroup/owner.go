package securitygroup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// recall returns the id of the group that the object's tier had, or "". It returns a Conflict if
// only another installation has groups of the policy, since new ones would be duplicates.
func (e *external) recall(ctx context.Context, sg *v1alpha1.SecurityGroup) (string, error) {
	self := e.Owner()
	owners, err := e.Conn.GroupsOfPolicy(ctx, e.Conn.Project(sg.Spec.ForProvider.ProjectID), self)
	if err != nil {
		return "", fmt.Errorf("cannot look for the policy's groups: %w", err)
	}
	all := slices.Sorted(maps.Keys(owners))
	ours := slices.DeleteFunc(slices.Clone(all), func(id string) bool { return e.Foreign(owners[id]) })
	if len(ours) == 0 && len(all) > 0 {
		return "", e.Fenced(owners[all[0]])
	}
	if i := slices.IndexFunc(ours, func(id string) bool { return owners[id].Tier == self.Tier }); i >= 0 {
		return ours[i], nil
	}
	return "", nil
}

// ownerTags returns those that the group is to have. An object that may not write them is judged without them.
func (e *external) ownerTags() []string {
	g, owner := e.group.Current, e.Owner()
	if g.Tags == nil || !permit.Allowed(e.Object, permit.Change(e.State)) {
		return secgroup.OwnerOf(g.Tags).Tags()
	}
	owner.Imported = !e.State.Created
	return owner.Tags()
}

// takesOver reports whether the group is to get its first owner tags, or those of another installation.
func (e *external) takesOver() bool {
	return secgroup.OwnerOf(e.group.Current.Tags).Installation != secgroup.OwnerOf(e.ownerTags()).Installation
}

// offerBack lets a policy take back a deleted group that ports keep alive, if a new object would recall it.
func (e *external) offerBack(sg *v1alpha1.SecurityGroup) {
	if !e.group.Exists() || e.Moved {
		return
	}
	due := sg.DeletionTimestamp.Add(e.TakeBackDelay)
	switch tagged := secgroup.OwnerOf(e.group.Current.Tags); {
	case !tagged.SamePolicy(e.Owner()) || tagged.Tier != e.Owner().Tier:
	case time.Now().Before(due):
		e.Request.WakeAt(due)
	default:
		status.SetParts(sg, status.Is(v1alpha1.ReasonDeletionBlocked, "ports still carry the group: if its policy has tier %s, a new object is to take the group back", tagged.Tier))
	}
}

// whyMoving returns the outcome for an object whose policy has gone to another project. A slip
// in providerConfigRef must not take a group from the hosts that have it.
func (e *external) whyMoving(ctx context.Context, sg *v1alpha1.SecurityGroup) error {
	if e.State.ID == "" || permit.ObserveOnly(sg) {
		return e.Moving()
	}
	switch ports, err := e.Conn.PortsUsing(ctx, e.State.ID); {
	case err != nil:
		return fmt.Errorf("cannot list the ports of the group: %w", err)
	case len(ports) == 0:
		return e.Moving()
	}
	return status.Is(v1alpha1.ReasonMoveBlocked, "providerConfigRef is now for another project or region, and ports of project %s still carry the policy's groups, "+
		"which take no edit meanwhile. To keep them, put providerConfigRef back to %s %s. To leave that project, delete the policy and apply it again",
		e.State.Project, e.State.Config.Kind, e.State.Config.Name)
}
