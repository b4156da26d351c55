// Package lab runs Crossplane and an OpenStack cloud on one machine, without
// containers, for the demo, the end-to-end tests and everyday development.
//
// A lab is one supervisor process and its children, in a network namespace of
// their own where the kernel allows. Commands find it through its folder. Work
// that needs the lab's network is done by running this program again inside.
package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/provider-neutron/provider-neutron/cluster/lab/assets"
	"github.com/provider-neutron/provider-neutron/cluster/lab/lockfile"
	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
)

// Files and folders of a lab. Only the logs outlive it.
const (
	configFile     = "config.json" // What the supervisor is asked to run.
	stateFile      = "state.json"  // What it runs; written once that is ready.
	installsFile   = "installs"
	kubeconfigFile = "kubeconfig"
	cloudsFile     = "clouds.yaml"
	binDir         = "bin"
	logsDir        = "logs"
	packagesDir    = "packages"
	podsDir        = "pods"
)

// DefaultName is that of a lab that is given none.
const DefaultName = "default"

var namePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)

// A Checkout is a working copy of the project.
type Checkout struct {
	Root string
	Out  *progress.Printer
}

// FindCheckout returns the first checkout at or above any of the folders.
func FindCheckout(out *progress.Printer, folders ...string) (Checkout, error) {
	for _, folder := range folders {
		dir, err := filepath.Abs(folder)
		if err != nil {
			return Checkout{}, err
		}
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			c := Checkout{Root: dir, Out: out}
			if _, err := os.Stat(filepath.Join(c.ToolsDir(), "go.mod")); err == nil {
				return c, nil
			}
		}
	}
	return Checkout{}, errors.New("cannot find the provider-neutron checkout: run this inside it, or pass --root")
}

// Cache returns the downloads and tools, which all labs of the checkout share.
func (c Checkout) Cache() *assets.Cache { return assets.NewCache(c.cacheDir(), c.Out) }

func (c Checkout) cacheDir() string { return filepath.Join(c.Root, ".cache") }

// ToolsDir has the module that pins Crossplane and its CLI.
func (c Checkout) ToolsDir() string { return filepath.Join(c.Root, "cluster", "tools") }

// A Lab is a named lab of a Checkout, which may be up or down.
type Lab struct {
	Checkout
	Name string
}

// Lab returns the lab of that name.
func (c Checkout) Lab(name string) (Lab, error) {
	if !namePattern.MatchString(name) {
		return Lab{}, fmt.Errorf("lab name %q must be up to 40 lower-case letters, digits and hyphens", name)
	}
	return Lab{Checkout: c, Name: name}, nil
}

// Current returns the lab that this process was started in, by `lab exec` or `lab run`.
func Current() (Lab, error) {
	root := os.Getenv("LAB_ROOT")
	if root == "" {
		return Lab{}, errors.New("LAB_ROOT is not set: run this with `bin/lab exec`")
	}
	return Checkout{Root: root, Out: progress.New(io.Discard)}.Lab(os.Getenv("LAB_NAME"))
}

func (l Lab) path(elem ...string) string {
	return filepath.Join(append([]string{l.Root, ".lab", l.Name}, elem...)...)
}

// lockPath is held by the supervisor for as long as it lives, and holds its id.
// It lies beside the lab's folder, which is wiped under its protection.
func (l Lab) lockPath() string { return l.path() + ".lock" }

// State describes a lab that is up.
type State struct {
	// PID is the supervisor's.
	PID     int               `json:"pid"`
	Cloud   Cloud             `json:"cloud"`
	Release openstack.Release `json:"release"`
	Network network           `json:"network"`
	// Registry is the address of the lab's registry.
	Registry string `json:"registry"`
	// Kubernetes is the folder of its programs.
	Kubernetes string `json:"kubernetes"`
}

// State returns the lab's state, or says why it has none.
func (l Lab) State() (State, error) {
	if !lockfile.Held(l.lockPath()) {
		return State{}, fmt.Errorf("lab %q is not up: start it with `%s`%s", l.Name, l.makeCommand("lab-up"), l.othersUp())
	}
	var s State
	err := readJSON(l.path(stateFile), &s)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, fmt.Errorf("lab %q is starting or stopping: try again shortly", l.Name)
	}
	return s, err
}

// makeCommand returns the command that makes a target for this lab.
func (l Lab) makeCommand(target string) string {
	if l.Name == DefaultName {
		return "make " + target
	}
	return "make " + target + " LAB_NAME=" + l.Name
}

// othersUp adds to a message about a lab that is down, whose user may mean another.
func (l Lab) othersUp() string {
	var names []string
	entries, _ := os.ReadDir(filepath.Dir(l.path()))
	for _, e := range entries {
		other := Lab{Checkout: l.Checkout, Name: e.Name()}
		// Asking for a lock could get in the way of a lab that is about to start.
		if _, err := os.Stat(other.path(stateFile)); err == nil && other.Name != l.Name && lockfile.Held(other.lockPath()) {
			names = append(names, other.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return ". To choose one that is up, set LAB_NAME to " + strings.Join(names, " or ")
}

func readJSON[T config | State](path string, into *T) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

// writeJSON replaces the file at once, since other processes may be reading.
func writeJSON[T config | State](path string, value T) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
