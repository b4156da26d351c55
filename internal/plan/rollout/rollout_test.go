package rollout

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

func atOnce(Edit) Step { return Step{} }

// ordered is Next for an edit that is far within the limit.
func ordered(e Edit) Step {
	step, err := Next(e, context.Background().Err)
	if err != nil {
		panic(err)
	}
	return step
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// spec writes a policy from tiers such as "web=t0" or "web=0,1", for a tag or for ports,
// with a network after an @, and from flows such as "web>app:80". No tier has essentials.
func spec(parts ...string) string {
	var tiers, flows []string
	for i, part := range parts {
		name, ports, isTier := strings.Cut(part, "=")
		if isTier {
			tiers = append(tiers, fmt.Sprintf("{name: %s, %s%s}", name, noEssentials, attachTo(ports)))
			continue
		}
		from, rest, _ := strings.Cut(part, ">")
		to, port, _ := strings.Cut(rest, ":")
		flows = append(flows, fmt.Sprintf("{name: f%d, from: [%s], to: [%s], services: [tcp/%s]}", i, from, to, port))
	}
	return fmt.Sprintf("tiers: [%s], flows: [%s]", strings.Join(tiers, ", "), strings.Join(flows, ", "))
}

func attachTo(text string) string {
	var parts []string
	ports, network, narrowed := strings.Cut(text, "@")
	if narrowed {
		parts = append(parts, "networks: ["+network+"]")
	}
	switch {
	case text == "":
		return ""
	case ports == "":
	case ports[0] > '9':
		parts = append(parts, "portTags: ["+ports+"]")
	default:
		var ids []string
		for host := range strings.SplitSeq(ports, ",") {
			ids = append(ids, id(int(host[0]-'0')))
		}
		parts = append(parts, "portIDs: ["+strings.Join(ids, ",")+"]")
	}
	return "attachTo: {" + strings.Join(parts, ", ") + "}"
}

const noEssentials = "essentials: [], "

// booting gives a spec's tiers their default essentials.
func booting(spec string) string { return strings.ReplaceAll(spec, noEssentials, "") }

func fields(text string) string { return spec(strings.Fields(text)...) }

func TestHandovers(t *testing.T) {
	for name, tc := range map[string]struct {
		before, after string
		// writes is the most that one port may get.
		writes int
	}{
		"RenameServer":     {"web=t0 app=t1 web>app:80", "web=t0 api=t1 web>api:80", 1},
		"RenameClient":     {"web=0 app=1 web>app:80", "www=0 app=1 www>app:80", 1},
		"RenameBoth":       {"web=t0 app=t1 web>app:80", "www=t0 api=t1 www>api:80", 2},
		"RenameCluster":    {"db=odd db>db:80", "sql=odd sql>sql:80", 2},
		"SplitTier":        {"web=0 app=1,2 web>app:80", "web=0 app=1 api=2 web>app:80 web>api:80", 1},
		"MergeTiers":       {"web=0 app=1 api=2 web>app:80 web>api:443", "web=0 app=1,2 web>app:80-443", 1},
		"AddressToNewTier": {"db=t1 10.0.0.0>db:80", "db=t1 app=t0 app>db:80", 1},
		"TierToAddress":    {"db=t1 app=t0 app>db:80", "db=t1 10.0.0.0>db:80", 1},
		"FlowToOtherTier":  {"base=odd db=t1 10.0.0.0>base:22", "base=odd db=t1 10.0.0.0>db:22", 0},
		"RenameNetworks":   {"web=@low app=@high web>app:80", "www=@low api=@high www>api:80", 2},
		"SplitByNetwork":   {"web=0 app=odd web>app:80", "web=0 app=odd@low api=odd@high web>app:80 web>api:80", 1},
		"BothEndsMove":     {"a=0,2 b=1,3 c= d= a>b:80 c>d:80", "a=2 b=3 c=0 d=1 a>b:80 c>d:80", 2},
	} {
		t.Run(name, func(t *testing.T) {
			needed := false
			for seed := range 30 {
				w, cut := cuts(t, seeded(seed), ordered, fields(tc.before), fields(tc.after))
				if len(cut) > 0 || slices.Max(w.writes[:]) > tc.writes {
					t.Fatalf("seed %d: cut %v, with %v writes to the ports, of at most %d each", seed, cut, w.writes, tc.writes)
				}
				if !needed {
					_, cut = cuts(t, seeded(seed), atOnce, fields(tc.before), fields(tc.after))
					needed = len(cut) > 0
				}
			}
			if !needed {
				t.Error("this edit cuts nothing even in one step, so it proves nothing")
			}
		})
	}
}

func TestMostEditsTakeOneStep(t *testing.T) {
	const before = "web=t0 app=1,2 db=3 web>app:80 app>db:443 10.0.0.0/24>web,app,db:22"
	for name, after := range map[string]string{
		"Nothing":    before,
		"RemoveFlow": "web=t0 app=1,2 db=3 web>app:80 app>db:443",
		"RemoveTier": "web=t0 app=1,2 web>app:80 10.0.0.0/24>web,app:22",
		"RemovePort": strings.Replace(before, "1,2", "1", 1),
		"ChangePort": strings.Replace(before, ":80", ":81", 1),
		"Narrow":     strings.Replace(before, "/24", "/30", 1),
		"AddTier":    before + " cache=even app>cache:80",
		"Reorder":    "db=3 app=1,2 web=t0 10.0.0.0/24>web,app,db:22 app>db:443 web>app:80",
	} {
		w := newWorld(t).want(fields(before)).settle(seeded(0))
		if w.want(fields(after)).compose(); len(w.step.Rules)+len(w.step.Holds) > 0 || w.step.Attachment != nil {
			t.Errorf("%s: holds back %+v", name, w.step)
		}
	}
}

func TestAStalledEdit(t *testing.T) {
	const before = "web=t0 app=t1 db=2,3 web>app:80,tcp/443 10.0.0.0/24>app,db:22"
	w := newWorld(t).want(fields(before)).settle(seeded(0))
	w.refuse = func(tier string, _ rule.Rule) bool { return tier == "api" }
	w.want(fields("web=t0 api=t1 db=2,3 web>api:80 10.0.0.0/24>api,db:22")).settle(seeded(0))

	want := []Hold{
		{"app", `its ports stay as they were until tier api has rule "f3.from-web.tcp.v4"`},
		{"app", `rule "f3.from-web.tcp.v4" stays in force until tier api has rule "f3.from-web.tcp.v4"`},
		{"app", `rule "f4.in.tcp.v4" stays in force until tier api has rule "f4.in.tcp.v4"`},
		{"web", `rule "f3.to-app.tcp.v4" stays in force until the group of tier api is on its ports`},
	}
	if diff := cmp.Diff(want, w.step.Holds); diff != "" {
		t.Errorf("holds: -want, +got:\n%s", diff)
	}
	wantAllowed := func(why string, want bool, crossings ...crossing) {
		t.Helper()
		for _, c := range crossings {
			if w.allowed()[c] != want {
				t.Errorf("%s: %+v is allowed: want %t", why, c, want)
			}
		}
	}
	wantAllowed("what the edit keeps still passes", true, crossing{0, 1, rule.Egress, 80}, crossing{1, 0, rule.Ingress, 80}, crossing{2, 0, rule.Ingress, 22})
	wantAllowed("the rest of the same entry is revoked", false, crossing{0, 1, rule.Egress, 443}, crossing{1, 0, rule.Ingress, 443})

	w.want(fields("web=t0 api=t1 db=2 10.0.0.0/24>api:22 web>db:443")).settle(seeded(0))
	wantAllowed("later revocations go ahead", false, crossing{0, 1, rule.Egress, 80}, crossing{1, 0, rule.Ingress, 80})

	w.want(fields(before)).settle(seeded(0))
	if len(w.step.Holds) > 0 || len(w.groups) != 3 {
		t.Errorf("after going back, there are %d groups and the holds %v", len(w.groups), w.step.Holds)
	}
}

func TestAFailureBlocksNoUnrelatedRevocation(t *testing.T) {
	for name, tc := range map[string]struct{ before, after string }{
		"OtherTier":  {"web=t0 db=t2 10.0.0.0/24>db:22", "web=t0 db=t2 10.0.0.0/24>web:22"},
		"NewTier":    {"db=t2 10.0.0.0/24>db:22", "web=t0 db=t2 10.0.0.0/24>web:22"},
		"Rename":     {"www=t0 db=t2 10.0.0.0/24>www,db:22", "web=t0 db=t2 10.0.0.0/24>web:22"},
		"PortLeaves": {"www=0 db=2,3 10.0.0.0/24>www,db:22", "web=0 db=3 10.0.0.0/24>web,db:22"},
	} {
		for seed := range 10 {
			w := newWorld(t).want(fields(tc.before)).settle(seeded(seed))
			w.refuse = func(tier string, _ rule.Rule) bool { return tier == "web" }
			if w.want(fields(tc.after)).settle(seeded(seed)).allowed()[crossing{2, 1, rule.Ingress, 22}] {
				t.Fatalf("%s, seed %d: the revocation waits: %v", name, seed, w.step.Holds)
			}
		}
	}
}

func TestRevokeFirstHoldsNothing(t *testing.T) {
	w := newWorld(t).want(fields("app=t1 10.0.0.0>app:80")).settle(seeded(0))
	w.want(strings.Replace(fields("api=t1 10.0.0.0>api:80"), "name: api", "name: api, updateStrategy: RevokeFirst", 1)).compose()
	if len(w.step.Holds) > 0 {
		t.Errorf("holds back %v", w.step.Holds)
	}
}

func TestAGroupLeftBehindKeepsItsRules(t *testing.T) {
	const orphan = "managementPolicies: [Observe, Create, Update], "
	w := newWorld(t).want(orphan + fields("web=t0 app=t1 web>app:80,tcp/443")).settle(seeded(0))
	before := w.groups["app"].Spec.ForProvider.Rules
	w.want(orphan + fields("web=t0 api=t1 web>api:80")).compose()
	if diff := cmp.Diff(before, w.step.Rules["app"]); diff != "" {
		t.Errorf("rules: -before, +during:\n%s", diff)
	}
}

func randomSpec(r *rand.Rand) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	var parts, tiers []string
	for _, i := range r.Perm(4)[:1+r.IntN(3)] {
		tiers = append(tiers, string(rune('a'+i)))
		parts = append(parts, tiers[len(tiers)-1]+"="+pick("odd", "even", "t0", "t1", "0", "1", "0,1", "1,2", "2,3", "0,1,2,3", "@low", "@high", "odd@low", "1,2@high"))
	}
	for range 1 + r.IntN(4) {
		ends := []string{pick(tiers...), pick(pick(tiers...), pick(tiers...), "10.0.0.0/31", "10.0.0.0/24")}
		first := r.IntN(2)
		parts = append(parts, ends[first]+">"+ends[1-first]+":"+pick("80", "80", "443", "22-80", "80-443"))
	}
	return spec(parts...)
}

func TestRandomEditsCutNothing(t *testing.T) {
	const seeds = 400
	needed := 0
	for seed := range seeds {
		r := seeded(seed)
		specs := []string{randomSpec(r), randomSpec(r), randomSpec(r)}[:2+seed%2]
		for i := range specs {
			if seed%4 < 2 {
				specs[i] = mode([]string{"Additive", "ReplaceDefault", "ReplaceDefault", "Exclusive"}[r.IntN(4)]) + booting(specs[i])
			}
		}
		if _, cut := cuts(t, r, ordered, specs...); len(cut) > 0 {
			t.Fatalf("seed %d: cut %+v in\n%s", seed, cut, strings.Join(specs, "\n"))
		}
		if _, cut := cuts(t, r, atOnce, specs...); len(cut) > 0 {
			needed++
		}
	}
	t.Logf("In one step, %d of %d edits cut traffic.", needed, seeds)
	if needed < seeds/10 {
		t.Error("too few edits need ordering to prove anything")
	}
}

// BenchmarkRenameAll is the worst case: every tier of the largest policy gets a new name.
func BenchmarkRenameAll(b *testing.B) {
	largest := func(prefix string) string {
		var parts []string
		for i := range 200 {
			parts = append(parts, fmt.Sprintf("%s%d=t%[2]d", prefix, i))
			for j := range 10 {
				parts = append(parts, fmt.Sprintf("%s%d>%[1]s%[3]d:443", prefix, i, (i+j+1)%200))
			}
		}
		return spec(parts...)
	}
	w := newWorld(b).want(largest("a"))
	w.compose()
	for _, apply := range w.applies {
		apply()
	}
	w.attachment.Spec.ForProvider = w.wanted.Attachment.Parameters(sameName)
	w.want(largest("b"))
	for b.Loop() {
		w.compose()
	}
	if len(w.step.Rules) != 200 {
		b.Fatalf("%d tiers are kept, of 200", len(w.step.Rules))
	}
}
