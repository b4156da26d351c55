//go:build bench

package bench

import (
	"flag"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/assets"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

var (
	chosen    = flag.String("contenders", "floor,tofu,inline,objects", "Which to run, of floor, tofu, inline, objects and big.")
	tofuPath  = flag.String("tofu", "", "OpenTofu's program.")
	pluginDir = flag.String("tofu-plugins", "", "The folder that holds terraform-provider-openstack.")
	simulated = flag.Bool("simulated", false, "Use the simulator, which gives counts quickly, and no time that means anything.")
	profiled  = flag.Duration("profile", 0, "For how long to profile the CPU of the provider and the API server, from the first object on.")
)

// The rows of the table.
const (
	floorSerial   = "floor, in turn"
	floorParallel = "floor, at once"
	tofu          = "OpenTofu"
	inline        = "inline rules"
	objects       = "rule objects"
	big           = "one big group"
)

type contender struct {
	name string
	load load
	run  func(*trial)
}

var contenders = map[string][]contender{
	"floor":   {{floorSerial, usual, floorInTurn}, {floorParallel, usual, floorAtOnce}},
	"tofu":    {{tofu, usual, runTofu}},
	"inline":  {{inline, usual, runInline}},
	"objects": {{objects, usual, runObjects}},
	"big":     {{big, load{groups: 1, entries: 100, cidrs: 50}, runBig}},
}

var usual = load{groups: 10, entries: 50, cidrs: 1}

func TestSideBySide(t *testing.T) {
	var field []contender
	for name := range strings.SplitSeq(*chosen, ",") {
		if contenders[name] == nil {
			t.Fatalf("there is no contender %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(contenders)), ", "))
		}
		field = append(field, contenders[name]...)
	}

	program, admin := standalone.Build(t), logIn(t)
	// Neutron loads much of its code on first use.
	floorInTurn(newTrial(t, admin, load{groups: 1, entries: 5, cidrs: 1}))

	var all results
	for _, c := range field {
		t.Run(c.name, func(t *testing.T) {
			tr := newTrial(t, admin, c.load)
			tr.program, tr.result.name = program, c.name
			c.run(tr)
			tr.verify()
			t.Logf("Ready after %.1f s and %d requests", tr.result.ready.Seconds(), tr.result.write.requests)
			all = append(all, tr.result)
		})
	}
	all.print(os.Stdout)
	// Times and memory depend on the machine, so only a count fails the run.
	for _, g := range all.goals() {
		if g.count && !g.met() {
			t.Errorf("%s: want at most %v, got %v", g.what, g.limit, g.got)
		}
	}
}

// logIn starts the chosen cloud, and returns its admin.
func logIn(t *testing.T) *raw.Client {
	t.Helper()
	start := startNeutron
	if *simulated {
		start = startSimulator
	}
	admin, err := raw.Login(t.Context(), start(t), "admin")
	must(t, err)
	return admin
}

func startSimulator(t *testing.T) (cloudsYAML []byte) {
	t.Helper()
	cloud := sim.New()
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	t.Log("The cloud is the simulator")
	return cloud.CloudsYAML(server.URL)
}

func startNeutron(t *testing.T) (cloudsYAML []byte) {
	t.Helper()
	cache, err := filepath.Abs("../../../.cache")
	if err != nil {
		t.Fatal(err)
	}
	root, err := openstack.Fetch(t.Context(), assets.NewCache(cache, progress.New(os.Stderr)), openstack.Release(raw.Release()))
	must(t, err)
	dir, procs := t.TempDir(), proc.NewGroup(t.ArtifactDir())
	t.Cleanup(procs.Stop)
	cloud, err := openstack.Start(t.Context(), procs, openstack.Options{Dir: dir, Root: root})
	must(t, err)
	return cloud.CloudsYAML()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
