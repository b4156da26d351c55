package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A projectSurvey is a project as it was read for some policies.
type projectSurvey struct {
	preview.Cloud

	cloud    *cloud
	project  *neutron.Project
	subjects []subject
}

// A subject is a policy that is compiled on the subnets of its ports.
type subject struct {
	*preview.Policy

	// notes are the warnings that those bring.
	notes []string
}

// survey reads the login's project. The policies that --policy left out still tell whose a group is.
func (e *Env) survey(ctx context.Context, flags cloudFlags, loaded review) (*projectSurvey, error) {
	conn, err := e.connect(ctx, flags)
	if err != nil {
		return nil, err
	}
	s := &projectSurvey{cloud: conn, project: conn.Project(conn.ProjectID)}
	for _, v := range loaded.verdicts {
		s.Policies = append(s.Policies, changePolicy(v.Policy, v.Preview.Model))
	}
	done := e.progress("Reading the project")
	err = s.read(ctx)
	if err == nil {
		err = s.checkApart()
	}
	if err == nil {
		s.keepOthers(loaded.passedOver)
		err = s.readServers(ctx)
	}
	if done(); err != nil {
		return nil, err
	}
	for _, v := range loaded.verdicts {
		each, err := s.place(v)
		if err != nil {
			return nil, err
		}
		s.subjects = append(s.subjects, each)
	}
	return s, nil
}

// place compiles a policy on the subnets of its ports.
func (s *projectSurvey) place(v manifest.Verdict) (subject, error) {
	subnets, err := s.SubnetsOf(changePolicy(v.Policy, v.Preview.Model))
	if err != nil {
		return subject{}, err
	}
	result, problems := v.CompileOn(subnets)
	if errs := problems.Of(policy.Error); len(errs) > 0 {
		return subject{}, errs
	}
	each := subject{Policy: changeVerdict(v, result.Model)}
	for _, warning := range problems {
		each.notes = append(each.notes, warning.Text()+".")
	}
	return each, nil
}

func (s *projectSurvey) keepOthers(others []manifest.Policy) {
	for _, p := range others {
		known := slices.ContainsFunc(s.Policies, func(q *preview.Policy) bool { return q.Namespace == p.Namespace && q.Name == p.Name })
		if m := p.Check(manifest.Guardrails{}).Preview.Model; !known && m != nil {
			s.Policies = append(s.Policies, changePolicy(p, m))
		}
	}
}

// checkApart refuses two policies that seem to have the same group.
func (s *projectSurvey) checkApart() error {
	owners := map[string]string{}
	for _, p := range s.Policies {
		ids, err := s.GroupsOf(p)
		if err != nil {
			return fmt.Errorf("policy %q: %w", p.Name, err)
		}
		for _, id := range slices.Sorted(maps.Values(ids)) {
			if other, taken := owners[id]; taken {
				return fmt.Errorf("policies %q and %q both come to group %s: use the output of kubectl get -o yaml, or choose one with --policy", other, p.Name, id)
			}
			owners[id] = p.Name
		}
	}
	return nil
}

// read takes every port, since those outside a policy have rules for its groups too.
func (s *projectSurvey) read(ctx context.Context) error {
	listed, err := s.cloud.ListGroups(ctx, neutron.Query{ProjectID: s.cloud.ProjectID})
	if err != nil {
		return fmt.Errorf("cannot list security groups: %w", err)
	}
	own := map[string]*secgroup.Group{}
	for _, g := range listed {
		own[g.ID] = g.Model()
	}
	if _, err := s.project.ReadPorts(ctx, time.Time{}); err != nil {
		return err
	}
	read, err := s.project.Cloud(ctx, neutron.Freshness{}, func(c *secgroup.Cloud) secgroup.Wanted {
		maps.Copy(c.Groups, own)
		return s.wanted(c)
	})
	if err == nil {
		s.Cloud.Cloud = *read
	}
	return err
}

// readServers asks Nova if a policy selects by what it knows.
func (s *projectSurvey) readServers(ctx context.Context) error {
	if !slices.ContainsFunc(s.Policies, func(p *preview.Policy) bool {
		return slices.ContainsFunc(p.Attachment.Targets, func(t policy.Target) bool { return t.Ports.NeedsNova() })
	}) {
		return nil
	}
	err := s.project.ReadServers(ctx, time.Time{})
	s.Ports = s.project.Ports()
	return err
}

// wanted returns what the policies, the ports and their groups refer to.
func (s *projectSurvey) wanted(c *secgroup.Cloud) secgroup.Wanted {
	w := secgroup.Wanted{Groups: sets.New[string](), AddressGroups: sets.New[string](), Subnets: sets.New[string](), Networks: sets.New[string]()}
	for _, p := range c.Ports {
		w.Groups.Insert(p.Groups.UnsortedList()...)
		w.Networks.Insert(p.NetworkID)
		for _, ip := range p.FixedIPs {
			w.Subnets.Insert(ip.SubnetID)
		}
	}
	for id := range w.Groups {
		for i := 0; c.Groups[id] != nil && i < len(c.Groups[id].Rules); i++ {
			if id, ok := c.Groups[id].Rules[i].Meaning.Spec().Remote.AddressGroup(); ok {
				w.AddressGroups.Insert(id)
			}
		}
	}
	wantRemotes(c, w)
	for _, p := range s.Policies {
		for _, t := range p.Status.Tiers {
			w.Groups.Insert(t.GroupID)
		}
		for _, g := range p.Groups {
			if g.Import != nil {
				w.Groups.Insert(string(g.Import.ID))
			}
		}
		for _, n := range p.Spec.Networks {
			w.AddressGroups.Insert(string(n.AddressGroupID))
		}
	}
	maps.DeleteFunc(w.Groups, func(id string, _ sets.Empty) bool { return c.Groups[id] != nil })
	for _, ids := range []sets.Set[string]{w.Groups, w.AddressGroups, w.Subnets, w.Networks} {
		maps.DeleteFunc(ids, func(id string, _ sets.Empty) bool { return !neutron.IsID(id) })
	}
	return w
}

// wantRemotes adds what policies' rules name: a tier of another project, or what blocks leave of a prefix.
func wantRemotes(c *secgroup.Cloud, w secgroup.Wanted) {
	for _, g := range c.Groups {
		for i := 0; secgroup.OwnerOf(g.Tags).Policy != "" && g.ProjectID == c.ProjectID && i < len(g.Rules); i++ {
			if id, ok := g.Rules[i].Meaning.Spec().Remote.Group(); ok {
				w.Groups.Insert(id)
			} else if id, ok := g.Rules[i].Meaning.Spec().Remote.AddressGroup(); ok {
				w.AddressGroups.Insert(id)
			}
		}
	}
}
