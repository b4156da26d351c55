package policy

import (
	"net/netip"
	"slices"
	"testing"

	"pgregory.net/rapid"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// The naive reading of essentials, virtual IPs and VRRP's multicast, and the properties that use it.

func outsider(addr string) machine { return machine{addr: netip.MustParseAddr(addr)} }

// essential returns what a tier's essentials ask for at an address.
func (w *world) essential(name string, subnets []neutron.SubnetObservation, peer machine) (m mask) {
	tier, addr := w.tier(name), peer.addr.String()
	has := func(e v1alpha1.Essential) bool {
		return w.hasFamily(peer) && (slices.Contains(tier.Essentials, e) || tier.Essentials == nil && tier.AttachTo != nil && w.Spec.AttachmentMode != neutron.Additive)
	}
	var servers, resolvers []string
	for _, s := range subnets {
		if slices.Contains(s.Tiers, name) {
			servers, resolvers = append(servers, s.DHCPServers...), append(resolvers, s.Resolvers...)
		}
	}
	if has("DHCP") && (addr == "255.255.255.255" || addr == "ff02::1:2" || slices.Contains(servers, addr)) {
		m |= peer.of([2]mask{ports("udp", 67, 67), ports("udp", 547, 547)})
	}
	if has("Metadata") && within(metadataPrefixes, peer.addr) {
		m |= ports("tcp", 80, 80)
	}
	if has("DNS") && slices.Contains(resolvers, addr) {
		m |= peer.of(meanings["dns"])
	}
	return m
}

// denied returns what some flows deny a tier to send to an address.
func (w *world) denied(flows []v1alpha1.Flow, tier string, peer machine) (m mask) {
	for _, f := range flows {
		if f.Action == v1alpha1.ActionDeny {
			m |= w.matches(f, tier, neutron.DirectionEgress, machine{addr: peer.addr}, "")
		}
	}
	return m
}

func TestEssentialsAddWhatNoDenyMatches(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, everyPeer)
		bare, _ := w.fix(t)
		w.Spec.AttachmentMode = pick(t, "", "", neutron.Exclusive, neutron.Additive)
		for i := range w.Spec.Tiers {
			w.Spec.Tiers[i].AttachTo = pick(t, nil, &neutron.PortSelector{PortTags: []neutron.Tag{"x"}}, &neutron.PortSelector{Networks: []neutron.NetworkName{"x"}})
			w.Spec.Tiers[i].Essentials = pick(t, nil, nil, []v1alpha1.Essential{}, distinct(some[v1alpha1.Essential](t, allEssentials)))
		}
		subnets := []neutron.SubnetObservation{
			{ID: "1", CIDR: "10.0.0.0/24", Tiers: some[string](t, tierNames), DHCPServers: []string{"10.0.0.126"}, Resolvers: []string{"10.0.0.127", "128.0.0.0"}},
			{ID: "2", CIDR: "10.0.1.0/24", Tiers: some[string](t, tierNames), DHCPServers: []string{"10.0.1.0"}, Resolvers: []string{"10.0.0.126"}},
			{ID: "3", CIDR: "2001:db8::/64", Tiers: some[string](t, tierNames), Resolvers: []string{"2001:db8::1"}},
		}
		result := Compile("p", &w.Spec, Env{Guardrails: FromInput(&v1alpha1.Guardrails{GuardrailsSpec: v1alpha1.GuardrailsSpec{Baseline: w.Baseline}}), Subnets: subnets})
		if errs := result.Findings.Of(Error); len(errs) > 0 {
			t.Fatalf("essentials bring errors: %v\n%v", errs, w)
		}
		for i, g := range result.Groups {
			if own := slices.DeleteFunc(slices.Clone(g.Entries), Entry.Essential); !sameEntries(own, bare.Groups[i].Entries) {
				t.Fatalf("essentials change the other entries of tier %s\n%v", g.Tier, w)
			}
		}

		before, after, flows := readGroups(bare.Groups), readGroups(result.Groups), w.ranked()
		var added, cut, spared bool
		for _, peer := range append(w.machines(), outsider("255.255.255.255"), outsider("ff02::1:2")) {
			for _, tier := range tierNames {
				for _, d := range directions {
					var wanted, denied mask
					if d == neutron.DirectionEgress {
						wanted, denied = w.essential(tier, subnets, peer), w.denied(flows, tier, peer)
					}
					had := before.allows(tier, d, peer)
					if got, want := after.allows(tier, d, peer), had|wanted&^denied; got != want {
						t.Fatalf("%s of tier %s for %v lacks %v and has %v too many\n%v", d, tier, peer, want&^got, got&^want, w)
					}
					added, cut, spared = added || wanted&^denied&^had != 0, cut || wanted&denied&^had != 0, spared || wanted&had != 0
				}
			}
		}
		seen.note("added", added)
		seen.note("denied", cut)
		seen.note("allowed already", spared)
	})
	seen.require(t, "added", "denied", "allowed already")
}

// On OVN a remote group does not hold a member's virtual IP, so the rules see an outsider there.
func TestAVirtualIPGetsWhatItsTierDoes(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, everyPeer)
		owner, vip := w.tier(pick(t, tierNames...)), outsider(pick(t, "10.0.0.127", "10.0.0.127", "2001:db8::1"))
		if w.hasSubnets(string(owner.Name), vip) && !within(owner.Subnets, vip.addr) {
			return
		}
		owner.VirtualIPs = []v1alpha1.CIDR{v1alpha1.CIDR(vip.addr.String())}
		// Few worlds deny a tier by name what they allow its address.
		if name := []v1alpha1.Endpoint{v1alpha1.Endpoint(owner.Name)}; pick(t, true, false) {
			to, ssh := some[v1alpha1.Endpoint](t, tierNames), []v1alpha1.ServiceReference{"ssh"}
			w.Spec.Flows = append(w.Spec.Flows,
				v1alpha1.Flow{Name: "all", From: []v1alpha1.Endpoint{"anywhere"}, To: to, Services: ssh},
				v1alpha1.Flow{Name: "but", From: name, To: to, Services: ssh, Action: v1alpha1.ActionDeny})
		}
		result, _ := w.fix(t)
		rules, flows, member := readGroups(result.Groups), w.ranked(), machine{addr: vip.addr, tiers: []string{string(owner.Name)}}
		var gained, lost bool
		eachSide(func(tier string, d neutron.Direction, peer machine) {
			plain := w.firstMatch(flows, tier, d, peer)
			want := plain
			if peer.addr == vip.addr {
				want = w.firstMatch(flows, tier, d, member)
			}
			if got := rules.allows(tier, d, peer); got != want {
				t.Fatalf("%s of tier %s for %v lacks %v and has %v too many\n%v", d, tier, peer, want&^got, got&^want, w)
			}
			gained, lost = gained || want&^plain != 0, lost || plain&^want != 0
		})
		seen.note("allowed by the tier's name", gained)
		seen.note("denied by the tier's name", lost)
	})
	seen.require(t, "allowed by the tier's name", "denied by the tier's name")
}

func TestOnlyVRRPWithinATierOpensMulticast(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, everyPeer)
		name := pick(t, tierNames...)
		w.tier(name).MatchBy = ""
		ha := []v1alpha1.Endpoint{v1alpha1.Endpoint(name)}
		w.Spec.Flows = append(w.Spec.Flows, v1alpha1.Flow{Name: "ha", From: ha, To: ha, Services: []v1alpha1.ServiceReference{"proto/112"}})
		result, _ := w.fix(t)
		rules, flows, vrrp := readGroups(result.Groups), w.ranked(), all("vrrp")
		for _, peer := range []machine{outsider("224.0.0.18"), outsider("ff02::12")} {
			for _, tier := range tierNames {
				written := w.firstMatch(flows, tier, neutron.DirectionEgress, peer)
				least, most, anyDeny := written, written, false
				for i, f := range flows {
					if anyDeny = anyDeny || f.Action == v1alpha1.ActionDeny && slices.Contains(f.From, v1alpha1.Endpoint(tier)); f.Action == v1alpha1.ActionDeny {
						continue
					}
					if slices.Contains(f.Services, "proto/112") && slices.Contains(f.From, v1alpha1.Endpoint(tier)) && slices.Contains(f.To, v1alpha1.Endpoint(tier)) {
						most |= vrrp &^ w.denied(flows[:i], tier, peer)
					}
					if f.Name == "ha" && tier == name && !anyDeny && w.hasFamily(peer) {
						least |= vrrp
					}
				}
				if got := rules.allows(tier, neutron.DirectionEgress, peer); least&^got != 0 || got&^most != 0 {
					t.Fatalf("tier %s to %v lacks %v and has %v too many\n%v", tier, peer, least&^got, got&^most, w)
				}
				seen.note("advertisements", least != written)
			}
		}
	})
	seen.require(t, "advertisements")
}

func sameEntries(a, b []Entry) bool {
	return slices.EqualFunc(a, b, func(x, y Entry) bool {
		return x.Name == y.Name && compareShapes(x, y) == 0 && slices.Equal(x.Prefixes, y.Prefixes)
	})
}
