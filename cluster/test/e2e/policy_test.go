//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

const shopClaim, shopXR = tenant.ShopClaim, "shop/xr.yaml"

// openEgress is the pair that Neutron gives a new group, which an Open tier keeps.
func openEgress() []string { return []string{"egress IPv4 * *-* *", "egress IPv6 * *-* *"} }

// subnetRules lead to the DHCP server and the resolver of a fleet's subnet.
var subnetRules = []string{"egress IPv4 udp 67-67 10.0.0.1/32", "egress IPv4 tcp 53-53 192.0.2.53/32", "egress IPv4 udp 53-53 192.0.2.53/32"}

// shopRules returns the shop's rules, with its database on the given port.
// onSubnet are the rules of each Restricted tier for the subnet of its ports.
func shopRules(dbPort int, onSubnet ...string) tenant.Rules {
	tcp := func(direction, ports, peer string) []string {
		return []string{fmt.Sprintf("%s IPv4 tcp %s %s", direction, ports, peer), fmt.Sprintf("%s IPv6 tcp %s %s", direction, ports, peer)}
	}
	db := fmt.Sprintf("%d-%d", dbPort, dbPort)
	office := []string{"ingress IPv4 tcp 22-22 203.0.113.0/24"}
	boot := []string{
		"egress IPv4 udp 67-67 255.255.255.255/32", "egress IPv6 udp 547-547 ff02::1:2/128",
		"egress IPv4 tcp 80-80 169.254.169.254/32", "egress IPv6 tcp 80-80 fe80::a9fe:a9fe/128",
	}
	boot = append(boot, onSubnet...)
	return tenant.Rules{
		"shop-web": slices.Concat(office, openEgress(), []string{"ingress IPv4 tcp 443-443 0.0.0.0/0", "ingress IPv6 tcp 443-443 ::/0"}),
		"shop-app": slices.Concat(office, boot, tcp("ingress", "8080-8080", "shop-web"), tcp("ingress", "9000-9100", "shop-web"), tcp("egress", db, "shop-db")),
		"shop-db":  slices.Concat(office, boot, tcp("ingress", db, "shop-app")),
	}
}

func TestShop(t *testing.T) {
	t.Parallel()
	for name, path := range map[string]string{"Claim": shopClaim, "XR": shopXR} {
		t.Run(name, func(t *testing.T) {
			tn := newUser(t)
			tn.StoreLogin(tn.Project.Cloud)

			created := tn.RollOut(tn.Policy(path))
			tn.WantRules(shopRules(5432))
			before := tn.Groups()
			tiers := []v1alpha1.TierStatus{
				{Name: "app", GroupID: before["shop-app"].ID, Rules: 11, Ready: true},
				{Name: "db", GroupID: before["shop-db"].ID, Rules: 7, Ready: true},
				{Name: "web", GroupID: before["shop-web"].ID, Rules: 5, Ready: true},
			}
			if diff := cmp.Diff(tiers, created.Tiers); diff != "" {
				t.Errorf("status.tiers: -want, +got:\n%s", diff)
			}
			if web := before["shop-web"]; web.Description != "Web servers" || !slices.Equal(slices.DeleteFunc(slices.Clone(web.Tags), func(tag string) bool { return strings.HasPrefix(tag, "xp:") }), []string{"team-shop"}) {
				t.Errorf("shop-web has description %q and tags %q, want those of its tier", web.Description, web.Tags)
			}

			policy := tn.Policy(path, "[postgres]", "[mysql]")
			edited := tn.RollOut(policy)
			tn.WantRules(shopRules(3306))
			if diff := cmp.Diff(tiers, edited.Tiers); diff != "" {
				t.Errorf("status.tiers after an edit: -want, +got:\n%s", diff)
			}
			if diff := cmp.Diff(before["shop-web"], tn.Groups()["shop-web"]); diff != "" {
				t.Errorf("the edited flow does not name web: -before, +after:\n%s", diff)
			}

			t.Log("The wait ends after an apply that changes nothing, and not before a revert is live.")
			if again := tn.RollOut(policy); again.AppliedSpecHash != edited.AppliedSpecHash || edited.AppliedSpecHash == created.AppliedSpecHash {
				t.Errorf("appliedSpecHash went from %q to %q to %q, want one change", created.AppliedSpecHash, edited.AppliedSpecHash, again.AppliedSpecHash)
			}
			tn.Apply(tn.Policy(path))
			tn.Await(policy, "being edited", func(s tenant.Status) bool {
				return s.AppliedRevision == "" || s.AppliedSpecHash != edited.AppliedSpecHash
			})
			tn.RollOut(policy)
			tn.WantRules(shopRules(3306))

			tn.Remove(policy)
		})
	}
}

// The lab's ClusterProviderConfig "default" is for the cloud in OS_CLOUD.
func TestDefaultProviderConfig(t *testing.T) {
	tn := newUser(t)
	cloud, err := raw.LoginFromEnv(t.Context(), os.Getenv("OS_CLOUD"))
	if err != nil {
		t.Fatal(err)
	}
	claim := tn.Example(shopClaim)[0]
	claim.SetName(tn.Namespace)
	claim.Object["spec"] = map[string]any{"tiers": []any{map[string]any{"name": "closed"}}}

	id := tn.RollOut(claim).Tiers[0].GroupID
	g, err := cloud.GetGroup(t.Context(), id)
	if err != nil || g.ProjectID != cloud.ProjectID || g.Name != tn.Namespace+"-closed" || len(g.Rules) > 0 {
		t.Errorf("got %+v, %v; want a group with no rules in project %s", g, err, cloud.ProjectID)
	}

	tn.Remove(claim)
	if _, err := cloud.GetGroup(t.Context(), id); !raw.IsNotFound(err) {
		t.Errorf("reading the deleted group gives %v, want 404", err)
	}
}

func TestKubernetesExample(t *testing.T) {
	tn := newUser(t)
	tn.StoreLogin(tn.Project.Cloud)
	policy := tn.Policy("kubernetes/policy.yaml")
	tn.RollOut(policy)

	from := func(tier, protocol string, ports ...string) []string {
		var out []string
		for _, p := range ports {
			out = append(out, fmt.Sprintf("ingress IPv4 %s %s cluster-%s", protocol, p, tier))
		}
		return out
	}
	mesh := []string{"179-179", "4194-4194", "10250-10250"}
	everyHost := slices.Concat(
		openEgress(), []string{"ingress IPv4 ipip *-* 0.0.0.0/0"},
		from("bastions", "tcp", "22-22"),
		from("masters", "tcp", mesh...), from("masters", "tcp", "53-53"), from("masters", "udp", "53-53"),
		from("nodes", "tcp", mesh...), from("nodes", "tcp", "9100-9100"),
	)
	tn.WantRules(tenant.Rules{
		"cluster-api-lb":   append(openEgress(), "ingress IPv4 tcp 443-443 0.0.0.0/0", "ingress IPv6 tcp 443-443 ::/0"),
		"cluster-bastions": append(openEgress(), "ingress IPv4 tcp 22-22 0.0.0.0/0", "ingress IPv6 tcp 22-22 ::/0"),
		"cluster-masters": slices.Concat(everyHost,
			from("api-lb", "tcp", "443-443"),
			from("masters", "tcp", "443-443", "2380-2381", "3993-4002"),
			from("nodes", "tcp", "53-53", "443-443", "3993-3993", "3998-4001", "10258-10258"), from("nodes", "udp", "53-53"),
		),
		"cluster-nodes": slices.Concat(everyHost,
			from("masters", "tcp", "3993-3993", "3998-4000"), from("nodes", "tcp", "3993-3993", "3998-4000"),
			[]string{"ingress IPv4 tcp 30000-32767 198.51.100.0/24", "ingress IPv4 udp 30000-32767 198.51.100.0/24"},
		),
	})
	tn.Remove(policy)
}

func TestManagedResourcesExample(t *testing.T) {
	tn := newUser(t)
	tn.StoreLogin(tn.Project.Cloud)
	groups := tn.Example("provider/securitygroup.yaml")
	tn.Apply(groups...)
	for _, g := range groups {
		tn.Await(g, "Ready", tenant.Status.Ready)
	}

	tn.WantRules(tenant.Rules{
		"web": {"ingress IPv4 tcp 443-443 0.0.0.0/0", "ingress IPv6 tcp 443-443 ::/0", "ingress IPv4 icmp 8-0 web", "egress IPv4 tcp 5432-5432 db"},
		"db":  {"ingress IPv4 tcp 5432-5432 web"},
	})
	inCloud := tn.Groups()
	for _, sg := range tn.SecurityGroups() {
		if got, want := sg.Status.AtProvider.ID, inCloud[sg.Name].ID; got != want {
			t.Errorf("%s has id %q in its status, and %q in Neutron", sg.Name, got, want)
		}
	}
	tn.Remove(groups...)
}
