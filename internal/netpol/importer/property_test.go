package importer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// randomSource draws from few values, so that rules often touch, cover and mirror each other.
func randomSource(r *rand.Rand) Source {
	text := func() string {
		return pick(r, "web", "Web", "metadata", "on", "1e3", "0x1f", "~", "a: b", "[x]", "é\u2028#", "a\x00\"\\", "---\n", " a ", "2001-01-01", "p-1", "📦")
	}
	lines := make([][]string, 1+r.IntN(4))
	for i := range lines {
		lines[i] = append(lines[i], [][]string{nil, {open4}, {open6}, {open4, open6}, {open4, open6}}[r.IntN(5)]...)
		for range r.IntN(10) {
			service := pick(r, "any *", "tcp *", "tcp 22-22", "tcp 23-23", "tcp 20-30", "tcp 53-53", "udp 53-53", "icmp *", "icmp 8", "icmp 128",
				"icmp 0-0", "icmp 3-4", "icmp 3", "vrrp *", "99 *", "ipv6-frag *", "sctp 1-9")
			direction, remote := pick(r, "in", "in", "out"), pick(r, "*", "*", "g0", "g1", "g2", "g9", "a8", "", "")
			for _, family := range pick(r, "4", "4", "6", "46") {
				to := remote
				if to == "" && family == '4' {
					to = pick(r, "10.0.0.0/25", "10.0.0.128/25", "10.0.0.0/8", "169.254.169.254", "0.0.0.0/1", "128.0.0.0/1")
				} else if to == "" {
					to = pick(r, "2001:db8::/33", "2001:db8:8000::/33", "fe80::a9fe:a9fe")
				}
				lines[i] = append(lines[i], fmt.Sprintf("%s %c %s %s # %s", direction, family, service, to, text()))
				if other := slices.Index([]string{"g0", "g1", "g2"}, to); other >= 0 && other < len(lines) && r.IntN(2) == 0 {
					lines[other] = append(lines[other], fmt.Sprintf("%s %c %s g%d", map[string]string{"in": "out", "out": "in"}[direction], family, service, i))
				}
			}
		}
	}
	var s Source
	for i := range lines {
		s.Groups = append(s.Groups, Group{Group: secgroup.Group{ID: id(i), Name: text(), Description: text(), Tags: []string{text()}, Stateless: r.IntN(5) == 0, Rules: rules(lines[i]...)}})
	}
	return s
}

// compiled returns what a policy asks of each group, by id, with none of Import's own check.
func compiled(t *testing.T, text string) map[string][]string {
	t.Helper()
	var doc struct{ Spec v1alpha1.PolicySpec }
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	groups := policy.Compile("p", &doc.Spec, policy.Env{}).Groups
	ids := map[string]string{}
	for _, g := range groups {
		ids[g.Tier] = string(g.Import.ID)
	}
	out := map[string][]string{}
	for _, g := range groups {
		rules, err := g.Rules()
		if err != nil {
			t.Fatal(err)
		}
		lines := []string{fmt.Sprintf("%q %q %q %v", g.Name, g.Description, g.Tags, g.Stateless)}
		for _, r := range rules {
			f := r.Fields()
			if id := ids[f.RemoteGroupID]; id != "" {
				s := r.Spec()
				s.Remote = rule.FromGroup(id)
				r, _ = rule.New(s)
			}
			lines = append(lines, r.String())
		}
		out[ids[g.Tier]] = slices.Sorted(slices.Values(lines))
	}
	return out
}

func TestRoundTrip(t *testing.T) {
	var merged, unmerged int
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		source := randomSource(r)
		want := map[string][]string{}
		for _, g := range source.Groups {
			lines := []string{fmt.Sprintf("%q %q %q %v", g.Name, g.Description, g.Tags, g.Stateless)}
			for _, r := range g.Rules {
				if r.Meaning.IsValid() {
					lines = append(lines, r.Meaning.String())
				}
			}
			want[g.ID] = distinct(lines)
		}
		got, err := Import(source, Options{Name: "p"})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if diff := cmp.Diff(want, compiled(t, got.YAML)); diff != "" {
			t.Fatalf("seed %d: -source, +compiled:\n%s\n%s", seed, diff, got.YAML)
		}
		if _, err := Import(source, Options{Name: "p", Form: Resources}); err != nil {
			t.Fatalf("seed %d, as resources: %v", seed, err)
		}
		n := strings.Count(got.YAML, "mergeRules: false,")
		merged, unmerged = merged+len(source.Groups)-n, unmerged+n

		slices.Reverse(source.Groups)
		for _, g := range source.Groups {
			slices.Reverse(g.Rules)
		}
		if again, err := Import(source, Options{Name: "p"}); err != nil || again.YAML != got.YAML {
			t.Fatalf("seed %d: the order of the source matters: %v\n%s", seed, err, cmp.Diff(got.YAML, again.YAML))
		}
	}
	if min(merged, unmerged) < 50 {
		t.Errorf("drew %d merged and %d unmerged tiers, want 50 of each", merged, unmerged)
	}
}
