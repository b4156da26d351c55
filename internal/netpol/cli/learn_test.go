package cli

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

// A watched is an open project with two web servers at 10.0.0.11 and .12, a database at .20 and a stray at .30.
type watched struct {
	planCloud

	macs map[string]string
}

func newWatched(t *testing.T) watched {
	t.Helper()
	w := watched{newPlanCloud(t), map[string]string{}}
	network, err := w.hand.CreateNetwork(t.Context(), "net")
	w.must(err)
	w.must(w.hand.CreateSubnet(t.Context(), network.ID, "10.0.0.0/24"))
	open, err := w.hand.CreateGroup(t.Context(), raw.Group{Name: "open"})
	w.must(err)
	_, err = w.hand.CreateRule(t.Context(), raw.Rule{GroupID: open.ID, Direction: "ingress"})
	w.must(err)
	for address, name := range map[string]string{"10.0.0.11": "web-0", "10.0.0.12": "web-1", "10.0.0.20": "db-0", "10.0.0.30": "stray"} {
		p, err := w.hand.CreatePort(t.Context(), raw.Port{NetworkID: network.ID, Name: name, Groups: []string{open.ID}, FixedIPs: []raw.PortAddress{{IP: address}}})
		w.must(err)
		if tag, _, numbered := strings.Cut(name, "-"); numbered {
			w.must(w.hand.SetPortTags(t.Context(), p.ID, tag))
		}
		w.macs[address] = p.MAC
	}
	return w
}

// log writes the first packet of some connections, each "FROM TO TCP-PORT".
func (w watched) log(connections ...string) string {
	var b strings.Builder
	for i, text := range connections {
		c, way := strings.Fields(text), "to"
		if w.macs[c[1]] == "" {
			way = "from"
		}
		fmt.Fprintf(&b, "2030-01-02T03:%02d:00Z|1|acl_log(ovn_pinctrl0)|INFO|name=\"x\", verdict=allow, severity=info, direction=%s-lport: tcp,dl_src=%s,dl_dst=%s,nw_src=%s,nw_dst=%s,tp_src=%d,tp_dst=%s,tcp_flags=syn\n",
			min(i, 59), way, w.macs[c[0]], w.macs[c[1]], c[0], c[1], 40000+i, c[2])
	}
	return file(w.t, "ovn-controller.log", b.String())
}

const watchedTiers = `# The shop.
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata: {name: shop, namespace: shop}
spec:
  networks:
    - {name: office, cidrs: [203.0.113.0/24]} # Second floor.
  tiers:
    - {name: web, attachTo: {portTags: [web]}}
    - {name: db, attachTo: {portTags: [db]}}
  flows:
    # We need this.
    - {name: public, from: [anywhere], to: [web], services: [https]}
    - {name: backup, from: [db], to: [192.0.2.9], services: [ssh]}
    - {name: no-telnet, from: [anywhere], to: [db], services: [telnet], action: Deny}
`

var usual = []string{"198.51.100.1 10.0.0.11 443", "198.51.100.1 10.0.0.11 443", "10.0.0.11 10.0.0.20 5432", "10.0.0.12 10.0.0.20 5432", "203.0.113.5 10.0.0.20 22", "10.0.0.11 192.0.2.80 443"}

func TestReplay(t *testing.T) {
	w := newWatched(t)
	log, policy := w.log(usual...), file(t, "policy.yaml", watchedTiers)
	got := w.run(t, "replay", policy, "--log", log)
	got.Stdout = strings.Join(strings.Fields(got.Stdout), " ")
	planSays(t, got, 1, "2030-01-02 03:00:00 to 2030-01-02 03:05:00", "sampled", "6 connections accepted",
		"web (10.0.0.12) db (10.0.0.20) tcp/5432 1 ingress of tier db: no flow allows it, once group open is off the port",
		"web (10.0.0.11) 192.0.2.80 tcp/443 1 egress of tier web", "public 2 far wider than its use; addresses in use: 198.51.100.1", "backup 0 not seen")

	for old, want := range map[string]string{"attachmentMode: Additive": "only through another group", "keepGroups: [{name: open}]": "group open does"} {
		planSays(t, w.run(t, "replay", file(t, "p.yaml", watchedTiers+"  "+old), "--log", log, log), 0, "would drop none", want)
	}
	names := strings.NewReplacer("cidrs: [203.0.113.0/24]", "fqdns: [api.example]", "from: [db], to: [192.0.2.9], services: [ssh]", "from: [web], to: [office], services: [https]")
	planSays(t, w.run(t, "replay", file(t, "p.yaml", names.Replace(watchedTiers)), "--log", w.log(usual[5])), 0, "May be dropped", "only if the address is in network office")

	planSays(t, w.run(t, "replay", policy, "--log", log, policy), 2, "policy.yaml: error: has no packet record")
	planSays(t, w.run(t, "replay", policy, "--log", w.log("10.9.0.1 10.9.0.2 22")), 2, "is of a connection of this project")
	planSays(t, w.run(t, "replay", planFile(t, "tiers: [{name: web}]"), "--log", log), 2, "give the tiers an attachTo")
}

// learn returns the policy, once a replay has shown that it drops only so many lines.
func (w watched) learn(log string, dropped int, args ...string) string {
	w.t.Helper()
	got := w.run(w.t, slices.Concat([]string{"learn"}, args, []string{"--log", log})...)
	var report struct{ Dropped, Carried []json.RawMessage }
	replayed := w.run(w.t, "replay", file(w.t, "learned.yaml", got.Stdout), "--log", log, "-o", "json")
	if err := json.Unmarshal([]byte(replayed.Stdout), &report); err != nil || got.Code != 0 || len(report.Dropped)+len(report.Carried) != dropped {
		w.t.Fatalf("want %d dropped: %+v\n%+v", dropped, got, replayed)
	}
	return got.Stdout
}

func TestLearnKeepsTheFileAndAddsWhatIsMissing(t *testing.T) {
	w := newWatched(t)
	log := w.log(append(usual, "198.51.100.66 10.0.0.20 23")...)
	const other = "# Nothing of ours.\n---\n{apiVersion: v1, kind: Namespace,\n\n metadata: {name: shop}}\n---\n"
	got := w.learn(log, 1, file(t, "tiers.yaml", other+watchedTiers))
	want := other + strings.Replace(watchedTiers, "  tiers:", "    - {name: https-servers, cidrs: [192.0.2.80]}\n  tiers:", 1) +
		`    # Learned from logs of 2030-01-02 03:00:00 to 2030-01-02 03:06:00 (6m0s). They are sampled, and may lack what is rare.
    # Widened to all of network office, from the addresses in it that were seen.
    - {name: office-to-db, from: [office], to: [db], services: [ssh]}
    - {name: web-to-db, from: [web], to: [db], services: [postgres]}
    - {name: web-to-https-servers, from: [web], to: [https-servers], services: [https]}
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	if again := w.learn(log, 1, file(t, "again.yaml", got)); again != got {
		t.Errorf("a second run changes it:\n%s", again)
	}
	const bare = "tiers: [{name: web, attachTo: {portTags: [web]}}, {name: db, attachTo: {portTags: [db]}}], tests: [{from: web, to: db, service: postgres, expect: Allow}]"
	w.learn(log, 0, planFile(t, bare))
	asJSON, err := kubeyaml.YAMLToJSON([]byte(planDocument("shop", bare+", flows: []")))
	w.must(err)
	w.learn(log, 0, file(t, "policy.json", string(asJSON)))
	planSays(t, w.run(t, "learn", planFile(t, strings.Replace(bare, "Allow", "Deny", 1)), "--log", log), 1, "web-to-db", "expects Deny")
}

func TestLearnWidensOnlyWithAComment(t *testing.T) {
	w := newWatched(t)
	var connections []string
	for i := range 20 {
		connections = append(connections, fmt.Sprintf("%d.0.2.1 10.0.0.11 443", 20+i), fmt.Sprintf("%d.0.2.1 10.0.0.20 22", 20+i),
			fmt.Sprintf("172.16.0.%d 10.0.0.11 80", 1+i), fmt.Sprintf("10.0.0.11 10.0.0.20 %d", 50000+7*i))
	}
	got := strings.Join(strings.Fields(w.learn(w.log(connections...), 0)), " ")
	for _, want := range []string{
		"attachmentMode: Exclusive", "{name: web, attachTo: {portTags: [web]}}", "nothing of them: stray",
		"scattered addresses. - {name: public-web, from: [anywhere], to: [web], services: [https]}",
		"may be scanners. - {name: ssh-clients-to-db, from: [ssh-clients]", "cidrs: [172.16.0.0/24]", "# Widened to /24 prefixes",
		"20 ports of it were seen. - {name: web-to-db, from: [web], to: [db], services: [tcp/50000-50133]}",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in: %s", want, got)
		}
	}
}

func TestWhatIsLearnedPassesJustWhatWasSeen(t *testing.T) {
	w, random := newWatched(t), rand.New(rand.NewPCG(1, 0))
	var all []string
	for _, from := range []string{"10.0.0.11", "10.0.0.20", "10.0.0.30", "192.0.2.1", "192.0.2.2"} {
		for _, to := range []string{"10.0.0.12", "10.0.0.20", "192.0.2.3"} {
			for _, port := range []string{"22", "80", "81", "5432"} {
				if from != to && (w.macs[to] != "" || from == "10.0.0.11" || from == "10.0.0.20") {
					all = append(all, from+" "+to+" "+port)
				}
			}
		}
	}
	tiers := planFile(t, "tiers: [{name: web, attachTo: {portTags: [web]}}, {name: db, attachTo: {portTags: [db]}}]")
	for range 20 {
		seen := slices.DeleteFunc(slices.Clone(all), func(string) bool { return random.IntN(3) > 0 })
		policy := file(t, "learned.yaml", w.learn(w.log(seen...), 0, tiers))
		got := w.run(t, "replay", policy, "--log", w.log(all...), "-o", "json")
		if dropped := strings.Count(got.Stdout, `"reason"`); dropped != len(all)-len(seen) {
			t.Fatalf("of %v: want %d dropped, got %d", seen, len(all)-len(seen), dropped)
		}
	}
}
