package controller_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/dnstest"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// The poll is an hour in these tests, so only the watch of the guardrails explains their progress.

const (
	// intruder is a quarter of the office.
	intruder = "203.0.113.64/26"
	enforced = "Enforced"
)

// brokenNetmask is an entry that only the provider can refuse.
var brokenNetmask = rig.TCP("mask", "80", "10.0.0.0/255.0.255.0")

// aroundIntruder returns what is left of the office on a port.
func aroundIntruder(port int, others ...string) []string {
	return append(others, rig.In(port, "203.0.113.0/26"), rig.In(port, "203.0.113.128/25"))
}

func enforceAddressGroups(r *rig.Rig) {
	r.Apply(`{kind: ProviderConfig, metadata: {name: default}, spec: {addressGroupsEnforced: true, credentials: {secretRef: {name: openstack, key: clouds.yaml}}}}`)
}

func expiresIn(d time.Duration) string {
	return fmt.Sprintf("expiresAt: %q", time.Now().Add(d).UTC().Format(time.RFC3339))
}

func TestABlockIsMadeBeforeItBreaksAndIsUndone(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply("updateStrategy: RevokeFirst", rig.Rules(ssh, rig.TCP("http", "80", lan), rig.TCP("inside", "81", "203.0.113.77"))).Await(rig.Settled)
	rule := r.Rule("more").Apply(inWeb, rig.AllowTCP("23", "cidrs: ["+office+"]")).Await(rig.Settled)
	r.AwaitQuiet()
	r.Neutron.Reset()

	g := r.Guardrails("g").Apply(rig.Block(intruder))
	if s := g.Await(enforced); s.Groups != 1 || s.GapCount != 0 {
		t.Errorf("want one group and no gap, got %+v", s)
	}
	web.Holds(aroundIntruder(22, aroundIntruder(23, rig.In(80, lan))...)...).Await(rig.Settled)
	rule.Await(rig.Settled)
	if first := r.Neutron.Writes()[0]; !rig.AddsRules(first) {
		t.Errorf("want the pieces made first, got %v", r.Neutron.Writes())
	}
	if got := web.AtProvider().Rules[0]; got.Reason != v1alpha1.ReasonBlocked || !strings.Contains(got.Message, g.Name+"/incident") {
		t.Errorf("want the entry to name the block, got %+v", got)
	}

	t.Log("a restart changes nothing")
	r.AwaitQuiet()
	r.Neutron.Reset()
	r.Start()
	wantWrites(t, r)

	g.Delete()
	web.AwaitRules(rig.In(22, office), rig.In(23, office), rig.In(80, lan), rig.In(81, "203.0.113.77/32")).Await(rig.Settled)
}

func TestAProviderThatStartsUnderStoredGuardrailsNeverSendsWhatTheyBlock(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	web := r.Group("web").Apply(rig.Rules(rig.TCP("ssh", "22", "192.0.2.0/24")))
	stored, err := os.ReadFile(storedRoot + "/v2/guardrails/incident/objects.yaml")
	r.Must(err)
	g := r.Guardrails("stored")
	r.Apply(strings.Replace(string(stored), "name: stored", "name: "+g.Name, 1))
	r.Start()
	web.Await(rig.Settled).Holds(rig.In(22, "192.0.2.0/25"))
	neverSent(t, r, "192.0.2.0/24")
	if s := g.Await(enforced); !slices.Equal(s.ExpiredBlocks, []string{"over"}) {
		t.Errorf("want one block expired, got %+v", s)
	}
}

func TestABlockEndsByItself(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	g := r.Guardrails("g").Apply(rig.Block(intruder))
	web.AwaitRules(aroundIntruder(22)...)
	g.Apply("block: [{name: incident, cidrs: [" + intruder + "], " + expiresIn(2*time.Second) + "}]")
	web.AwaitRules(rig.In(22, office))
	r.Await(func() error {
		return either(len(g.Await(enforced).ExpiredBlocks) == 0, fmt.Errorf("%s does not report the expiry", g.Name), nil)
	})
}

func TestABlockAppliesToTheAnswersOfDNS(t *testing.T) {
	forEachNamesOwner(t, time.Hour, func(t *testing.T, r *rig.Rig, server *dnstest.Server, o namesOwner) {
		t.Helper()
		server.Set("api.example.org", "192.0.2.1", "192.0.2.2")
		o.allow("api.example.org").Await(rig.Settled)
		g := r.Guardrails("g").Apply(rig.Block("192.0.2.2/31"))
		o.group.AwaitRules(hostRules(1)...)
		server.Set("api.example.org", "192.0.2.3", "192.0.2.4")
		o.group.AwaitRules(hostRules(1, 4)...)
		g.Await(enforced)
		for _, w := range r.Neutron.Writes() {
			if strings.Contains(string(w.Body), "192.0.2.3") {
				t.Errorf("%s has a blocked answer", w)
			}
		}
		g.Delete()
		o.group.AwaitRules(hostRules(1, 2, 3, 4)...)
	})
}

func TestNoFieldOfAGroupVetoesABlock(t *testing.T) {
	t.Parallel()
	for name, veto := range map[string]func(*rig.Rig, *rig.Object){
		"RuleLeftByReport": func(r *rig.Rig, web *rig.Object) {
			web.Apply("unmanagedRules: Report", rig.Rules()).AwaitRules()
			r.HandRule(web.ID(), rig.RawTCP(22, office))
			web.Reconcile()
		},
		"RejectedSpec": func(_ *rig.Rig, web *rig.Object) {
			web.Apply(rig.Rules(brokenNetmask)).Await("SubResourcesReady=False/Rejected")
		},
		"BrokenSeal": func(_ *rig.Rig, web *rig.Object) {
			compose(t, web, rig.Rules(ssh))
			editByHand(web.Await(rig.Settled), rig.Rules(rig.TCP("ssh", "22", vpn))).Await("SubResourcesReady=False/Rejected")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
			veto(r, web)
			g := r.Guardrails("g").Apply(rig.Block(intruder))
			web.AwaitRules(aroundIntruder(22)...)
			g.Await(enforced)
			r.AwaitQuiet()
			r.Start()
			g.Delete()
			web.AwaitRules(rig.In(22, office))
		})
	}
}

func TestARuleThatTheSpecHasDroppedIsNotHeldAgainstABlock(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	web.Apply(rig.Rules(fromGroup("nobody", 22))).Await("SubResourcesReady=False/RevocationBlocked")
	r.Guardrails("g").Apply(rig.Block(intruder))
	web.AwaitRules()
}

func TestABlockThatDoesNotFitNamesTheQuotaThatItNeeds(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh, rig.TCP("inside", "81", "203.0.113.77"))).Await(rig.Settled)
	leaveRoom(t, r, 3)
	g := r.Guardrails("g").Apply(rig.Block("203.0.113.77"))
	s := g.Await("QuotaExceeded", "/incident", "into 8 rules", "needs a quota of", "addressGroupsEnforced")
	if len(s.Gaps) != 1 || s.Gaps[0].Name != "web" || s.Gaps[0].Namespace != r.Namespace {
		t.Errorf("want the group as the one gap, got %+v", s.Gaps)
	}
	web.AwaitRules(rig.In(22, office))

	r.Must(r.Admin.LiftQuota(t.Context(), r.Project.ProjectID))
	web.Reconcile()
	g.Await(enforced)
	if rules := web.InCloud().Rules; len(rules) != 8 {
		t.Errorf("want 8 pieces, got %v", rig.Spell(rules))
	}
}

func TestABlocklistCostsOneRuleWhereAddressGroupsAreEnforced(t *testing.T) {
	r := rig.New(t)
	enforceAddressGroups(r)
	web, db := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled), r.Group("db").Apply(rig.Rules(rig.TCP("sql", "5432", office))).Await(rig.Settled)
	leaveRoom(t, r, 2)
	remainders := func() []raw.AddressGroup {
		t.Helper()
		groups, err := r.Project.ListAddressGroups(t.Context(), nil)
		r.Must(err)
		return groups
	}
	g := r.Guardrails("g")
	for _, step := range []int{8, 12} {
		var blocked []netip.Prefix
		var texts []string
		for host := 1; host < 256; host += step {
			texts = append(texts, fmt.Sprintf("203.0.113.%d/32", host))
			blocked = append(blocked, netip.MustParsePrefix(texts[len(texts)-1]))
		}
		g.Apply(rig.Block(texts...)).Await(enforced)
		r.AwaitQuiet()
		groups := remainders()
		if len(groups) != 1 {
			t.Fatalf("want one address group for both, got %v", groups)
		}
		web.Holds(rig.In(22, "address-group:"+groups[0].ID)).Await(rig.Settled)
		db.Holds(rig.In(5432, "address-group:"+groups[0].ID))
		if want := addressesOf(office).Subtract(traffic.AddressesOf(blocked...)); !addressesOf(groups[0].Addresses...).Equal(want) {
			t.Errorf("want all of the office but %v, got %v", blocked, groups[0].Addresses)
		}
	}

	db.Delete().AwaitGone()
	g.Delete()
	web.AwaitRules(rig.In(22, office)).Await(rig.Settled)
	r.Await(func() error { return either(len(remainders()) > 0, fmt.Errorf("%v is left", remainders()), nil) })
}

func TestABlockIsTakenOutOfAnAddressGroup(t *testing.T) {
	r := rig.New(t)
	enforceAddressGroups(r)
	staff := r.Object(v1alpha1.AddressGroupKind, "staff").Apply("addresses: [" + office + "]").Await(rig.Settled)
	r.Group("web").Apply(rig.Rules("{name: staff, " + rig.AllowTCP("22", "addressGroupRef: {name: staff}") + "}")).Await(rig.Settled)
	holds := func(want ...string) {
		t.Helper()
		r.Await(func() error {
			got, err := r.Project.GetAddressGroup(t.Context(), staff.ID())
			return either(!addressesOf(got.Addresses...).Equal(addressesOf(want...)), fmt.Errorf("want %v, got %v", want, got.Addresses), err)
		})
	}
	g := r.Guardrails("g").Apply(rig.Block(intruder))
	holds("203.0.113.0/26", "203.0.113.128/25")
	g.Await(enforced)
	g.Delete()
	holds(office)
}

func addressesOf(cidrs ...string) traffic.Addresses {
	prefixes := make([]netip.Prefix, len(cidrs))
	for i, c := range cidrs {
		prefixes[i] = netip.MustParsePrefix(c)
	}
	return traffic.AddressesOf(prefixes...)
}

// Each port has one owner: two entries, a rule object, and a rule by hand that Report leaves.
func TestRandomRulesPassAllThatIsNotBlockedAndNothingElse(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, random := rig.New(t, rig.Simulated()), rand.New(rand.NewPCG(seed, 19))
			r.Must(r.Admin.LiftQuota(t.Context(), r.Project.ProjectID))
			if seed%2 == 1 {
				enforceAddressGroups(r)
			}
			draw := func(widest int) string {
				return netip.PrefixFrom(netip.AddrFrom4([4]byte{192, 0, 2, byte(random.IntN(256))}), widest+random.IntN(5)).Masked().String()
			}
			wanted := map[int]string{4: draw(23)}
			web, g := r.Group("web").Apply("unmanagedRules: Report").Await(rig.Settled), r.Guardrails("g")
			r.HandRule(web.ID(), rig.RawTCP(4, wanted[4]))
			web.Reconcile()
			for range 6 {
				blocked := []string{draw(25), draw(28), draw(28)}
				g.Apply(rig.Block(blocked...)).Await(enforced)
				r.AwaitQuiet()
				r.Neutron.Reset()
				wanted[1], wanted[2], wanted[3] = draw(23), draw(23), draw(23)
				web.Apply("unmanagedRules: Report", rig.Rules(rig.TCP("a", "1", wanted[1]), rig.TCP("b", "2", wanted[2]))).Await(rig.Settled)
				r.Rule("c").Apply(inWeb, rig.AllowTCP("3", "cidrs: ["+wanted[3]+"]")).Await(rig.Settled)
				r.AwaitQuiet()
				for port, passed := range passedByPort(t, r, web) {
					if want := addressesOf(wanted[port]).Subtract(addressesOf(blocked...)); !passed.Equal(want) {
						t.Fatalf("port %d of %s under a block of %v: got %v", port, wanted[port], blocked, slices.Collect(passed.Prefixes()))
					}
				}
				for _, w := range slices.DeleteFunc(r.Neutron.Writes(), func(w proxy.Request) bool { return !rig.AddsRules(w) }) {
					if sent := regexp.MustCompile(`[\d.]+/\d+`).FindAllString(string(w.Body), -1); addressesOf(sent...).Overlaps(addressesOf(blocked...)) {
						t.Fatalf("%v was sent under a block of %v", sent, blocked)
					}
				}
			}
		})
	}
}

func passedByPort(t *testing.T, r *rig.Rig, group *rig.Object) map[int]traffic.Addresses {
	t.Helper()
	passed := map[int]traffic.Addresses{1: {}, 2: {}, 3: {}, 4: {}}
	for _, rule := range group.InCloud().Rules {
		var cidrs []string
		if rule.RemoteIPPrefix != nil {
			cidrs = []string{*rule.RemoteIPPrefix}
		} else {
			g, err := r.Project.GetAddressGroup(t.Context(), *rule.RemoteAddressGroupID)
			r.Must(err)
			cidrs = g.Addresses
		}
		passed[*rule.PortMin] = passed[*rule.PortMin].Union(addressesOf(cidrs...))
	}
	return passed
}
