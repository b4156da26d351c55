package cli

import (
	"context"
	"errors"
	"fmt"

	api "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/change"
	"github.com/provider-neutron/provider-neutron/internal/cloudconfig"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
)

func (c *planCmd) againstCloud(ctx context.Context, env *Env) (preview, error) {
	loaded, err := env.loadVerdicts(c.File, c.policyFlags, false)
	if err != nil {
		return preview{}, err
	}
	if len(loaded.verdicts) == 0 {
		return preview{}, c.nothingToPlan(fileName(c.File))
	}
	s, err := env.survey(ctx, c.cloudFlags, loaded)
	if errors.Is(err, cloudconfig.ErrNoCloud) {
		return preview{}, fmt.Errorf("%w; or name a second file to compare with", err)
	} else if err != nil {
		return preview{}, err
	}
	defer env.progress("Reading logs and quota")()
	s.readLogs(ctx)
	p := preview{Project: s.cloud.shown()}
	for _, each := range s.subjects {
		r, err := change.Against(&s.Cloud, each.Policy)
		if err != nil {
			return preview{}, fmt.Errorf("policy %q: %w", each.Name, err)
		}
		r.Notes = append(r.Notes, each.notes...)
		p.Policies = append(p.Policies, r)
	}
	p.Quota = s.quota(ctx, p.Policies, c.Quota)
	return p, nil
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
