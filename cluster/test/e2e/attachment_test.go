//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

func TestPortsFollowThePolicy(t *testing.T) {
	f := newFleet(t, "web", "app", "db", "cache")
	withTier := func(name string, replacements ...string) []string {
		return append(replacements,
			"  tiers:\n", fmt.Sprintf("  tiers:\n    - {name: %s, attachTo: {portIDs: [%s]}}\n", name, f.ports["cache"]),
			"  flows:\n", fmt.Sprintf("  flows:\n    - {name: app-cache, from: [app], to: [%s], services: [redis]}\n", name))
	}

	t.Log("Each tier's group takes the place of the default.")
	f.RollOut(f.Policy(shopClaim, withTier("cache")...))
	f.wantWrites("app: shop-app", "cache: shop-cache", "db: shop-db", "web: shop-web")

	t.Log("A rule edit writes no port.")
	before := f.readPorts()
	mysql := []string{"[postgres]", "[mysql]"}
	f.RollOut(f.Policy(shopClaim, withTier("cache", mysql...)...))
	f.wantWrites()
	if diff := cmp.Diff(before, f.readPorts()); diff != "" {
		t.Errorf("ports: -before, +after:\n%s", diff)
	}

	t.Log("A port is never without a group, whether its tier is renamed or it moves to another.")
	f.RollOut(f.Policy(shopClaim, withTier("store", mysql...)...))
	f.Must(f.Project.SetPortTags(t.Context(), f.ports["web"], "shop-app"))
	f.Await(f.Policy(shopClaim), "without web servers", func(s tenant.Status) bool {
		return s.GetCondition(v1alpha1.TypePolicyApplied).Message == "tier web: attachTo selects no port yet"
	})
	f.wantWrites("cache: shop-store", "web: shop-app")
	f.awaitNoGroup("shop-cache")

	t.Log("The port of a removed tier gets the default back, and the group goes.")
	claim := f.Policy(shopClaim, mysql...)
	f.RollOut(claim)
	f.wantWrites("cache: default")
	f.awaitNoGroup("shop-store")
	f.WantRules(shopRules(3306, subnetRules...))

	t.Log("So do all when the claim is deleted.")
	start := time.Now()
	f.Remove(claim)
	t.Logf("Deletion took %v.", time.Since(start).Round(time.Second))
	f.wantWrites("app: default", "db: default", "web: default")
}

func TestWhatAPolicyLacksReachesTheClaim(t *testing.T) {
	f := newFleet(t, "db")
	const missingPort = "6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0"
	policy := func(tiers string) *unstructured.Unstructured {
		claim := f.Policy(shopClaim)
		spec := claim.Object["spec"].(map[string]any)
		spec["attachmentMode"] = "Additive"
		f.Must(yaml.Unmarshal([]byte(`{ipFamilies: [IPv4], tiers: [`+tiers+`], networks: [{name: front, groupRef: {name: web}}],
 flows: [{name: sql, from: [front], to: [data], services: [postgres]}]}`), &spec))
		claim.Object["spec"] = spec
		return claim
	}
	const data = `{name: data, attachTo: {portTags: [shop-db]}}`

	t.Log("A network's group does not exist yet.")
	claim := policy(data)
	f.Apply(claim)
	f.Await(claim, "waiting for web", func(s tenant.Status) bool {
		message := s.GetCondition(v1alpha1.TypePolicyApplied).Message
		return strings.HasPrefix(message, "tier data: ") && strings.Contains(message, `SecurityGroup "web"`)
	})
	f.wantWrites()

	t.Log("Additive leaves the default group, and the attachment says so.")
	web := f.Example("provider/securitygroup.yaml")[0]
	unstructured.RemoveNestedField(web.Object, "spec", "forProvider", "rules")
	f.Apply(web)
	f.Await(claim, "Ready", tenant.Status.Ready)
	var attachments neutron.PortAttachmentList
	f.Must(shared.Kube.List(t.Context(), &attachments, client.InNamespace(f.Namespace)))
	f.wantOnce(attachments.Items[0].GetCondition(neutron.TypeSubResourcesReady).Message, `"default"`, "ReplaceDefault")
	f.WantRules(tenant.Rules{"web": nil, "shop-data": {"ingress IPv4 tcp 5432-5432 web"}})
	f.wantWrites("db: default shop-data")

	t.Log("A missing port, and a log that a member may not have, each name their tier.")
	f.Apply(policy(data + `, {name: lost, attachTo: {portIDs: [` + missingPort + `]}}, {name: audited, logging: Drop}`))
	f.Await(claim, "failing for both", func(s tenant.Status) bool {
		c := s.GetCondition(v1alpha1.TypePolicyApplied)
		ports, log, _ := strings.Cut(c.Message, "; tier audited: ")
		return !s.Ready() && c.Reason == v1alpha1.ReasonAttachmentFailed &&
			strings.HasPrefix(ports, "tier lost: ") && strings.Contains(ports, missingPort) && strings.Contains(log, "have an admin allow it")
	})
	f.wantWrites()

	t.Log("Without its attachTo, the tier releases the port.")
	claim = policy(`{name: data}`)
	f.RollOut(claim)
	f.Eventually("the port to be written", func() error {
		if len(f.readPorts()["db"].Groups) != 1 {
			return errors.New("it still has two groups")
		}
		return nil
	})
	f.wantWrites("db: default")
	f.Remove(claim, web)
}
