package portattachment

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/ownership"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

func recordOf(pa *v1alpha1.PortAttachment) portplan.Record {
	return portplan.ParseRecord(pa.Annotations[portplan.Annotation])
}

// attachment returns what an object wants now, and its record with the references' present ids.
func (e *external) attachment(ctx context.Context, pa *v1alpha1.PortAttachment) (portplan.Attachment, portplan.Record, error) {
	record, spec := recordOf(pa), pa.Spec.ForProvider
	detaching := meta.WasDeleted(pa) && permit.Allowed(pa, permit.Delete)
	if detaching {
		spec.Targets = nil
	}
	var failure error
	refs := map[string]string{}
	a := portplan.FromSpec(spec, func(name string) portplan.Group {
		g, err := e.resolve(ctx, pa.Namespace, name)
		// While it cannot be resolved, a reference stands for the group that it last did.
		if g.ID, failure = cmp.Or(g.ID, record.Refs[name]), cmp.Or(failure, err); g.ID != "" {
			refs[name] = g.ID
		}
		return g
	})
	a.Name, a.Namespace, a.Created = pa.Namespace+"/"+pa.Name, pa.Namespace, pa.CreationTimestamp.Time
	a.PortRecords, a.Selection, a.Passive = record.PortRecords, portplan.ParseSelection(pa.Annotations[portplan.SelectionAnnotation]), passive(pa)
	if !detaching {
		record.Refs = refs
	}
	return a, record, failure
}

func (e *external) resolve(ctx context.Context, namespace, name string) (portplan.Group, error) {
	g := portplan.Group{Ref: name}
	mg, err := e.Index.Get(ctx, v1alpha1.SecurityGroupKind, namespace, name)
	sg, ok := mg.(*v1alpha1.SecurityGroup)
	if !ok || !neutron.IsID(index.ExternalID(sg)) {
		return g, err
	}
	g.ID = index.ExternalID(sg)
	// A new id is saved before the status that speaks of it.
	g.Ready = sg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue && sg.Status.AtProvider.ID == g.ID && !meta.WasDeleted(sg) && !composed.Unconfirmed(sg)
	return g, nil
}

// passive reports whether an attachment cannot be counted on to write.
func passive(pa *v1alpha1.PortAttachment) bool {
	writes := permit.Allowed(pa, action(state.Read(pa).Ready, len(recordOf(pa).PortRecords) > 0))
	return !writes || meta.IsPaused(pa) || meta.WasDeleted(pa) || unreachable(pa) || composed.Unconfirmed(pa)
}

// action returns what an attachment's writes amount to. ready is whether all has been in
// place once, and begun whether anything is.
func action(ready, begun bool) permit.Action {
	switch {
	case ready:
		return permit.Update
	case begun:
		return permit.Finish
	}
	return permit.Create
}

func unreachable(pa index.Managed) bool {
	return pa.GetCondition(v1alpha1.TypeSubResourcesReady).Reason == v1alpha1.ReasonUnreachable
}

// owners returns, by id, the groups of the namespaces that some keepGroups names.
func (e *external) owners(ctx context.Context) (map[string]string, error) {
	var keys []index.Key
	for _, a := range append([]portplan.Attachment{e.self}, e.world.Peers...) {
		for _, s := range a.Keep {
			if s.Namespace != "" {
				keys = append(keys, index.InNamespace(s.Namespace))
			}
		}
	}
	groups, err := index.Find[*v1alpha1.SecurityGroup](ctx, e.Index, v1alpha1.SecurityGroupKind, keys...)
	owners := map[string]string{}
	for _, sg := range groups {
		if id := index.ExternalID(sg); state.Read(sg).Owns(id) {
			owners[id] = sg.Namespace
		}
	}
	return owners, err
}

// dying returns the groups that the namespace's objects are trying to delete.
func (e *external) dying(ctx context.Context) (portplan.IDs, error) {
	groups, err := index.Find[*v1alpha1.SecurityGroup](ctx, e.Index, v1alpha1.SecurityGroupKind, index.Deleting(e.pa.Namespace))
	dying := portplan.IDs{}
	for _, sg := range groups {
		id := index.ExternalID(sg)
		if permit.Allowed(sg, permit.Delete) && state.Read(sg).Owns(id) && sg.Status.AtProvider.Name != "default" {
			dying.Insert(id)
		}
	}
	return dying, err
}

// siblingPatience is how long the garbage collector may take from one child of a
// deleted composite to its last.
const siblingPatience = 20 * time.Second

// awaitSiblings gives the groups of a deleted attachment's own composite time to be
// deleted too. Those that it found on ports come off only if they are dying, and
// nobody would take them off later.
func (e *external) awaitSiblings(ctx context.Context, pa *v1alpha1.PortAttachment) error {
	found := portplan.IDs{}
	for _, h := range recordOf(pa).PortRecords {
		maps.Copy(found, h.Found)
	}
	alive := func(sg *v1alpha1.SecurityGroup) bool {
		return found.Has(index.ExternalID(sg)) && meta.HaveSameController(pa, sg) && permit.Allowed(sg, permit.Delete) && !meta.WasDeleted(sg)
	}
	groups, err := e.groupsByID(ctx, found)
	if slices.ContainsFunc(groups, alive) && time.Since(pa.DeletionTimestamp.Time).Abs() < siblingPatience {
		return queue.Postponed{For: 100 * time.Millisecond}
	}
	return err
}

// groupsByID returns the namespace's SecurityGroups that have any of the ids.
func (e *external) groupsByID(ctx context.Context, ids portplan.IDs) ([]*v1alpha1.SecurityGroup, error) {
	var keys []index.Key
	for id := range ids {
		keys = append(keys, index.HasID(id))
	}
	groups, err := index.Find[*v1alpha1.SecurityGroup](ctx, e.Index, v1alpha1.SecurityGroupKind, keys...)
	return slices.DeleteFunc(groups, func(sg *v1alpha1.SecurityGroup) bool { return sg.Namespace != e.pa.Namespace }), err
}

// peers returns the other attachments, of any namespace, that have a say in these ports.
func (e *external) peers(ctx context.Context, ports []secgroup.Port) ([]portplan.Attachment, error) {
	var keys []index.Key
	for term := range portplan.TermsOf(ports...) {
		keys = append(keys, index.HasTerm(e.project, term), index.HasTerm("", term))
	}
	all, err := index.Find[*v1alpha1.PortAttachment](ctx, e.Index, v1alpha1.PortAttachmentKind, keys...)
	if err != nil {
		return nil, err
	}
	var peers []portplan.Attachment
	for _, pa := range all {
		// An unconfirmed copy of this attachment wants only what the policy once did.
		if pa.UID == e.pa.UID || e.elsewhere(pa) || composed.Owner(pa).SamePolicy(e.Owner()) && composed.Unconfirmed(pa) {
			continue
		}
		a, _, err := e.attachment(ctx, pa)
		if err != nil {
			return nil, err
		}
		project := func(context.Context, *cloud.Conn) (string, error) { return e.project, nil }
		switch {
		case !slices.ContainsFunc(ports, a.Concerns):
		case pa.Namespace == e.pa.Namespace || ownership.Verify(ctx, e.Scope, pa, pa.Spec.ForProvider.ProjectID, project) == ownership.Yes:
			peers = append(peers, a)
		case slices.ContainsFunc(ports, a.Holds): // Its login may only be failing for now.
			a.Unverified, e.world.PeersMissing = true, true
			peers = append(peers, a)
		}
	}
	return peers, nil
}

// elsewhere reports whether an attachment is known to work in another region,
// where the same tags mean other ports.
func (e *external) elsewhere(pa *v1alpha1.PortAttachment) bool {
	region := state.Read(pa).Region
	return region != "" && e.Conn.Region != "" && region != e.Conn.Region
}
