package rulesync

import (
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
)

// An owner is a plan's owner, and why its spec cannot be applied, if it cannot.
type owner struct {
	ruleplan.Owner

	invalid error
	// frozen is set if only that keeps it from writing.
	frozen bool
}

// otherOwner is ownerOf for any object but the actor. It asks nothing of DNS or the cloud.
func (e *Engine) otherOwner(ctx context.Context, mg index.Managed, st *state.State) (owner, error) {
	// A config that cannot be read is for its own users to report, and vouches for nothing.
	cfg, err := e.Connector.Config(ctx, mg)
	peers := ruleplan.Peers{Names: savedAddresses(mg), AddressGroupsEnforced: err == nil && cfg.Settings().AddressGroupsEnforced, Now: time.Now()}
	if peers.Tiers, err = e.referents(ctx, mg, nil); err != nil {
		return owner{}, err
	}
	return e.ownerOf(ctx, mg, st, peers, index.Always)
}

// ownerOf says what an object wants of the group that st is about. It adds the ids to peers.
func (e *Engine) ownerOf(ctx context.Context, mg index.Managed, st *state.State, peers ruleplan.Peers, inUse index.InUse) (owner, error) {
	o := owner{Owner: ruleplan.Owner{Record: st.Record, AddressGroupsEnforced: peers.AddressGroupsEnforced}}
	var action permit.Action
	switch mg := mg.(type) {
	case *v1alpha1.SecurityGroup:
		o.IgnoresMarkers = handsOff(mg, st) && !st.Listed
		action = permit.Change(st)
	case *v1alpha1.SecurityGroupRule:
		o.Object = ruleplan.ObjectMarker(mg.Namespace, mg.Name)
		if action = permit.Create; st.Ready {
			action = permit.Update
		}
	}

	sources := sourcesOf(mg)
	peers.Self = st.ID
	if err := e.identify(ctx, mg.GetNamespace(), sources, &peers, inUse); err != nil {
		return owner{}, err
	}
	o.Entries, o.invalid = ruleplan.Expand(sources, peers)
	switch {
	case meta.IsPaused(mg):
		o.Mode = ruleplan.ReadOnly
	case meta.WasDeleted(mg) && permit.Allowed(mg, permit.Delete) && o.Object != "":
		o.Mode, o.invalid = ruleplan.Deleting, nil
	case meta.WasDeleted(mg) || !permit.Allowed(mg, action):
		o.Mode = ruleplan.ReadOnly
	case o.invalid != nil:
		o.Mode, o.frozen = ruleplan.ReadOnly, true
	default:
		o.InFlight = e.inFlight.left(mg) > 0
	}
	return o, nil
}

// Check returns what is wrong with an object's rules, whatever group they are for.
func Check(mg index.Managed) error {
	_, err := ruleplan.Expand(sourcesOf(mg), ruleplan.Peers{Self: "self"})
	return err
}

func sourcesOf(mg index.Managed) []ruleplan.Source {
	var sources []ruleplan.Source
	switch mg := mg.(type) {
	case *v1alpha1.SecurityGroup:
		for _, r := range mg.Spec.ForProvider.Rules {
			sources = append(sources, ruleplan.Source{Marker: ruleplan.Marker(r.Name), Rule: r.Rule})
		}
	case *v1alpha1.SecurityGroupRule:
		sources = append(sources, ruleplan.Source{Marker: ruleplan.ObjectMarker(mg.Namespace, mg.Name), Rule: mg.Spec.ForProvider.Rule})
	}
	return sources
}

// identify looks up the objects that rules name. It needs only their ids, not their
// readiness, so groups may name each other.
func (e *Engine) identify(ctx context.Context, namespace string, sources []ruleplan.Source, peers *ruleplan.Peers, inUse index.InUse) error {
	peers.ByName, peers.AddressGroups = map[string]string{}, map[string]string{}
	for _, s := range sources {
		var err error
		switch r := s.Rule.Remote; {
		case r.GroupRef != nil:
			peers.ByName[r.GroupRef.Name], err = e.Index.IDOf(ctx, v1alpha1.SecurityGroupKind, namespace, r.GroupRef.Name, inUse)
		case r.AddressGroupRef != nil:
			peers.AddressGroups[r.AddressGroupRef.Name], err = e.Index.IDOf(ctx, v1alpha1.AddressGroupKind, namespace, r.AddressGroupRef.Name, inUse)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// handsOff reports whether a group was adopted with nothing said about its rules.
func handsOff(sg *v1alpha1.SecurityGroup, st *state.State) bool {
	p := sg.Spec.ForProvider
	return !st.Created && len(p.Rules) == 0 && p.UnmanagedRules == ""
}

// prunes reports whether a group object removes rules that no spec accounts for.
func prunes(sg *v1alpha1.SecurityGroup, st *state.State) bool {
	return sg.Spec.ForProvider.UnmanagedRules != v1alpha1.UnmanagedRulesReport && !handsOff(sg, st)
}

// others returns the group's owners, less the actor.
func (e *Edit) others(ctx context.Context) ([]ruleplan.Owner, error) {
	owners, err := e.engine.ruleOwners(ctx, e.Object, e.groupID, e.groupObjects)
	if _, isGroup := e.Object.(*v1alpha1.SecurityGroup); err != nil || isGroup || len(e.groupObjects) == 0 {
		return owners, err
	}
	o, err := e.engine.otherOwner(ctx, e.groupObjects[0], state.Read(e.groupObjects[0]).About(e.groupID))
	return append(owners, o.Owner), err
}

// ruleOwners returns the namespace's rule objects that are in a group, other
// than the actor. groups are the namespace's objects for that group.
func (e *Engine) ruleOwners(ctx context.Context, actor index.Managed, id string, groups []*v1alpha1.SecurityGroup) ([]ruleplan.Owner, error) {
	ns := actor.GetNamespace()
	keys := []index.Key{index.HasID(id), index.SelectsGroup(ns)}
	for _, sg := range groups {
		keys = append(keys, index.RefersTo(v1alpha1.SecurityGroupKind, ns, sg.Name))
	}
	candidates, err := index.Find[*v1alpha1.SecurityGroupRule](ctx, e.Index, v1alpha1.SecurityGroupRuleKind, keys...)
	if err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(candidates, func(r *v1alpha1.SecurityGroupRule) bool {
		return r.Namespace != ns || r.UID == actor.GetUID()
	})

	var owners []ruleplan.Owner
	for _, r := range candidates {
		st := state.Read(r)
		target, err := e.Target(ctx, r)
		if err != nil {
			return nil, err
		}
		if target.ID != id && st.ID != id || closedTo(r, st, id, groups) != nil {
			continue
		}
		o, err := e.otherOwner(ctx, r, st.About(id))
		if err != nil {
			return nil, err
		}
		if target.ID != id && o.Mode == ruleplan.Active {
			o.Mode = ruleplan.ReadOnly // It has lost its group, or is on its way to another.
		}
		owners = append(owners, o.Owner)
	}
	return owners, nil
}
