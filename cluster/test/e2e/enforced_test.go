//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// store is the shortest policy. It takes the tag of its databases, and their service.
const store = `
tiers:
- {name: web, attachTo: {portTags: [shop-web]}}
- {name: db, attachTo: {portTags: [%s]}}
flows:
- {name: sql, from: [web], to: [db], services: [%s]}
tests:
- {name: no login, from: 192.0.2.1, to: db, service: ssh, expect: Deny}
`

func (f fleet) store(tag, service, more string) *unstructured.Unstructured {
	f.Helper()
	return f.PolicyOf(fmt.Sprintf(store, tag, service) + more)
}

// openByHand gives a port one more group, which lets anyone reach a TCP port.
func (f fleet) openByHand(port, group string, tcp int) raw.Rule {
	f.Helper()
	g, err := f.Project.CreateEmptyGroup(f.Context(), raw.Group{Name: group})
	f.Must(err)
	r, err := f.Project.CreateRule(f.Context(), raw.Rule{GroupID: g.ID, Direction: "ingress", Protocol: new("tcp"), PortMin: &tcp, PortMax: &tcp})
	f.Must(err)
	_, err = f.Project.SetPortGroups(f.Context(), f.ports[port], append(f.readPorts()[port].Groups, g.ID)...)
	f.Must(err)
	return r
}

func TestAPortOpenedByHand(t *testing.T) {
	f := newFleet(t, "web", "db")
	claim := f.store("shop-db", "postgres", "")
	f.RollOut(claim)
	f.wantGroups("db: shop-db", "web: shop-web")
	wantViolation := func(reason neutron.ViolationReason, group string, r raw.Rule) {
		t.Helper()
		c := f.AwaitViolation(claim, r.ID)
		if c.Reason != xpv2.ConditionReason(reason) || !strings.Contains(c.Message, group) || !strings.Contains(c.Message, f.ports["db"]) {
			t.Errorf("want %s with the port and the group %s, got %s: %s", reason, group, c.Reason, c.Message)
		}
	}

	t.Log("The policy names the port, the group and the rule, and still takes an edit.")
	r := f.openByHand("db", "lb-sg-1", 30080)
	wantViolation(neutron.ViolationOpen, "lb-sg-1", r)
	f.Apply(f.store("shop-db", "mysql", ""))
	f.Eventually("the edit to reach Neutron", func() error {
		if rules := fmt.Sprint(f.Groups()["shop-db"].Rules); !strings.Contains(rules, "3306") {
			return fmt.Errorf("db has the rules %s", rules)
		}
		return nil
	})
	wantViolation(neutron.ViolationOpen, "lb-sg-1", r)

	t.Log("keepGroups accepts the group, and Exclusive takes off only others.")
	f.openByHand("web", "debug", 22)
	f.RollOut(f.store("shop-db", "mysql", "attachmentMode: Exclusive\nkeepGroups: [{name: lb-sg-*}]"))
	f.wantGroups("db: lb-sg-1 shop-db", "web: shop-web")

	t.Log("A test binds a kept group too, and the policy recovers when the rule goes.")
	r = f.openByHand("db", "lb-sg-2", 22)
	wantViolation(neutron.ViolationTest, "lb-sg-2", r)
	f.Must(f.Project.DeleteRule(t.Context(), r.ID))
	f.Await(claim, "enforced again", func(s tenant.Status) bool {
		return s.Ready() && s.Enforced().Status == corev1.ConditionTrue && s.AppliedRevision != ""
	})
}

func TestEnforcedDoesNotFlap(t *testing.T) {
	f := newFleet(t, "web", "db")
	claim := f.store("shop-db", "postgres", "")
	f.RollOut(claim)
	h := f.record(claim)
	// A renamed tier then comes back while its object still has the id of a group that is gone.
	f.proxy.After(func(req proxy.Request) {
		if req.Method == http.MethodDelete && strings.Contains(req.Path, "/security-groups/") {
			time.Sleep(8 * time.Second)
		}
	})

	f.RollOut(f.store("shop-db", "mysql", ""))
	f.boot("db-1", "shop-db")
	f.awaitGroups("db-1: shop-db", "db: shop-db", "web: shop-web")
	f.RollOut(f.PolicyOf(strings.NewReplacer("name: db", "name: data", "[db]", "[data]", "to: db", "to: data").Replace(fmt.Sprintf(store, "shop-db", "mysql"))))
	f.awaitGroups("db-1: shop-data", "db: shop-data", "web: shop-web")
	last := f.RollOut(claim).AppliedRevision
	h.want(claim, healthy, "back where it began", func(v version) bool { return v.AppliedRevision == last && v.Ready() })

	// The watch may begin with a version from before the first rollout ended.
	enforced := 0
	for _, v := range h.all() {
		if c := v.Enforced(); c.Status == corev1.ConditionTrue {
			enforced++
		} else if enforced > 0 {
			t.Errorf("at generation %d PolicyEnforced is %s, %s: %s", v.GetGeneration(), c.Status, c.Reason, c.Message)
		}
	}
	t.Logf("PolicyEnforced was True in %d versions of the claim.", enforced)
}

func TestAMisspeltTagReleasesNothing(t *testing.T) {
	f := newFleet(t, "web", "db")
	f.RollOut(f.store("shop-db", "postgres", ""))
	f.proxy.Reset()

	claim := f.store("shop-bd", "postgres", "")
	f.Apply(claim)
	f.wantOnce(f.awaitFailure(claim, v1alpha1.TypePolicyApplied, v1alpha1.ReasonAttachmentFailed, "tier db: "), f.ports["db"])
	f.RollOut(f.store("shop-db", "postgres", ""))
	f.wantWrites()

	t.Log("Without its attachTo, the tier releases the port.")
	f.RollOut(f.PolicyOf(strings.Replace(fmt.Sprintf(store, "shop-db", "postgres"), ", attachTo: {portTags: [shop-db]}", "", 1)))
	f.awaitGroups("db: default", "web: shop-web")
}

func TestASecondPolicyOnAPort(t *testing.T) {
	f := newFleet(t, "web", "db")
	claim := f.store("shop-db", "postgres", "")
	f.RollOut(claim)
	second := func(in *tenant.Tenant, name, service string) *unstructured.Unstructured {
		o := in.PolicyOf(`{attachmentMode: Additive, tiers: [{name: all, attachTo: {portTags: [shop-db]}}], flows: [{name: in, from: [192.0.2.0/24], to: [all], services: [` + service + `]}]}`)
		o.SetName(name)
		return o
	}

	t.Log("Another namespace writes nothing.")
	f.proxy.Reset()
	platform := &user{f.Neighbour()}
	platform.StoreLogin(f.Project.Cloud.Via(raw.Endpoints{NetworkURL: f.proxy.URL}))
	theirs := second(platform.Tenant, "metrics", "tcp/9100")
	platform.Apply(theirs)
	platform.wantOnce(platform.awaitFailure(theirs, v1alpha1.TypePolicyApplied, v1alpha1.ReasonAttachmentFailed, "tier all: "), string(neutron.ReasonConflict))
	f.wantWrites()

	t.Log("Once keepGroups names that namespace, both policies hold.")
	f.RollOut(f.store("shop-db", "postgres", "keepGroups: [{namespace: "+platform.Namespace+"}]"))
	platform.RollOut(theirs)
	f.wantGroups("db: metrics-all shop-db", "web: shop-web")

	t.Log("A policy of the same namespace may share the port, but the first one's tests bind it.")
	f.Apply(second(f.Tenant, "admin", "ssh"))
	f.wantOnce(f.AwaitViolation(claim, "admin-all").Message, "no login")
}
