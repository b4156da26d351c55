//go:build soak

package soak

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"testing"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// No two of these values merge, so the rules can be told without the compiler. A block takes a source whole.
var (
	policyNames = []string{"claim", "shop", "site"}
	tierNames   = []string{"web", "app", "db"}
	sources     = []string{"192.0.2.0/25", "198.51.100.7/32", "203.0.113.0/24"}
	tcpPorts    = []int{22, 80, 443, 5432}
)

// opsName is that of a group with no policy, of its attachment, and of the tag that this selects.
const opsName = "ops"

// A flow is from a source or a tier, to a tier.
type flow struct {
	from, to string
	port     int
}

type policySpec struct {
	tiers    []string
	flows    []flow
	revision int
}

// A team edits policies, an attachment, a block and the tags of ports, and remembers what was asked for.
type team struct {
	*tenant.Tenant
	proxies

	kube  client.Client
	rng   *rand.Rand
	tally tally

	policies  map[string]policySpec
	revisions int
	blocked   []string
	block     *unstructured.Unstructured
	attached  bool
	// tags has each port's one tag. The anchors keep theirs, since an edit is held if its selector matches nothing.
	tags             map[string]string
	anchors, roaming []string
	defaultID        string
}

func newTeam(t *testing.T, cluster *tenant.Lab, rng *rand.Rand) *team {
	t.Helper()
	tm := &team{
		Tenant: cluster.NewTenant(t), proxies: startProxies(t, cluster.Admin), kube: cluster.Kube, rng: rng,
		policies: map[string]policySpec{}, tags: map[string]string{},
	}
	tm.StoreLogin(tm.Project.Cloud.Via(tm.endpoints()))
	network, err := tm.Project.CreateNetwork(t.Context(), "net")
	tm.Must(err)
	tm.Must(tm.Project.CreateSubnet(t.Context(), network.ID, "10.0.0.0/24"))
	for _, tag := range allTags() {
		for _, list := range []*[]string{&tm.anchors, &tm.roaming} {
			port, err := tm.Project.CreatePort(t.Context(), raw.Port{NetworkID: network.ID})
			tm.Must(err)
			*list = append(*list, port.ID)
			tm.tag(port.ID, tag)
		}
	}
	tm.defaultID = tm.DefaultGroupID()
	tm.Apply(tm.opsGroup())
	tm.block = tm.Guard(tm.GuardrailsOf("block", "{}"))
	return tm
}

// allTags are also the names of the groups that they bring.
func allTags() []string {
	tags := []string{opsName}
	for _, policy := range policyNames {
		for _, tier := range tierNames {
			tags = append(tags, policy+"-"+tier)
		}
	}
	return tags
}

func (t *team) step() {
	switch n := t.rng.IntN(100); {
	case n < 35:
		t.editPolicy(pick(t.rng, policyNames))
	case n < 38:
		t.deletePolicy(pick(t.rng, policyNames))
	case n < 46:
		t.editBlock()
	case n < 52:
		t.toggleAttachment()
	case n < 75:
		t.tag(pick(t.rng, t.roaming), pick(t.rng, append(allTags(), "none")))
		t.tally.add("ports: retagged")
	case n < 85:
		_, err := t.Project.SetPortGroups(t.Context(), pick(t.rng, t.anchors), t.defaultID)
		t.Must(err)
		t.tally.add("drift: ports")
	default:
		t.driftRules()
	}
}

func (t *team) tag(port, tag string) {
	t.Must(t.Project.SetPortTags(t.Context(), port, tag))
	t.tags[port] = tag
}

func (t *team) editPolicy(name string) {
	spec, exists := t.policies[name]
	if !exists && !t.gone(t.manifest(name, spec)) {
		return
	}
	if !exists || t.rng.IntN(4) == 0 {
		spec.tiers = some(t.rng, tierNames)
	}
	spec.flows = slices.DeleteFunc(slices.Clone(spec.flows), func(f flow) bool {
		return t.rng.IntN(4) == 0 || !slices.Contains(spec.tiers, f.to) || !slices.Contains(slices.Concat(sources, spec.tiers), f.from)
	})
	if f := (flow{pick(t.rng, slices.Concat(sources, spec.tiers)), pick(t.rng, spec.tiers), pick(t.rng, tcpPorts)}); !slices.Contains(spec.flows, f) {
		spec.flows = append(spec.flows, f)
	}
	t.revisions++
	spec.revision = t.revisions
	t.Apply(t.manifest(name, spec))
	t.policies[name] = spec
	t.tally.add("policies: applied")
}

func (t *team) manifest(name string, spec policySpec) *unstructured.Unstructured {
	o := t.PolicyOf("{attachmentMode: Exclusive}")
	if o.SetName(name); name != "claim" {
		o.SetAPIVersion(v1alpha1.Group + "/" + o.GroupVersionKind().Version)
		o.SetKind(v1alpha1.Kind)
	}
	o.SetAnnotations(map[string]string{v1alpha1.AnnotationRevision: strconv.Itoa(spec.revision)})
	var tiers, flows []any
	for _, tier := range spec.tiers {
		tiers = append(tiers, object{"name": tier, "essentials": []any{}, "attachTo": object{"portTags": []any{name + "-" + tier}}})
	}
	for i, f := range spec.flows {
		flows = append(flows, object{"name": fmt.Sprint("flow", i), "from": []any{f.from}, "to": []any{f.to}, "services": []any{fmt.Sprint("tcp/", f.port)}})
	}
	maps.Copy(o.Object["spec"].(object), object{"tiers": tiers, "flows": flows})
	return o
}

func (t *team) deletePolicy(name string) {
	if spec, exists := t.policies[name]; exists {
		t.Must(t.kube.Delete(t.Context(), t.manifest(name, spec), client.PropagationPolicy(metav1.DeletePropagationForeground)))
		delete(t.policies, name)
		t.tally.add("policies: deleted")
	}
}

// gone reports whether an object that was deleted has left.
func (t *team) gone(o *unstructured.Unstructured) bool {
	err := t.kube.Get(t.Context(), client.ObjectKeyFromObject(o), o)
	t.Must(client.IgnoreNotFound(err))
	return kerrors.IsNotFound(err)
}

func (t *team) editBlock() {
	spec := t.block.Object["spec"].(object)
	if t.blocked = nil; t.rng.IntN(3) == 0 {
		delete(spec, "block")
	} else {
		t.blocked = []string{pick(t.rng, sources)}
		spec["block"] = []any{object{"name": "incident", "cidrs": []any{t.blocked[0]}}}
	}
	t.Apply(t.block)
	t.tally.add("blocks: edited")
}

func (t *team) resource(kind string, forProvider object) *unstructured.Unstructured {
	o := standalone.Resource(kind, t.Namespace, opsName, forProvider)
	o.Object["spec"].(object)["providerConfigRef"] = object{"kind": neutron.ProviderConfigKind, "name": tenant.ConfigName}
	return o
}

func (t *team) opsGroup() *unstructured.Unstructured {
	return t.resource(neutron.SecurityGroupKind, object{"rules": []any{
		object{"name": "ssh", "direction": "ingress", "protocol": "tcp", "ports": []any{"22"}, "remote": object{"cidrs": []any{sources[0]}}},
	}})
}

func (t *team) attachment() *unstructured.Unstructured {
	return t.resource(neutron.PortAttachmentKind, object{"mode": "ReplaceDefault", "targets": []any{
		object{"name": opsName, "groupRefs": []any{object{"name": opsName}}, "portTags": []any{opsName}},
	}})
}

func (t *team) toggleAttachment() {
	switch {
	case t.attached:
		t.Must(t.kube.Delete(t.Context(), t.attachment()))
	case t.gone(t.attachment()):
		t.Apply(t.attachment())
	default:
		return
	}
	t.attached = !t.attached
	t.tally.add("attachments: created or deleted")
}

func (t *team) driftRules() {
	groups, err := t.Project.ListGroups(t.Context(), nil)
	t.Must(err)
	switch g := pick(t.rng, groups); {
	case g.ID == t.defaultID:
		return
	case len(g.Rules) > 0 && t.rng.IntN(2) == 0:
		err = t.Project.DeleteRule(t.Context(), pick(t.rng, g.Rules).ID)
	default:
		rule := rig.RawTCP(23, pick(t.rng, sources))
		rule.GroupID = g.ID
		_, err = t.Project.CreateRule(t.Context(), rule)
	}
	// The provider may have got there first.
	if !raw.IsNotFound(err) && raw.Status(err) != http.StatusConflict {
		t.Must(err)
		t.tally.add("drift: rules")
	}
}

func (t *team) deleteAll() {
	for name := range t.policies {
		t.deletePolicy(name)
	}
	if t.attached {
		t.toggleAttachment()
	}
}
