//go:build upgrade

package upgrade

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A snapshot is what an upgrade is to leave alone.
type snapshot struct {
	Objects map[string]stored
	// Groups lack their owner tags, and what changes with those.
	Groups map[string]raw.Group
	// Ports has the groups of each.
	Ports map[string][]string
}

type stored struct {
	UID, ExternalName, Ready, Synced string
	Spec                             any
}

func (s *site) stored() []*unstructured.Unstructured {
	s.Helper()
	objects := make([]*unstructured.Unstructured, len(s.objects))
	for i, o := range s.objects {
		objects[i] = o.DeepCopy()
		s.Must(s.kube.Get(s.Context(), client.ObjectKeyFromObject(o), objects[i]))
	}
	return objects
}

func (s *site) snapshot() snapshot {
	s.Helper()
	now := snapshot{Objects: map[string]stored{}, Groups: s.Groups(), Ports: map[string][]string{}}
	for _, o := range s.stored() {
		// Crossplane's own fields name revisions, and list the attachment that every policy now has.
		unstructured.RemoveNestedField(o.Object, "spec", "crossplane")
		unstructured.RemoveNestedField(o.Object, "spec", "compositionRevisionRef")
		c := conditionsOf(o)
		now.Objects[o.GetKind()+" "+o.GetName()] = stored{string(o.GetUID()), meta.GetExternalName(o), c["Ready"], c["Synced"], o.Object["spec"]}
	}
	for name, g := range now.Groups {
		g.Tags, g.Revision = secgroup.UserTags(g.Tags), 0
		now.Groups[name] = g
	}
	ports, err := s.Project.ListPorts(s.Context(), url.Values{"network_id": {s.network}})
	s.Must(err)
	for _, p := range ports {
		now.Ports[p.ID] = slices.Sorted(slices.Values(p.Groups))
	}
	return now
}

func (s *site) remember() {
	s.Helper()
	s.before = s.snapshot()
	s.neutron.Reset()
}

// awaitUpgrade waits until the new function and the new provider have done all that they will.
func (s *site) awaitUpgrade() {
	s.Helper()
	if s.policy != nil {
		s.Await(s.policy, "enforced in "+s.name, func(status tenant.Status) bool { return status.Enforced().Status == "True" })
		s.RollOut(s.policy)
		return
	}
	// The old provider cannot answer these: it has been replaced.
	for _, o := range s.objects {
		s.Kubectl("annotate", o.GetKind()+"/"+o.GetName(), meta.AnnotationKeyReconcileRequestedAt+"=upgraded")
	}
	s.Eventually("a reconcile of each managed resource", func() error {
		var errs []error
		for _, o := range s.stored() {
			if handled, _, _ := unstructured.NestedString(o.Object, "status", "lastHandledReconcileAt"); handled != "upgraded" {
				errs = append(errs, fmt.Errorf("%s %s has had none", o.GetKind(), o.GetName()))
			}
		}
		return errors.Join(errs...)
	})
}

func (s *site) check() {
	s.Helper()
	want, got, counts := s.before, s.snapshot(), map[string]int{}
	for _, req := range s.neutron.Writes() {
		change := s.changeOf(req)
		if counts[change]++; change == "" || s.prepared && change != ownerTags {
			s.Errorf("%s: the changelog does not tell of %v: %s", s.name, req, req.Body)
		}
	}
	s.Logf("%s: %v", s.name, counts)
	if !s.prepared {
		// The writes have told what became of the ports, and of which rules there are more.
		want.Ports, got.Ports = nil, nil
		for name, g := range got.Groups {
			g.Rules = slices.DeleteFunc(g.Rules, essential)
			got.Groups[name] = g
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("%s: -before, +after:\n%s", s.name, diff)
	}
}

// The changes that the changelog names.
const (
	ownerTags   = "owner tags"
	essentials  = "essentials"
	lostDefault = "default taken off"
)

// changeOf returns which of those a write is, or "".
func (s *site) changeOf(req proxy.Request) string {
	s.Helper()
	var body struct {
		Tags  []string   `json:"tags"`
		Port  *raw.Port  `json:"port"`
		Rule  *raw.Rule  `json:"security_group_rule"`
		Rules []raw.Rule `json:"security_group_rules"`
	}
	if req.Method == http.MethodDelete {
		return ""
	}
	if s.Must(json.Unmarshal(req.Body, &body)); body.Rule != nil {
		body.Rules = append(body.Rules, *body.Rule)
	}
	switch {
	case secgroup.OwnerOf(body.Tags).Policy != "":
		return ownerTags
	case len(body.Rules) > 0 && len(slices.DeleteFunc(body.Rules, essential)) == 0:
		return essentials
	case body.Port != nil && slices.Equal(slices.Sorted(slices.Values(append(body.Port.Groups, s.DefaultGroupID()))), s.before.Ports[path.Base(req.Path)]):
		return lostDefault
	}
	return ""
}

func essential(r raw.Rule) bool {
	return r.Description != nil && strings.Contains(*r.Description, "[xp:Essential.")
}

// conditionsOf returns the status of each, by type.
func conditionsOf(o *unstructured.Unstructured) map[string]string {
	statuses := map[string]string{}
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, c := range conditions {
		c := c.(map[string]any)
		statuses[c["type"].(string)] = c["status"].(string)
	}
	return statuses
}

func hasNames(o *unstructured.Unstructured) bool {
	rules, _, _ := unstructured.NestedSlice(o.Object, "spec", "forProvider", "rules")
	return slices.ContainsFunc(rules, func(r any) bool {
		_, found, _ := unstructured.NestedSlice(r.(map[string]any), "remote", "fqdns")
		return found
	})
}
