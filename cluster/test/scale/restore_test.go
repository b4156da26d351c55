//go:build scale

package scale

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

// A backup is a group that the provider has made, to be copied in the cloud and in
// etcd. The API server would spend ten times as long on each.
type backup struct {
	sg    *v1alpha1.SecurityGroup
	json  string
	rules []raw.Rule
}

// restore gives each project so many settled groups, as a snapshot of etcd would.
func (r *run) restore(each int) {
	first := r.tenants[0]
	r.must(r.createGroup(first, groupName(0), object{"rules": rules(1000, rulesPerGroup)}))
	r.awaitReady(first, 0, 1, rulesPerGroup)
	b := backup{sg: r.group(first, groupName(0))}
	b.rules = r.inCloud(first, b.sg.Status.AtProvider.ID)
	b.sg.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.SecurityGroupKind))
	b.sg.ResourceVersion = ""
	text, err := json.Marshal(b.sg)
	r.must(err)
	b.json = string(text)

	r.cloud.reset()
	start := time.Now()
	copying, ctx := errgroup.WithContext(r.t.Context())
	copying.SetLimit(2)
	for _, t := range r.tenants {
		for i := range each {
			if t != first || i > 0 {
				copying.Go(func() error { return r.copyGroup(ctx, b, t, groupName(i)) })
			}
		}
	}
	r.must(copying.Wait())
	r.await(time.Second, r.verified(r.leader, each*projects-1))
	r.t.Logf("%d groups were copied and checked in %.1f s", each*projects, time.Since(start).Seconds())
	if writes := r.cloud.count().writes; writes > 0 {
		r.t.Fatalf("want the copies to need no write to Neutron, got %d", writes)
	}
}

func (r *run) copyGroup(ctx context.Context, b backup, t tenant, name string) error {
	was := b.sg.Status.AtProvider
	g, err := t.project.CreateEmptyGroup(ctx, raw.Group{Name: name, Description: was.Description})
	if err != nil {
		return err
	}
	copies := make([]raw.Rule, len(b.rules))
	for i, rule := range b.rules {
		copies[i] = raw.Rule{
			GroupID: g.ID, Description: rule.Description, Direction: rule.Direction, Protocol: rule.Protocol,
			PortMin: rule.PortMin, PortMax: rule.PortMax, RemoteIPPrefix: rule.RemoteIPPrefix,
		}
	}
	if copies, err = t.project.CreateRules(ctx, copies...); err != nil {
		return err
	}

	swaps := []string{
		was.ID, g.ID, was.ProjectID, t.project.ProjectID, string(b.sg.UID), uuid.NewString(),
		strconv.Quote(b.sg.Namespace), strconv.Quote(t.namespace), strconv.Quote(b.sg.Name), strconv.Quote(name),
	}
	for i, rule := range b.rules {
		swaps = append(swaps, rule.ID, copies[i].ID)
	}
	return r.store(ctx, path.Join("/registry", v1alpha1.Group, "securitygroups", t.namespace, name), strings.NewReplacer(swaps...).Replace(b.json))
}

// store puts a value in the test's own etcd.
func (w *world) store(ctx context.Context, key, value string) error {
	body, err := json.Marshal(map[string][]byte{"key": []byte(key), "value": []byte(value)})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.EtcdURL+"/v3/kv/put", bytes.NewReader(body))
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %s: %s", resp.Status, answer)
	}
	return err
}
