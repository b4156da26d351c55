package lab

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/lockfile"
	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
)

func newLab(t *testing.T) Lab {
	t.Helper()
	return Lab{Checkout: Checkout{Root: t.TempDir(), Out: progress.New(io.Discard)}, Name: "test"}
}

func TestChooseCloud(t *testing.T) {
	cases := map[string]struct {
		reason       string
		wanted       Cloud
		realPossible bool
		// want is empty for an error.
		want Cloud
	}{
		"AutoReal":       {"The real cloud is the judge.", CloudAuto, true, CloudNeutron},
		"AutoSim":        {"The demo runs anywhere.", CloudAuto, false, CloudSim},
		"Sim":            {"The simulator is for speed.", CloudSim, true, CloudSim},
		"Real":           {"It is there.", CloudNeutron, true, CloudNeutron},
		"OVN":            {"It is never chosen unasked, nor replaced.", CloudOVN, true, CloudOVN},
		"RealImpossible": {"End-to-end tests must not pass on the simulator.", CloudNeutron, false, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := chooseCloud(tc.wanted, map[bool]error{false: errors.New("no apt-get")}[tc.realPossible])
			if got != tc.want || (err != nil) != (tc.want == "") {
				t.Errorf("%s\ngot %q and the error %v, want %q", tc.reason, got, err, tc.want)
			}
		})
	}
}

func TestNameCannotLeaveTheLabFolder(t *testing.T) {
	// Starting a lab wipes the folder of its name.
	for _, name := range []string{"", ".", "..", "../cmd", "/tmp", "a/b", "a.lock"} {
		if _, err := (Checkout{}).Lab(name); err == nil {
			t.Errorf("the name %q was accepted", name)
		}
	}
}

func TestFindCheckout(t *testing.T) {
	want, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	if c, err := FindCheckout(nil, t.TempDir(), "."); err != nil || c.Root != want {
		t.Errorf("got %q and the error %v, want %q", c.Root, err, want)
	}
	if c, err := FindCheckout(nil, t.TempDir()); err == nil {
		t.Errorf("found %s from an empty folder", c.Root)
	}
}

func TestEnvironment(t *testing.T) {
	l := newLab(t)
	env := l.environment(State{}, []string{
		"PATH=/go/bin", "HOME=/home/me", "GOFLAGS=-trimpath", "KUBECONFIG=/production", "OS_CLOUD=production", "OS_PASSWORD=secret",
	})
	for name, want := range map[string][]string{
		"PATH":                  {l.path(binDir) + ":/go/bin"},
		"HOME":                  {"/home/me"},
		"GOFLAGS":               {"-trimpath"},
		"KUBECONFIG":            {l.path(kubeconfigFile)},
		"OS_CLIENT_CONFIG_FILE": {l.path(cloudsFile)},
		"OS_CLOUD":              {"demo"},
		"OS_PASSWORD":           nil,
	} {
		var got []string
		for _, pair := range env {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				got = append(got, value)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}

func TestEnter(t *testing.T) {
	cases := map[string]struct {
		state State
		want  string
	}{
		"Host":          {State{Network: networkHost}, "ls"},
		"Private":       {State{Network: networkPrivate}, "nsenter --target 0 --net -- ls"},
		"Rootless":      {State{Network: networkRootless}, "nsenter --target 0 --net --user --preserve-credentials -- ls"},
		"AlreadyInside": {State{Network: networkRootless, PID: os.Getpid()}, "ls"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := strings.Join(tc.state.enter([]string{"ls"}), " "); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestOnlyTheLockSaysThatALabIsUp(t *testing.T) {
	l := newLab(t)
	if err := os.MkdirAll(l.path(logsDir), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := writeJSON(l.path(stateFile), State{PID: 42}); err != nil {
		t.Fatal(err)
	}
	if _, err := l.State(); err == nil {
		t.Error("the state that a killed supervisor left was trusted")
	}

	lock, err := lockfile.Try(l.lockPath())
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if err := l.Up(t.Context(), Options{Cloud: CloudSim}); err == nil || !strings.Contains(err.Error(), "already up") {
		t.Errorf("a second Up: got %v", err)
	}
	if s, err := l.State(); err != nil || s.PID != 42 {
		t.Errorf("after a second Up: got %+v and the error %v, want the first lab's state", s, err)
	}

	const want = "lab \"default\" is not up: start it with `make lab-up`. To choose one that is up, set LAB_NAME to test"
	if _, err := (Lab{Checkout: l.Checkout, Name: DefaultName}).State(); err == nil || err.Error() != want {
		t.Errorf("another lab: got %v, want %s", err, want)
	}
}

func TestDownClearsWhatAKilledLabLeft(t *testing.T) {
	l := newLab(t)
	for _, dir := range []string{logsDir, podsDir} {
		if err := os.MkdirAll(l.path(dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := l.Down(t.Context()); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(l.path("*")); !slices.Equal(left, []string{l.path(logsDir)}) {
		t.Errorf("got %q, want only the logs", left)
	}
}
