//go:build scale

package scale

import (
	"context"
	"maps"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
)

// A backup is a group that the provider has made, to be copied in the cloud and the
// cluster. A copy takes the API server two writes, and a new group six.
type backup struct {
	sg    *v1alpha1.SecurityGroup
	rules []raw.Rule
}

// restore gives each project so many groups that have their annotations and no status.
func (r *run) restore(each int) {
	first := r.tenants[0]
	r.must(r.createGroup(first, groupName(0), object{"rules": rules(1000, rulesPerGroup)}))
	r.awaitReady(first, 0, 1, rulesPerGroup)
	b := backup{sg: r.group(first, groupName(0))}
	b.rules = r.inCloud(first, b.sg.Status.AtProvider.ID)

	r.cloud.reset()
	start := time.Now()
	copying, ctx := errgroup.WithContext(r.t.Context())
	copying.SetLimit(4)
	for _, t := range r.tenants {
		for i := range each {
			if t != first || i > 0 {
				copying.Go(func() error { return r.copyGroup(ctx, b, t, groupName(i)) })
			}
		}
	}
	r.must(copying.Wait())
	for _, t := range r.tenants {
		r.awaitReady(t, 0, each, rulesPerGroup)
	}
	r.t.Logf("%d restored groups were Ready in %.1f s", each*projects, time.Since(start).Seconds())
	if writes := r.cloud.count().writes; writes > 0 {
		r.t.Errorf("want a restore to write nothing to Neutron, got %d writes", writes)
	}
}

func (r *run) copyGroup(ctx context.Context, b backup, t tenant, name string) error {
	was := b.sg.Status.AtProvider
	g, err := t.project.CreateGroup(ctx, raw.Group{Name: name, Description: was.Description})
	if err != nil {
		return err
	}
	for _, rule := range g.Rules {
		if err := t.project.DeleteRule(ctx, rule.ID); err != nil {
			return err
		}
	}
	copies := make([]raw.Rule, len(b.rules))
	for i, rule := range b.rules {
		copies[i] = raw.Rule{
			GroupID: g.ID, Description: rule.Description, Direction: rule.Direction, Protocol: rule.Protocol,
			PortMin: rule.PortMin, PortMax: rule.PortMax, RemoteIPPrefix: rule.RemoteIPPrefix,
		}
	}
	if _, err := t.project.CreateRules(ctx, copies...); err != nil {
		return err
	}

	annotations, ids := maps.Clone(b.sg.Annotations), strings.NewReplacer(was.ID, g.ID, was.ProjectID, t.project.ProjectID)
	for key, value := range annotations {
		annotations[key] = ids.Replace(value)
	}
	sg := groupManifest(t, name, object{"rules": rules(1000, rulesPerGroup)})
	sg.SetAnnotations(annotations)
	sg.SetFinalizers(b.sg.Finalizers)
	return r.kube.Create(ctx, sg)
}
