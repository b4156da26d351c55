//go:build e2e

package packets

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// adopt makes the trap's group a tier with these flows, and waits until that is in force.
func (p *trap) adopt(flows ...string) {
	p.Helper()
	enforce(p.Tenant, adoption("", flows...))
}

func adoption(networks string, flows ...string) string {
	lines := []string{"ipFamilies: [IPv4, IPv6]", "tiers: [{name: web, egress: Open, import: {name: legacy}}]", networks, "flows:"}
	for i, f := range flows {
		lines = append(lines, fmt.Sprintf("- {name: f%d, to: [web], %s}", i, f))
	}
	return strings.Join(lines, "\n")
}

// TestTrapsAreReal does by hand what the provider must not, so that the other
// tests here can fail. It also records where OVN reads a rule its own way.
func TestTrapsAreReal(t *testing.T) {
	t.Parallel()
	p := newTrap(t)
	group := p.addressGroup()
	first := p.byHand(
		`protocol: "6", min: 80, max: 80, prefix: 192.0.2.1/24`,
		`protocol: tcp, min: 443, max: 443, remote_address_group_id: `+group,
		`protocol: dccp, min: 80, max: 80, prefix: 192.0.2.0/24`,
		`protocol: udplite, min: 80, max: 80, prefix: 192.0.2.0/24`,
	)
	p.byHand(
		`protocol: sctp, min: 80, max: 80`, `protocol: "0"`, `protocol: vrrp`, `protocol: ah`,
		`ethertype: IPv6, protocol: vrrp`, `ethertype: IPv6, protocol: ah`,
	)
	p.want("some ports are ignored", "tcp/80 33/80 33/81 136/81 132/80 112 51 v6:112", "tcp/22 132/81 47 ping v6:51")
	// Neutron 21 ignores an address group too, so its rule is the same ACL as one with no remote.
	open, closed := "tcp/443", ""
	if raw.Release() > 21 {
		open, closed = closed, open
	}
	p.want("an address group without the visitor", open, closed)

	p.byHand(
		`protocol: tcp, min: 80, max: 80, prefix: 192.0.2.0/24`,
		`protocol: tcp, min: 443, max: 443`,
		`protocol: dccp, prefix: 192.0.2.0/24`,
		`protocol: udplite, min: 81, max: 81, prefix: 192.0.2.0/24`,
		`ethertype: IPv6, protocol: gre`,
	)
	for _, r := range first {
		p.Must(p.Project.DeleteRule(t.Context(), r.ID))
	}
	// In IPv6, AH is an extension header, and the switch judges what it carries.
	p.want("create, then delete a rule with the same ACL", "132/80 v6:51 "+closed, "tcp/80 33/80 136/81 "+open)
}

func TestTrapOfSpellingsAndTwins(t *testing.T) {
	t.Parallel()
	p := newTrap(t)
	p.byHand(
		`protocol: "6", min: 80, max: 80, prefix: 192.0.2.77/24`,
		`protocol: "6", min: 443, max: 443, prefix: 192.0.2.1/24`,
		`protocol: TCP, min: 443, max: 443, prefix: 192.0.2.0/255.255.255.0`,
		`protocol: tcp, min: 443, max: 443, prefix: 192.0.2.2/24`,
		`protocol: tcp, min: 8080, max: 8080`,
		`protocol: "6", min: 8080, max: 8080, prefix: 0.0.0.1/0`,
		`protocol: "17", min: 1, max: 65535, prefix: 192.0.2.10`,
		`protocol: "1", min: 8, prefix: 192.0.2.9/24`,
		`ethertype: IPv6, protocol: "6", min: 8080, max: 8080, prefix: "::/0"`,
		`ethertype: IPv6, protocol: icmpv6, min: 128, prefix: "2001:DB8:0::77/64"`,
		`ethertype: IPv6, protocol: "1", min: 128, prefix: "2001:db8::/64"`,
	)
	const (
		http   = `from: [192.0.2.0/24], services: [http]`
		https  = `from: [192.0.2.0/24], services: [https]`
		wider  = `from: [192.0.2.0/23], services: [https]`
		public = `from: [anywhere], services: [tcp/8080]`
		udp    = `from: [192.0.2.10], services: [udp]`
		ping   = `from: [192.0.2.0/24, "2001:db8::/64"], services: [icmp/8, icmpv6/128]`
		ssh    = `from: [192.0.2.0/24], services: [ssh]`

		rest = "tcp/8080 v6:tcp/8080 udp/53 ping v6:ping"
	)
	p.keepsOpen("adoption", "tcp/80 tcp/443 "+rest, func() { p.adopt(http, https, public, udp, ping) })
	if writes := p.ruleWrites(); len(writes) > 0 {
		t.Errorf("adoption changed rules: %v", writes)
	}
	p.want("adopted", "", "tcp/22 v6:tcp/443 v6:udp/53")

	p.keepsOpen("an unrelated edit", "tcp/443 "+rest, func() { p.adopt(ssh, https, public, udp, ping) })
	p.want("after an unrelated edit", "tcp/22", "tcp/80")

	p.keepsOpen("replacing twins", "tcp/443 "+rest, func() { p.adopt(wider, public, udp, ping) })

	p.keepsOpen("back, and revoking twins", "tcp/443", func() { p.adopt(https) })
	p.want("twins are revoked", "", "tcp/22 tcp/80 "+rest)
}

func TestTrapOfASharedACL(t *testing.T) {
	t.Parallel()
	p := newTrap(t)
	group := p.addressGroup()
	p.byHand(
		`protocol: tcp, min: 80, max: 80`,
		`protocol: tcp, min: 80, max: 80, remote_address_group_id: `+group,
		`protocol: tcp, min: 443, max: 443, remote_address_group_id: `+group,
		`protocol: tcp, min: 22, max: 22, remote_address_group_id: `+group,
		`protocol: dccp, min: 80, max: 80, prefix: 192.0.2.0/24`,
	)
	const https = `from: [0.0.0.0/0], services: [https]`
	open := "tcp/80 33/80"
	if raw.Release() == 21 {
		open += " tcp/443"
	}
	p.keepsOpen("adoption", open, func() {
		p.adopt(https, `from: [0.0.0.0/0], services: [http]`, `from: [192.0.2.0/24], services: [dccp]`)
	})
	p.want("adopted", "", "tcp/22")

	p.adopt(https)
	p.want("revoked", "tcp/443", "tcp/80 33/80")
	p.WantRules(tenant.Rules{"legacy": {"egress IPv4 * *-* *", "egress IPv6 * *-* *", "ingress IPv4 tcp 443-443 0.0.0.0/0"}})
}

func TestTrapOfRulesThatFailOpen(t *testing.T) {
	t.Parallel()
	p := newTrap(t)
	group := p.addressGroup()
	byGroup := fmt.Sprintf("direction: ingress, protocol: tcp, remote: {addressGroupID: %s}", group)
	p.Apply(p.PolicyOf(adoption(
		fmt.Sprintf("networks: [{name: office, addressGroupID: %s}]", group),
		`from: [office], services: [http]`, `from: [anywhere], services: [https]`,
	)))
	inline := p.managed(neutron.SecurityGroupKind, "rules: [{name: ssh, ports: [22], "+byGroup+"}]")
	object := p.managed(neutron.SecurityGroupRuleKind, "securityGroupRef: {name: direct}, ports: [22], "+byGroup)
	const onePort = "direction: ingress, ports: [80], remote: {cidrs: [192.0.2.0/24]}"
	inlinePort := p.managed(neutron.SecurityGroupKind, "rules: [{name: one-port, protocol: dccp, "+onePort+"}]")
	objectPort := p.managed(neutron.SecurityGroupRuleKind, "securityGroupRef: {name: direct}, protocol: udplite, "+onePort)
	inlinePort.SetName("one-port")
	objectPort.SetName("one-port")
	p.Apply(inline, object, inlinePort, objectPort)

	for o, why := range map[*unstructured.Unstructured]string{
		inline: "addressGroupsEnforced", object: "addressGroupsEnforced", inlinePort: "ports with dccp", objectPort: "ports with udplite",
	} {
		p.Await(o, "Rejected", func(s tenant.Status) bool {
			c := s.GetCondition(neutron.TypeSubResourcesReady)
			return c.Reason == neutron.ReasonRejected && strings.Contains(c.Message, why)
		})
	}
	p.Eventually("the tier's group to reject two entries and apply the rest", func() error {
		states := map[neutron.RuleState]int{}
		for _, g := range p.SecurityGroups() {
			for _, r := range g.Status.AtProvider.Rules {
				if g.Name != inline.GetName() && g.Name != inlinePort.GetName() {
					states[r.State]++
				}
			}
		}
		// The address group has an entry in each family.
		if states[neutron.RuleRejected] != 2 || states[neutron.RulePending] > 0 {
			return fmt.Errorf("its entries are %v", states)
		}
		return nil
	})
	p.want("rejected", "tcp/443", "tcp/80 v6:tcp/80 tcp/22 33/80 33/81 136/81")

	writes := p.ruleWrites()
	if len(writes) == 0 {
		t.Error("the proxy did not see the rule for HTTPS")
	}
	for _, w := range writes {
		for _, banned := range []string{group, "dccp", "udplite"} {
			if bytes.Contains(w.Body, []byte(banned)) {
				t.Errorf("the provider sent %s", w.Body)
			}
		}
	}
}

func TestAnAddressGroupIsEnforced(t *testing.T) {
	if raw.Release() == 21 {
		t.Skip("Neutron 21 lets everyone through, as TestTrapsAreReal shows.")
	}
	t.Parallel()
	p := newTrap(t)
	config := &neutron.ProviderConfig{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: tenant.ConfigName}}
	p.Must(shared.Kube.Patch(t.Context(), config, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"addressGroupsEnforced": true}}`))))
	group := p.addressGroup()
	enforce(p.Tenant, adoption(fmt.Sprintf("networks: [{name: office, addressGroupID: %s}]", group), `from: [office], services: [https]`, `from: [anywhere], services: [ssh]`))
	p.want("the visitor is not in the group", "tcp/22", "tcp/443 v6:tcp/443")

	visitor := []string{"192.0.2.0/24", "2001:db8::/64"}
	p.Must(p.Project.AddAddresses(t.Context(), group, visitor...))
	p.want("it has joined", "tcp/443 v6:tcp/443", "tcp/80")
	p.Must(p.Project.RemoveAddresses(t.Context(), group, visitor...))
	p.want("it has left", "tcp/22", "tcp/443 v6:tcp/443")
}

// managed returns a managed resource whose forProvider is given as YAML.
func (p *trap) managed(kind, forProvider string) *unstructured.Unstructured {
	p.Helper()
	o := &unstructured.Unstructured{}
	p.Must(yaml.Unmarshal(fmt.Appendf(nil,
		"{apiVersion: %s, kind: %s, metadata: {name: direct, namespace: %s}, spec: {providerConfigRef: {kind: %s, name: %s}, forProvider: {%s}}}",
		neutron.GroupVersion, kind, p.Namespace, neutron.ProviderConfigKind, tenant.ConfigName, forProvider), o))
	return o
}

func TestTrapOfATwinThatIsDeletedByHand(t *testing.T) {
	t.Parallel()
	p := newTrap(t)
	twins := p.byHand(`protocol: "6", min: 443, max: 443, prefix: 192.0.2.1/24`, `protocol: tcp, min: 443, max: 443, prefix: 192.0.2.0/24`)
	p.adopt(`from: [192.0.2.0/24], services: [https]`)
	p.Must(p.Project.DeleteRule(t.Context(), twins[0].ID))
	p.Eventually("the other twin to be created again", func() error {
		if writes := p.ruleWrites(); len(writes) != 2 {
			return fmt.Errorf("the provider has sent %v", writes)
		}
		return nil
	})
	p.adopt(`from: [192.0.2.0/24], services: [https]`)
	p.want("the rule is restored", "tcp/443", "tcp/22")
}
