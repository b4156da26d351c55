package cli

import (
	"context"
	"errors"
	"fmt"

	api "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/cloudconfig"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
)

func (c *planCmd) againstCloud(ctx context.Context, env *Env) (planResult, error) {
	loaded, err := env.loadVerdicts([]string{c.File}, c.policyFlags, false)
	if err != nil {
		return planResult{}, err
	}
	if len(loaded.verdicts) == 0 {
		return planResult{}, c.nothingToPlan(fileName(c.File))
	}
	s, err := env.survey(ctx, c.cloudFlags, loaded)
	if errors.Is(err, cloudconfig.ErrNoCloud) {
		return planResult{}, fmt.Errorf("%w; or name a second file to compare with", err)
	} else if err != nil {
		return planResult{}, err
	}
	defer env.progress("Reading logs and quota")()
	s.readLogs(ctx)
	s.readShares(ctx)
	if s.Template, err = s.cloud.RuleTemplate(ctx); err != nil {
		return planResult{}, fmt.Errorf("cannot read the rules that a new group starts with: %w", err)
	}
	p := planResult{Project: s.cloud.shown()}
	for _, each := range s.subjects {
		r, err := preview.Against(&s.Cloud, each.Policy)
		if err != nil {
			return planResult{}, fmt.Errorf("policy %q: %w", each.Name, err)
		}
		r.Notes = append(r.Notes, each.notes...)
		p.Policies = append(p.Policies, r)
	}
	p.Quota = s.quota(ctx, p.Policies, c.Quota)
	return p, nil
}

// readLogs may fail: by default only admins and managers see logs, and many clouds have none.
func (s *projectSurvey) readLogs(ctx context.Context) {
	var logs []*neutron.Log
	logs, s.LogsErr = s.cloud.Logs().List(ctx, s.cloud.ProjectID, nil, func(l *neutron.Log) bool { return l.TargetID == "" })
	for _, l := range logs {
		s.Logs = append(s.Logs, preview.Log{ID: l.ID, Name: l.Name, GroupID: l.ResourceID, Event: api.LogEvent(l.Event)})
	}
}

// readShares may fail too: it only names those whom a removal would cut.
func (s *projectSurvey) readShares(ctx context.Context) {
	shares, _ := s.cloud.RBACPolicies().List(ctx, s.cloud.ProjectID, nil, func(p *neutron.RBACPolicy) bool { return p.ObjectType == neutron.TypeSecurityGroup })
	s.Shares = map[string][]string{}
	for _, p := range shares {
		s.Shares[p.ObjectID] = append(s.Shares[p.ObjectID], p.Target)
	}
}

// quota does not fail a plan that is otherwise whole.
func (s *projectSurvey) quota(ctx context.Context, reports []preview.Report, limit *int) previewQuota {
	q := previewQuota{Scope: "project"}
	usage, err := s.cloud.GetQuotas(ctx, s.cloud.ProjectID)
	if u := usage.Groups; u != nil {
		q.Groups = new(preview.GroupQuota(reports, u.Limit, u.Used+u.Reserved))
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
	q.Rules = new(preview.RuleQuota(reports, rules.Limit, rules.Used+rules.Reserved))
	return q
}
