package portattachment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/portattachment/portwatch"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/enforce"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// read reads the ports, and plans from them. A login's attachments share their reads, and poll together.
func (e *external) read(ctx context.Context) error {
	e.Request.NextPoll = e.Conn.Reads.NextPoll
	e.fresh = neutron.Freshness{Rules: e.Request.Since, Networks: e.Request.Since, Poll: e.Request.Resync}
	if e.policy != nil && e.edited() {
		e.fresh.Rules, e.fresh.Poll = time.Now(), false
	}
	var watched bool
	since := e.Request.Since
	if e.ports, watched = e.watch.Join(client.ObjectKeyFromObject(e.pa), e.pa.Generation, e.Conn.Client, e.project); watched && !e.Request.Resync {
		since = since.Add(-e.PollInterval)
	}
	listed, err := e.ports.ReadPorts(ctx, since)
	if err != nil {
		return err
	}
	e.serversSince = since
	// A port's record is dropped for good, so a list that lacks it is not enough.
	if err := e.reread(ctx, e.vanished()); err != nil {
		return err
	}
	if ids := e.plan.Consequential(); !listed && len(ids) > 0 {
		return e.reread(ctx, ids)
	}
	return nil
}

// reread reads some ports afresh, and plans again.
func (e *external) reread(ctx context.Context, ids []string) (err error) {
	if err := e.ports.Reread(ctx, ids); err != nil {
		return err
	}
	for _, id := range e.vanished() {
		seen := *e.State
		seen.ID = id
		if err := seen.TrustGone(e.Conn.Session); err != nil {
			return fmt.Errorf("cannot find a port: %w", err)
		}
	}
	e.State.SeenBy(e.Conn.Session)

	if e.self.NeedsNova() {
		if err := e.ports.ReadServers(ctx, e.serversSince); err != nil {
			return err
		}
	}
	mine := slices.DeleteFunc(slices.Clone(e.ports.Ports()), func(p secgroup.Port) bool { return !e.self.Concerns(p) })
	if e.world.Peers, err = e.peers(ctx, mine); err != nil {
		return err
	}
	// Without Nova, a peer keeps what it has on its ports, which is no reason to stop.
	if slices.ContainsFunc(e.world.Peers, portplan.Attachment.NeedsNova) && e.ports.ReadServers(ctx, e.serversSince) != nil {
		e.Logger.Debug("Cannot list the servers that another attachment selects by")
	}
	if e.world.Owners, err = e.owners(ctx); err != nil {
		return err
	}
	if e.world.Cloud, err = e.ports.Cloud(ctx, e.fresh, e.wanted); err != nil {
		return err
	}
	e.world.AddressGroupsEnforced = e.Conn.Settings.AddressGroupsEnforced
	return e.replan()
}

func (e *external) replan() error {
	e.plan = e.self.Plan(e.world)
	if err := e.plan.CheckSize(e.record.Refs); err != nil && !meta.WasDeleted(e.pa) {
		outcome := status.Rejected(err)
		e.pa.Status.AtProvider = v1alpha1.PortAttachmentObservation{PortCount: new(e.plan.Selected())}
		status.Set(e.pa, e.State.Ready, outcome)
		return status.Reported(outcome)
	}
	return nil
}

// vanished returns the ports of the record that the project lacks.
func (e *external) vanished() []string {
	held := maps.Clone(e.self.PortRecords)
	for _, p := range e.ports.Ports() {
		delete(held, p.ID)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(held)), func(id string) bool { return !neutron.IsID(id) })
}

func (e *external) wanted(c *secgroup.Cloud) secgroup.Wanted {
	var w secgroup.Wanted
	e.self.Wants(c, &w)
	for _, peer := range e.world.Peers {
		peer.Wants(c, &w)
	}
	if e.policy != nil {
		e.policy.Wants(c, &w)
	}
	// A record may hold anything.
	for id := range w.Groups {
		if !neutron.IsID(id) {
			w.Groups.Delete(id)
		}
	}
	return w
}

// follow has the ports watched until the next reconcile. With no target and no subnet to follow,
// no new port needs anything in a hurry.
func (e *external) follow() {
	self, groups := e.self, e.tierGroups()
	i := portwatch.Interest{Generation: e.pa.Generation, Seen: e.world.Ports, Servers: self.NeedsNova(), Concerns: func(p secgroup.Port) bool {
		return self.Concerns(p) || p.Groups.HasAny(groups...) || len(groups) > 0 && enforce.ServesDHCP(p)
	}}
	for _, t := range self.Targets {
		if i.TagSets = append(i.TagSets, t.Tags); len(t.PortIDs)+len(t.ServerIDs) > 0 || t.NeedsNova() {
			i.TagSets = append(i.TagSets, nil)
		}
	}
	if e.policy != nil && slices.ContainsFunc(e.policy.Tiers, func(t v1alpha1.PolicyTier) bool { return t.FollowsSubnets }) && len(i.TagSets) == 0 {
		i.TagSets = [][]string{nil}
	}
	if len(i.TagSets) > 0 {
		e.watch.Follow(client.ObjectKeyFromObject(e.pa), i)
	}
}

func (e *external) tierGroups() []string {
	var ids []string
	for i := 0; e.policy != nil && i < len(e.policy.Tiers); i++ {
		ids = append(ids, e.policy.Groups[e.policy.Tiers[i].GroupRef.Name].ID)
	}
	return ids
}
