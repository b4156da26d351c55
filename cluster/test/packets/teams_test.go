//go:build e2e

package packets

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// A company is examples/teams: ops and the shop in one project, and billing in another.
type company struct {
	*matrix

	ops, shop, billing                *tenant.Tenant
	bastion, monitoring, web, api     *resident
	staff, vendor, attacker, customer *resident
}

func newCompany(t *testing.T) *company {
	t.Helper()
	c := &company{billing: newTenant(t), ops: newTenant(t)}
	c.shop = c.ops.Neighbour()
	c.shop.StoreLogin(c.ops.Project.Cloud)
	s := newSite(c.ops)
	inside := func(tag string, guest *raw.Project) *resident {
		return s.add(&resident{tiers: tag}, wire.HostSpec{Name: tag, Tags: []string{tag}, Guest: guest})
	}
	c.bastion, c.monitoring, c.web, c.api = inside("ops-bastion", nil), inside("ops-monitoring", nil), inside("shop-web", nil), inside("billing-api", c.billing.Project)
	c.staff, c.vendor, c.attacker, c.customer = s.plug("outside 203.0.113.1"), s.plug("outside 198.51.100.7"), s.plug("outside 192.0.2.66"), s.plug("outside 192.0.3.1")
	c.matrix = newMatrix(s, []uint16{22, 443, 9100}, nil)
	return c
}

// named puts the test's namespaces in the place of the example's.
func (c *company) named(o *unstructured.Unstructured) *unstructured.Unstructured {
	c.Helper()
	text, err := o.MarshalJSON()
	c.Must(err)
	c.Must(o.UnmarshalJSON([]byte(strings.NewReplacer("team-ops", c.ops.Namespace, "team-shop", c.shop.Namespace, "team-billing", c.billing.Namespace).Replace(string(text)))))
	return o
}

// passes waits until just these connections pass, of all that begin or end at a host inside.
func (c *company) passes(when string, open ...cell) {
	c.Helper()
	var cells []cell
	for _, from := range c.residents {
		for _, to := range c.residents {
			for _, port := range []uint16{22, 443, 9100} {
				each := overTCP(from, to, port)
				if each.want = stopped; slices.Contains(open, overTCP(from, to, port)) {
					each.want = answered
				}
				if from != to && from.tiers+to.tiers != "" {
					cells = append(cells, each)
				}
			}
		}
	}
	c.Must(ovn.Settle(c.Context()))
	for _, text := range c.disagreements(cells) {
		c.Errorf("%s: %s", when, text)
	}
}

func without(all []cell, some ...cell) []cell {
	return slices.DeleteFunc(slices.Clone(all), func(c cell) bool { return slices.Contains(some, c) })
}

func resolved(reason neutron.ReferenceState, text string) func(tenant.Status) bool {
	return func(s tenant.Status) bool {
		c := s.GetCondition(v1alpha1.TypeReferencesResolved)
		return string(c.Reason) == string(reason) && strings.Contains(c.Message, text)
	}
}

// awaitRule waits until a tenant's group has a rule with a text, or has none, and returns when that was.
func awaitRule(t *tenant.Tenant, group, text string, wanted bool) time.Time {
	t.Helper()
	t.Eventually(fmt.Sprintf("%s to have %q: %t", group, text, wanted), func() error {
		rules := t.Groups()[group].Rules
		if slices.ContainsFunc(rules, func(r raw.Rule) bool { return strings.Contains(r.String()+" "+ptr.Deref(r.Description, ""), text) }) != wanted {
			return fmt.Errorf("it has %v", rules)
		}
		return nil
	})
	return time.Now()
}

func TestThreeTeamsInTwoProjects(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	const someDay = "2030-01-31T18:00:00Z"
	shopWith := func(replacements ...string) *unstructured.Unstructured {
		return c.named(c.shop.Policy("teams/shop.yaml", replacements...))
	}
	billingWith := func(replacements ...string) *unstructured.Unstructured {
		return c.named(c.billing.Policy("teams/billing.yaml", replacements...))
	}
	ops, shop, billing := c.named(c.ops.Policy("teams/ops.yaml")), shopWith(), billingWith()

	t.Log("the teams start in any order, and billing has yet to write its side")
	rails := c.Guard(c.named(c.Example("teams/guardrails.yaml")[0]))
	oneSided := billingWith("from: [shop], to: [api], services: [https]", "from: [shop], to: [api], services: [https], disabled: true")
	c.shop.Apply(shop)
	c.billing.Apply(oneSided)
	c.ops.RollOut(ops)
	c.shop.Await(shop, "told of the other side", resolved(neutron.ReferenceOneSided, "does not allow tcp/443 in from tier web"))
	c.billing.RollOut(oneSided)
	c.shop.RollOut(shop)
	if s := c.AwaitGuardrails(rails, "Enforced", ""); s.Policies != 3 {
		t.Errorf("want three policies bound, got %+v", s)
	}
	invoice, visit, attack := overTCP(c.web, c.api, 443), overTCP(c.vendor, c.web, 22), overTCP(c.attacker, c.web, 443)
	open := []cell{
		overTCP(c.staff, c.bastion, 22), visit, attack, overTCP(c.customer, c.web, 443), overTCP(c.staff, c.web, 443), overTCP(c.vendor, c.web, 443),
		overTCP(c.bastion, c.monitoring, 22), overTCP(c.bastion, c.web, 22), overTCP(c.bastion, c.api, 22),
		overTCP(c.monitoring, c.bastion, 9100), overTCP(c.monitoring, c.web, 9100), overTCP(c.monitoring, c.api, 9100),
	}
	c.passes("with one side written", open...)

	t.Log("both sides are written")
	c.billing.RollOut(billing)
	c.shop.Await(shop, "resolved", resolved(neutron.ReferenceResolved, ""))
	awaitRule(c.billing, "billing-api", "443", true)
	open = append(open, invoice)
	c.passes("with both sides written", open...)

	t.Log("the visit expires while the policy is invalid")
	awaitRule(c.shop, "shop-web", "The vendor looks into slow checkouts", true)
	end := time.Now().Add(15 * time.Second).Truncate(time.Second)
	ending := []string{someDay, end.UTC().Format(time.RFC3339)}
	c.shop.RollOut(shopWith(ending...))
	c.shop.Apply(shopWith(append(ending, "to: [invoices]", "to: [invoice]")...))
	c.shop.Await(shop, "invalid", func(s tenant.Status) bool {
		return s.GetCondition(v1alpha1.TypePolicyValid).Status == corev1.ConditionFalse
	})
	revoked := awaitRule(c.shop, "shop-web", "198.51.100.7", false)
	if t.Logf("The visit was seen revoked %s after its end.", revoked.Sub(end)); revoked.Before(end) {
		t.Error("the visit ended early")
	}
	open = without(open, visit)
	c.passes("after the visit", open...)

	t.Log("a block reaches the frozen groups too")
	began := time.Now()
	incident := c.Guard(c.Example("guardrails/incident.yaml")[0], c.shop, c.billing)
	t.Logf("The block was seen in Neutron after %s.", awaitRule(c.shop, "shop-web", "443-443 0.0.0.0/0", false).Sub(began))
	c.AwaitGuardrails(incident, "Enforced", "")
	c.passes("during the incident", without(open, attack)...)
	status := c.shop.RollOut(shopWith(ending...))
	if !slices.Equal(status.ExpiredFlows, []string{"visit"}) || len(status.Restrictions) != 1 || !strings.Contains(status.Restrictions[0].Message, "192.0.2.0/24") {
		t.Errorf("want the status to tell of the visit and the block, got %+v", status.PolicyStatus)
	}
	// Neutron lists a rule before OVN has it. The pieces go only once it is in force.
	const piece = "443-443 0.0.0.0/1"
	awaitRule(c.shop, "shop-web", piece, true)
	c.Must(shared.Kube.Delete(t.Context(), incident))
	awaitRule(c.shop, "shop-web", piece, false)
	c.passes("after the incident", open...)

	t.Log("billing withdraws its export")
	c.billing.RollOut(billingWith(", exportTo: [team-shop]", ""))
	c.shop.Await(shop, "told of it", resolved(neutron.ReferenceNotExported, "exportTo"))
	c.billing.Await(billing, "told whom it has cut", func(s tenant.Status) bool {
		return slices.Equal(s.Dependents, []neutron.Dependent{{Namespace: c.shop.Namespace, Kind: v1alpha1.Kind, Name: "shop", Tier: "api", State: neutron.ReferenceNotExported}})
	})
	awaitRule(c.shop, "shop-web", "egress IPv4 tcp 443", false)
	c.passes("with no export", without(open, invoice)...)
	c.Eventually("billing's share to end", func() error {
		if _, err := c.ops.Project.GetGroup(t.Context(), c.billing.Groups()["billing-api"].ID); err == nil {
			return errors.New("the shop's project can still read the group")
		}
		return nil
	})
}
