package clusterguardrails

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// projectsAtOnce bounds an audit's requests.
const projectsAtOnce = 8

// A project is the bound objects that one login has in one project, and what was read of it.
type project struct {
	conn *cloud.Conn
	id   string
	// groups has the SecurityGroups by their ids, and rules the rule objects by that of their group.
	groups map[string]index.Managed
	rules  map[string][]index.Managed
	// answers are the ids of the rules for DNS names.
	answers sets.Set[string]
	first   index.Managed

	read *secgroup.Cloud
	err  error
}

// cloudGaps reads the bound groups and their ports, and returns where they break the limits.
func (a *auditor) cloudGaps(ctx context.Context, b *bound, limits guardrail.Limits) []guardrailsv1.Gap {
	if limits.IsEmpty() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, a.RequestTimeout)
	defer cancel()
	projects := a.projects(ctx, b)
	var reading errgroup.Group
	reading.SetLimit(projectsAtOnce)
	for _, p := range projects {
		reading.Go(func() error {
			if p.err == nil {
				p.read, p.err = p.readCloud(ctx)
			}
			return nil
		})
	}
	_ = reading.Wait() // Each project has its own error.

	// A group that is shared has members in several projects.
	var ports []secgroup.Port
	for _, p := range projects {
		if p.err == nil {
			ports = append(ports, p.read.Ports...)
		}
	}
	var gaps []guardrailsv1.Gap
	for _, p := range projects {
		if p.err != nil {
			gaps = append(gaps, gapIn(p.first, guardrailsv1.GapUnreachable, "its groups cannot be checked, nor the others of its login: %v", p.err))
			continue
		}
		gaps = append(gaps, p.gaps(limits, ports, b.busy)...)
	}
	// What needs somebody's help comes first.
	slices.SortStableFunc(gaps, func(x, y guardrailsv1.Gap) int {
		passing := func(g guardrailsv1.Gap) int {
			return slices.Index([]guardrailsv1.GapReason{guardrailsv1.GapApplying}, g.Reason)
		}
		return cmp.Or(passing(x)-passing(y), cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Name, y.Name))
	})
	return gaps
}

// projects sorts the objects by their logins.
func (a *auditor) projects(ctx context.Context, b *bound) []*project {
	type config struct {
		namespace string
		ref       xpv2.ProviderConfigReference
		project   string
	}
	var all []*project
	byConfig := map[config]*project{}
	of := func(mg index.Managed, projectID string) *project {
		key := config{mg.GetNamespace(), *mg.GetProviderConfigReference(), projectID}
		if p := byConfig[key]; p != nil {
			return p
		}
		p := &project{groups: map[string]index.Managed{}, rules: map[string][]index.Managed{}, answers: sets.New[string](), first: mg}
		if p.conn, p.err = a.Connector.Connect(ctx, mg); p.err == nil {
			p.id = cmp.Or(projectID, p.conn.ProjectID)
		}
		if i := slices.IndexFunc(all, func(q *project) bool {
			return p.err == nil && q.err == nil && q.conn.Client == p.conn.Client && q.id == p.id
		}); i >= 0 {
			p = all[i]
		} else {
			all = append(all, p)
		}
		byConfig[key] = p
		return p
	}
	for _, sg := range b.groups {
		if id := index.ExternalID(sg); neutron.IsID(id) && sg.GetProviderConfigReference() != nil {
			of(sg, string(sg.Spec.ForProvider.ProjectID)).addGroup(id, sg)
		}
	}
	for _, r := range b.rules {
		if id := state.Read(r).ID; neutron.IsID(id) && r.GetProviderConfigReference() != nil {
			p := of(r, "")
			if p.rules[id] = append(p.rules[id], r); r.Spec.ForProvider.Remote.FQDNs != nil {
				p.answers.Insert(r.Status.AtProvider.IDs...)
			}
		}
	}
	return all
}

func (p *project) addGroup(id string, sg *v1alpha1.SecurityGroup) {
	// Several objects may observe a group that one manages.
	if p.groups[id] == nil || state.Read(sg).Owns(id) && !permit.ObserveOnly(sg) {
		p.groups[id] = sg
	}
	names := sets.New[string]()
	for _, r := range sg.Spec.ForProvider.Rules {
		if r.Remote.FQDNs != nil {
			names.Insert(r.Name)
		}
	}
	for _, r := range sg.Status.AtProvider.Rules {
		if names.Has(r.Name) {
			p.answers.Insert(r.IDs...)
		}
	}
}

func (p *project) readCloud(ctx context.Context) (*secgroup.Cloud, error) {
	ctx = neutron.For(ctx, neutron.Party{Name: guardrailsv1.Kind, Resync: true})
	reader := p.conn.Client.Project(p.id)
	if _, err := reader.ReadPorts(ctx, time.Time{}); err != nil {
		return nil, err
	}
	groups := sets.KeySet(p.groups).Union(sets.KeySet(p.rules))
	for _, port := range reader.Ports() {
		if p.ownerOf(port) != nil {
			groups.Insert(port.Groups.UnsortedList()...)
		}
	}
	c, err := reader.Cloud(ctx, neutron.Freshness{}, func(c *secgroup.Cloud) secgroup.Wanted {
		return secgroup.Wanted{Groups: groups, AddressGroups: c.NamedAddressGroups()}
	})
	if err == nil {
		c.AddressGroupsEnforced = p.conn.Settings.AddressGroupsEnforced
	}
	return c, err
}

// ownerOf returns the object of the first bound group on a port, or nil.
func (p *project) ownerOf(port secgroup.Port) index.Managed {
	for _, id := range sets.List(port.Groups) {
		if mg := p.groups[id]; mg != nil {
			return mg
		}
	}
	return nil
}

// gaps judges each bound group alone, and then each port with all of its groups.
func (p *project) gaps(limits guardrail.Limits, ports []secgroup.Port, busy sets.Set[index.Managed]) []guardrailsv1.Gap {
	everyone := *p.read
	everyone.Ports = ports
	judge := guardrail.Judge{Limits: limits, Network: reach.Widest(&everyone), Answers: p.answers}
	var gaps []guardrailsv1.Gap
	blamed := sets.New[string]()
	for _, id := range sets.List(sets.KeySet(p.groups).Union(sets.KeySet(p.rules))) {
		g, writers := *p.read.Groups[id], map[ruleplan.Marker]index.Managed{}
		for _, r := range p.rules[id] {
			writers[ruleplan.ObjectMarker(r.GetNamespace(), r.GetName())] = r
		}
		writerOf := func(r secgroup.Rule) index.Managed {
			_, marker := ruleplan.SplitDescription(r.Description)
			return cmp.Or(writers[marker], p.groups[id])
		}
		g.Rules = slices.DeleteFunc(slices.Clone(g.Rules), func(r secgroup.Rule) bool { return writerOf(r) == nil })
		for b := range judge.Breaches(&g) {
			// Neutron gives a new group rules of its own, and it goes on no port until they are gone.
			if mg := writerOf(b.Rule); !busy.Has(mg) || status.Ready(mg) {
				gaps = append(gaps, explain(mg, b, busy.Has(mg)))
			}
			blamed.Insert(b.Rule.ID)
		}
	}
	return append(gaps, p.portGaps(judge, blamed)...)
}

func (p *project) portGaps(judge guardrail.Judge, blamed sets.Set[string]) (gaps []guardrailsv1.Gap) {
	judged := sets.New[string]()
	for _, port := range p.read.Ports {
		mg, key := p.ownerOf(port), fmt.Sprint(sets.List(port.Groups))
		if mg == nil || len(port.Groups) == 1 || judged.Has(key) {
			continue
		}
		judged.Insert(key)
		groups := p.read.GroupsOf(port)
		for _, g := range groups {
			if g.Hidden && !blamed.Has(g.ID) {
				blamed.Insert(g.ID)
				gaps = append(gaps, gapIn(mg, guardrailsv1.GapForeignGroup, "%s also has group %s, which cannot be read and may allow anything: take it off, or have it shared with the project", port, g.ID))
			}
		}
		for b := range judge.Breaches(groups...) {
			switch {
			case blamed.Has(b.Rule.ID):
			case p.groups[b.Group.ID] == nil:
				gaps = append(gaps, gapIn(mg, guardrailsv1.GapForeignGroup, "%s has another group, and %s: take that group off, or import it so that it is managed", port, b))
			default:
				gaps = append(gaps, gapIn(p.groups[b.Group.ID], guardrailsv1.GapExposure, "with the other groups of %s, %s: narrow their rules", port, b))
			}
			blamed.Insert(b.Rule.ID)
		}
	}
	return gaps
}

// explain says why the provider has left a breach in an object's group.
func explain(mg index.Managed, b guardrail.Breach, busy bool) guardrailsv1.Gap {
	cause := mg.GetCondition(v1alpha1.TypeSubResourcesReady).Message
	switch {
	case paused(mg):
		return gapIn(mg, guardrailsv1.GapPaused, "%s, and %s %s is paused: let it be reconciled", b, index.KindOf(mg), mg.GetName())
	case !permit.Allowed(mg, permit.Update):
		return gapIn(mg, guardrailsv1.GapObserved, "%s, and its managementPolicies lack Update: allow that, or change the rule by hand", b)
	case busy:
		return gapIn(mg, guardrailsv1.GapApplying, "%s, and the provider is still at work on it", b)
	case b.Kind == guardrail.PeerBlocked:
		return gapIn(mg, guardrailsv1.GapPeer, "%s, and no rule can leave one member out: take that port or address out of the rule's remote", b)
	case b.Kind == guardrail.Exposed:
		return gapIn(mg, guardrailsv1.GapExposure, "%s: the provider only refuses new rules, so have its owner narrow this one", b)
	case overQuota(mg):
		return gapIn(mg, guardrailsv1.GapQuota, "%s", cause)
	}
	return gapIn(mg, guardrailsv1.GapFailed, "%s: %s", b, cmp.Or(cause, "the provider corrects that at its next poll, if the rule is one of this object's"))
}

func overQuota(mg index.Managed) bool {
	if r, ok := mg.(*v1alpha1.SecurityGroupRule); ok {
		return r.Status.AtProvider.Reason == v1alpha1.ReasonQuotaExceeded
	}
	sg := mg.(*v1alpha1.SecurityGroup)
	return slices.ContainsFunc(sg.Status.AtProvider.Rules, func(r v1alpha1.NamedRuleStatus) bool { return r.Reason == v1alpha1.ReasonQuotaExceeded })
}
