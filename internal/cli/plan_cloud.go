package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/change"
	"github.com/provider-neutron/provider-neutron/internal/cloudconfig"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

func (c *planCmd) againstCloud(ctx context.Context, env *Env) (preview, error) {
	policies, err := c.policies(env, c.File, false)
	if err != nil {
		return preview{}, err
	}
	if len(policies) == 0 {
		return preview{}, c.nothingToPlan(fileName(c.File))
	}
	conn, err := env.connect(ctx, c.cloudFlags)
	if errors.Is(err, cloudconfig.ErrNoCloud) {
		return preview{}, fmt.Errorf("%w; or name a second file to compare with", err)
	} else if err != nil {
		return preview{}, err
	}

	defer env.progress("Reading the project")()
	s := projectSurvey{cloud: conn, Cloud: change.Cloud{Cloud: secgroup.Cloud{ProjectID: conn.ProjectID, Groups: map[string]*secgroup.Group{}}}}
	if err := s.read(ctx, policies); err != nil {
		return preview{}, err
	}
	p := preview{Project: &previewProject{ID: conn.ProjectID, Name: conn.ProjectName, Region: conn.Region}}
	for _, each := range policies {
		r, err := change.Against(&s.Cloud, each)
		if err != nil {
			return preview{}, fmt.Errorf("policy %q: %w", each.Name, err)
		}
		p.Policies = append(p.Policies, r)
	}
	p.Quota = s.quota(ctx, p.Policies, c.Quota)
	return p, nil
}

// A projectSurvey reads what some policies bear on.
type projectSurvey struct {
	change.Cloud

	cloud *cloud
}

func (s *projectSurvey) read(ctx context.Context, policies []*change.Policy) error {
	own, err := s.cloud.ListGroups(ctx, neutron.GroupFilter{ProjectID: s.cloud.ProjectID})
	if err != nil {
		return fmt.Errorf("cannot list security groups: %w", err)
	}
	s.keep(own)
	named := sets.New[string]()
	for _, p := range policies {
		for _, t := range p.Status.Tiers {
			named.Insert(t.GroupID)
		}
		for _, g := range p.Groups {
			if g.Import != nil {
				named.Insert(string(g.Import.ID))
			}
		}
	}
	if err := s.readShared(ctx, named); err != nil {
		return err
	}
	if err := s.readPorts(ctx, policies); err != nil {
		return err
	}
	for _, p := range s.Ports {
		named = named.Union(p.Groups)
	}
	s.readLogs(ctx)
	return s.readShared(ctx, named)
}

func (s *projectSurvey) keep(groups []*neutron.Group) {
	for _, g := range groups {
		s.Groups[g.ID] = groupModel(g)
	}
}

// readShared reads the groups that the project's list lacked.
func (s *projectSurvey) readShared(ctx context.Context, ids sets.Set[string]) error {
	missing := slices.DeleteFunc(sets.List(ids), func(id string) bool { return s.Groups[id] != nil || !neutron.IsID(id) })
	if len(missing) == 0 {
		return nil
	}
	groups, err := s.cloud.GroupsByID(ctx, missing)
	if err != nil {
		return fmt.Errorf("cannot read security groups: %w", err)
	}
	s.keep(slices.Collect(maps.Values(groups)))
	return nil
}

// readPorts reads those that are in a tier, or are to be.
func (s *projectSurvey) readPorts(ctx context.Context, policies []*change.Policy) error {
	ports, owners := map[string]neutron.Port{}, map[string]string{}
	for _, p := range policies {
		ids, err := s.GroupsOf(p)
		if err != nil {
			return fmt.Errorf("policy %q: %w", p.Name, err)
		}
		for _, id := range ids {
			if other, taken := owners[id]; taken {
				return fmt.Errorf("policies %q and %q both come to group %s: plan from the output of kubectl get -o yaml, or choose one with --policy", other, p.Name, id)
			}
			owners[id] = p.Name
			carriers, err := s.cloud.PortsUsing(ctx, id)
			if err != nil {
				return fmt.Errorf("cannot list ports: %w", err)
			}
			for _, port := range carriers {
				ports[port.ID] = port
			}
		}
		if p.Attachment == nil {
			continue
		}
		f := neutron.PortFilter{ProjectID: s.cloud.ProjectID}
		for _, t := range p.Attachment.Targets {
			f.IDs, f.DeviceIDs = append(f.IDs, plainStrings(t.Ports.PortIDs)...), append(f.DeviceIDs, plainStrings(t.Ports.ServerIDs)...)
			f.TagSets = append(f.TagSets, plainStrings(t.Ports.PortTags))
		}
		selected, err := s.cloud.ListPorts(ctx, f)
		if err != nil {
			return fmt.Errorf("cannot list ports: %w", err)
		}
		maps.Copy(ports, selected)
	}
	for _, id := range slices.Sorted(maps.Keys(ports)) {
		s.Ports = append(s.Ports, portModel(ports[id]))
	}
	return nil
}

func plainStrings[T ~string](list []T) []string {
	out := make([]string, len(list))
	for i, item := range list {
		out[i] = string(item)
	}
	return out
}

// readLogs may fail: by default only admins see logs, and many clouds have none.
func (s *projectSurvey) readLogs(ctx context.Context) {
	var logs []*neutron.Log
	logs, s.LogsErr = s.cloud.Logs().List(ctx, s.cloud.ProjectID, nil, func(l *neutron.Log) bool { return l.TargetID == "" })
	for _, l := range logs {
		s.Logs = append(s.Logs, change.Log{ID: l.ID, Name: l.Name, GroupID: l.ResourceID, Event: api.LogEvent(l.Event)})
	}
}

// quota does not fail a plan that is otherwise whole.
func (s *projectSurvey) quota(ctx context.Context, reports []change.Report, limit *int) previewQuota {
	q := previewQuota{Scope: "project"}
	usage, err := s.cloud.GetQuotas(ctx, s.cloud.ProjectID)
	if u := usage.Groups; u != nil {
		q.Groups = new(change.GroupQuota(reports, u.Limit, u.Used+u.Reserved))
	}
	rules := usage.Rules
	if rules == nil && limit == nil {
		q.Note = "The cloud does not tell its limit on rules: set it with --quota."
		if err != nil {
			q.Note = fmt.Sprintf("Cannot read the quota: %v. Set the limit on rules with --quota.", err)
		}
		return q
	}
	if rules == nil {
		rules = &neutron.Usage{}
		for _, g := range s.Groups {
			if g.ProjectID == s.ProjectID {
				rules.Used += len(g.Rules)
			}
		}
	}
	if limit != nil {
		rules.Limit = *limit
	}
	q.Rules = new(change.RuleQuota(reports, rules.Limit, rules.Used+rules.Reserved))
	return q
}
