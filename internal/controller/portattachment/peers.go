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
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

func recordOf(pa *object) portplan.Record {
	return portplan.ParseRecord(pa.Annotations[portplan.Annotation])
}

// attachment returns what an object wants now, and its record with the references' present ids.
func (e *external) attachment(ctx context.Context, pa *object) (portplan.Attachment, portplan.Record, error) {
	record, spec := recordOf(pa), pa.Spec.ForProvider
	detaching := meta.WasDeleted(pa) && reconciler.May(pa).Delete
	if detaching {
		spec.Targets = nil
	}
	var failure error
	refs := map[string]string{}
	a := portplan.FromSpec(spec, func(name string) portplan.Group {
		g, err := e.resolve(ctx, pa.Namespace, name)
		// Through doubt, a reference stands for the group that it last did.
		if g.ID, failure = cmp.Or(g.ID, record.Refs[name]), cmp.Or(failure, err); g.ID != "" {
			refs[name] = g.ID
		}
		return g
	})
	a.Name, a.Namespace, a.Created = pa.Namespace+"/"+pa.Name, pa.Namespace, pa.CreationTimestamp.Time
	a.Holdings, a.Selection, a.Passive = record.Holdings, portplan.ParseSelection(pa.Annotations[portplan.SelectionAnnotation]), passive(pa)
	if !detaching {
		record.Refs = refs
	}
	return a, record, failure
}

func (e *external) resolve(ctx context.Context, namespace, name string) (portplan.Group, error) {
	g := portplan.Group{Ref: name}
	mg, err := e.options.Index.Get(ctx, v1alpha1.SecurityGroupKind, namespace, name)
	sg, ok := mg.(*v1alpha1.SecurityGroup)
	if !ok || !neutron.IsID(index.ExternalID(sg)) {
		return g, err
	}
	g.ID = index.ExternalID(sg)
	// A new id is saved before the status that speaks of it.
	g.Ready = sg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue && sg.Status.AtProvider.ID == g.ID && !meta.WasDeleted(sg)
	return g, nil
}

// passive reports whether an attachment cannot be counted on to write.
func passive(pa *object) bool {
	may := reconciler.May(pa)
	writes := may.Update || may.Create && !state.Read(pa).Ready
	return !writes || meta.IsPaused(pa) || meta.WasDeleted(pa) || unreachable(pa)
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
	groups, err := index.Find[*v1alpha1.SecurityGroup](ctx, e.options.Index, v1alpha1.SecurityGroupKind, keys...)
	owners := map[string]string{}
	for _, sg := range groups {
		if id := index.ExternalID(sg); state.Read(sg).About(id).Claimed {
			owners[id] = sg.Namespace
		}
	}
	return owners, err
}

// dying returns the groups that the namespace's objects are trying to delete.
func (e *external) dying(ctx context.Context) (portplan.IDs, error) {
	groups, err := index.Find[*v1alpha1.SecurityGroup](ctx, e.options.Index, v1alpha1.SecurityGroupKind, index.Deleting(e.pa.Namespace))
	dying := portplan.IDs{}
	for _, sg := range groups {
		id := index.ExternalID(sg)
		if reconciler.May(sg).Delete && state.Read(sg).About(id).Claimed && sg.Status.AtProvider.Name != "default" {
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
func (e *external) awaitSiblings(ctx context.Context, pa *object) {
	found := portplan.IDs{}
	for _, h := range recordOf(pa).Holdings {
		maps.Copy(found, h.Found)
	}
	alive := func(sg *v1alpha1.SecurityGroup) bool {
		return found.Has(index.ExternalID(sg)) && meta.HaveSameController(pa, sg) && reconciler.May(sg).Delete && !meta.WasDeleted(sg)
	}
	left := min(time.Until(pa.DeletionTimestamp.Add(siblingPatience)), siblingPatience)
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, left, true, func(ctx context.Context) (bool, error) {
		groups, err := index.Find[*v1alpha1.SecurityGroup](ctx, e.options.Index, v1alpha1.SecurityGroupKind, index.InNamespace(pa.Namespace))
		return !slices.ContainsFunc(groups, alive), err
	})
}

// peers returns the other attachments, of any namespace, that have a say in these ports.
func (e *external) peers(ctx context.Context, ports []secgroup.Port) ([]portplan.Attachment, error) {
	all, err := index.Find[*object](ctx, e.options.Index, v1alpha1.PortAttachmentKind, index.WorksIn(e.project), index.WorksIn(""))
	if err != nil {
		return nil, err
	}
	var peers []portplan.Attachment
	for _, pa := range all {
		if pa.UID == e.pa.UID || e.elsewhere(pa) {
			continue
		}
		a, _, err := e.attachment(ctx, pa)
		if err != nil {
			return nil, err
		}
		reaches := func(ctx context.Context, conn *cloud.Conn) bool {
			return pass.Project(conn, pa.Spec.ForProvider.ProjectID) == e.project && conn.ActsFor(ctx, e.project)
		}
		switch {
		case !slices.ContainsFunc(ports, a.Concerns):
		case e.pass.Credits(ctx, pa, reaches):
			peers = append(peers, a)
		case slices.ContainsFunc(ports, a.Holds): // Its login may only be failing for now.
			a.Unverified, e.world.Doubt = true, true
			peers = append(peers, a)
		}
	}
	return peers, nil
}

// elsewhere reports whether an attachment is known to work in another region,
// where the same tags mean other ports.
func (e *external) elsewhere(pa *object) bool {
	l := state.Read(pa)
	return l.Region != "" && e.conn.Region != "" && l.Region != e.conn.Region
}
