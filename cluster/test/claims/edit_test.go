//go:build bench

package claims

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

var (
	edits = flag.Int("claims.edits", 100, "How many edits to make.")
	trace = flag.Bool("claims.trace", false, "Print every write.")
)

// A hop is a point that each edit passes.
type hop struct {
	name    string
	reached func(w write, revision string) bool
}

var hops = []hop{
	{"claim stored", func(w write, revision string) bool { return has(w, v1alpha1.ClaimKind, revision) }},
	{"composite has it", func(w write, revision string) bool { return has(w, v1alpha1.LegacyKind, revision) }},
	{"group has it", func(w write, _ string) bool {
		return w.kind() == neutron.SecurityGroupKind && w.before.GetGeneration() != w.after.GetGeneration()
	}},
	{"rule in Neutron", func(w write, _ string) bool { return w.request.Method == http.MethodPost }},
	{"old rule gone", func(w write, _ string) bool { return w.request.Method == http.MethodDelete }},
	{"group reports it", func(w write, _ string) bool {
		observed, _, _ := unstructured.NestedInt64(objectOf(w), "status", "observedGeneration")
		return w.kind() == neutron.SecurityGroupKind && observed == w.after.GetGeneration() && w.condition(string(neutron.TypeSubResourcesReady)) == "True"
	}},
	{"composite reports it", func(w write, revision string) bool {
		return w.kind() == v1alpha1.LegacyKind && w.field("status", "appliedRevision") == revision
	}},
	{"claim live and Ready", write.live},
}

func has(w write, kind, revision string) bool {
	return w.kind() == kind && w.field("metadata", "annotations", v1alpha1.AnnotationRevision) == revision
}

func objectOf(w write) map[string]any {
	if w.after == nil {
		return nil
	}
	return w.after.Object
}

// TestSpacedEdits edits a dozen shops in turn, which leaves each the time to earn its tokens back.
func TestSpacedEdits(t *testing.T) {
	e := newEditor(t, 300*time.Millisecond)
	const shops = 12
	for i := range shops {
		e.edit("Creation", i)
	}
	for n := range *edits {
		e.edit("Spaced", n%shops)
	}
	e.finish()
}

// TestFirstEdits edits new shops as soon as they are live, each alone.
func TestFirstEdits(t *testing.T) {
	e := newEditor(t, 200*time.Millisecond)
	for i := range max(*edits/10, 1) {
		e.edit("Creation", i)
		e.edit("Right after creation", i)
		e.removeShops()
	}
	e.finish()
}

// TestHurriedEdits edits one shop again and again, which opens its breaker.
func TestHurriedEdits(t *testing.T) {
	e := newEditor(t, 200*time.Millisecond)
	e.edit("Creation", 0)
	for range *edits {
		e.edit("Hurried", 0)
	}
	e.finish()
}

// firstPort is above those that the shop's web tier lets in.
const firstPort = 2000

// An editor has shops with one more flow, whose port it moves: one rule is added and one deleted.
type editor struct {
	*team

	journal *journal
	// pause is the least time between one edit being live and the next.
	pause   time.Duration
	made    int
	shops   map[int]*unstructured.Unstructured
	samples map[string]*sample
}

func newEditor(t *testing.T, pause time.Duration) *editor {
	t.Helper()
	tm := newTeam(t)
	return &editor{team: tm, journal: tm.record(allKinds...), pause: pause, shops: map[int]*unstructured.Unstructured{}, samples: map[string]*sample{}}
}

// edit creates or edits a shop, and adds that to the sample with the title.
func (e *editor) edit(title string, shop int) {
	e.Helper()
	e.made++
	revision, port, created := strconv.Itoa(e.made), firstPort+e.made, e.shops[shop] == nil
	claim := e.shop(fmt.Sprint("shop", shop), revision)
	flows, _, err := unstructured.NestedSlice(claim.Object, "spec", "flows")
	e.Must(err)
	flow := map[string]any{"name": "edited", "from": []any{"office"}, "to": []any{"web"}, "services": []any{fmt.Sprint("tcp/", port)}}
	e.Must(unstructured.SetNestedSlice(claim.Object, append(flows, flow), "spec", "flows"))
	e.shops[shop] = claim

	seen, start := len(e.journal.since(0)), time.Now()
	e.Apply(claim)
	live := e.journal.await(e.team, "revision "+revision, seen, func(w write) bool { return w.live(revision) })
	e.wantPort(claim.GetName()+"-web", port)
	// Without the random part, edits would fall into step with the function's TTL.
	time.Sleep(time.Until(live.at.Add(e.pause + rand.N(600*time.Millisecond))))

	writes := e.journal.since(seen)
	printTrace(writes)
	title += ", breaker " + breaker(writes)
	if e.samples[title] == nil {
		e.samples[title] = &sample{hops: hops, took: map[string][]float64{}}
		if created {
			e.samples[title].hops = hops[len(hops)-1:]
		}
	}
	e.samples[title].add(e.team, start, revision, writes)
}

// wantPort checks that a group in Neutron lets in the edited flow's port, and no earlier one.
func (e *editor) wantPort(group string, port int) {
	e.Helper()
	groups, err := e.Project.ListGroups(e.Context(), url.Values{"name": {group}})
	if err != nil || len(groups) != 1 {
		e.Fatalf("want one group %s in Neutron, got %d and the error %v", group, len(groups), err)
	}
	rules := slices.DeleteFunc(groups[0].Rules, func(r raw.Rule) bool { return r.Direction != "ingress" || r.PortMin == nil || *r.PortMin < firstPort })
	if len(rules) != 1 || *rules[0].PortMin != port {
		e.Fatalf("the claim says that port %d is live, but Neutron has %v", port, rules)
	}
}

func (e *editor) finish() {
	e.Helper()
	for _, title := range slices.Sorted(maps.Keys(e.samples)) {
		e.samples[title].print(title)
	}
	e.removeShops()
}

// removeShops keeps them from being a load on what follows.
func (e *editor) removeShops() {
	e.Helper()
	e.removeAll(e.journal, slices.Collect(maps.Values(e.shops))...)
	clear(e.shops)
}

// A sample is the writes of some edits, and how long each edit took to each hop.
type sample struct {
	edits  int
	hops   []hop
	took   map[string][]float64
	writes []write
}

func (s *sample) add(t *team, start time.Time, revision string, writes []write) {
	t.Helper()
	s.edits++
	s.writes = append(s.writes, writes...)
	for _, h := range s.hops {
		i := slices.IndexFunc(writes, func(w write) bool { return h.reached(w, revision) })
		if i < 0 {
			t.Fatalf("revision %s is live, but was not seen at %q", revision, h.name)
		}
		s.took[h.name] = append(s.took[h.name], writes[i].at.Sub(start).Seconds())
	}
}

func (s *sample) print(title string) {
	fmt.Printf("\n%s: %d times. Writes and requests of each: %s\n", title, s.edits, cost(s.writes, s.edits))
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer out.Flush()
	fmt.Fprintln(out, "SECONDS UNTIL\tMEDIAN\tP90\tP99\tSLOWEST")
	for _, h := range s.hops {
		took := s.took[h.name]
		fmt.Fprintf(out, "%s\t%.2f\t%.2f\t%.2f\t%.2f\n", h.name, quantile(took, .5), quantile(took, .9), quantile(took, .99), quantile(took, 1))
	}
}

// quantile goes by the nearest rank.
func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(q*float64(len(values))))-1]
}

// cost counts writes by kind, and the breaker's tokens, each divided by n.
func cost(writes []write, n int) string {
	counts := map[string]float64{}
	for _, w := range writes {
		counts[w.kind()]++
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %.1f", kind, counts[kind]/float64(n)))
	}
	return fmt.Sprintf("%s, tokens %.1f", strings.Join(parts, ", "), float64(tokens(writes))/float64(n))
}

func tokens(writes []write) (n int) {
	for _, w := range writes {
		n += w.tokens()
	}
	return n
}
