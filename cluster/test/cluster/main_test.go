//go:build cluster

package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab"
	"github.com/provider-neutron/provider-neutron/cluster/lab/assets"
	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
)

var crossplaneVersion = flag.String("crossplane", "", "A version of Crossplane, such as v2.2.0, in place of the lab's.")

// given is what the test needs from the network, which its namespace lacks.
var given struct {
	Root, Work      string
	Kubernetes, CLI string
	// Tools has conda-forge's programs in conda, and Debian's below itself.
	Tools     string
	Core      assets.Core
	OpenStack openstack.Root
}

const givenVariable = "CLUSTER_TEST_GIVEN"

// TestMain fetches all that is needed, and then runs itself again inside enter.sh.
func TestMain(m *testing.M) {
	flag.Parse()
	if json.Unmarshal([]byte(os.Getenv(givenVariable)), &given) == nil {
		os.Exit(m.Run())
	}
	if err := enter(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func enter(ctx context.Context) error {
	checkout, err := lab.FindCheckout(progress.New(os.Stderr), ".")
	if err != nil {
		return err
	}
	given.Root, given.Work = checkout.Root, filepath.Join(checkout.Root, ".lab", "cluster")
	if err := errors.Join(fetch(ctx, checkout), os.RemoveAll(given.Work), os.MkdirAll(given.Work, 0o700)); err != nil {
		return err
	}
	text, err := json.Marshal(given)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "bash", append([]string{"enter.sh"}, os.Args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), givenVariable+"="+string(text)), os.Stdout, os.Stderr
	return cmd.Run()
}

func fetch(ctx context.Context, checkout lab.Checkout) error {
	var errs [5]error
	cache := checkout.Cache()
	given.Kubernetes, errs[0] = cache.Kubernetes(ctx, assets.KubernetesVersion)
	given.CLI, errs[1] = cache.CLI(ctx, checkout.ToolsDir())
	given.OpenStack, errs[2] = openstack.Fetch(ctx, cache, openstack.Current)
	if *crossplaneVersion == "" {
		given.Core, errs[3] = cache.Core(ctx, checkout.ToolsDir())
	} else {
		given.Core, errs[3] = cache.CoreAt(ctx, *crossplaneVersion)
	}
	given.Tools, errs[4] = cache.Entry(ctx, "node-"+assets.KubernetesVersion, "Fetching a kubelet, containerd, Helm and Argo CD", func(dir string) error {
		debs, err := openstack.Download(ctx, filepath.Join(dir, "apt"), "bookworm", []string{"containerd", "nftables", "busybox-static"})
		if err != nil {
			return err
		}
		return errors.Join(openstack.Unpack(ctx, dir, debs), os.RemoveAll(filepath.Join(dir, "apt")), cache.Conda(ctx, filepath.Join(dir, "conda"),
			"kubernetes-node="+assets.KubernetesVersion, "cni-plugins", "kubernetes-helm", "argocd-cli=3.4.3", "redis-server"))
	})
	return errors.Join(errs[:]...)
}

// A site is one node, and what surrounds it.
type site struct {
	*testing.T

	procs *proc.Group
	kube  client.Client
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func work(name ...string) string { return filepath.Join(given.Work, filepath.Join(name...)) }

func (s *site) write(name, content string) string {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(work(name)), 0o700))
	s.must(os.WriteFile(work(name), []byte(content), 0o700))
	return work(name)
}

func (s *site) start(program string, args ...string) {
	s.Helper()
	_, err := s.procs.Start(proc.Command{Name: program, Path: program, Args: args, Dir: given.Work, Grace: time.Second})
	s.must(err)
}

func shell(ctx context.Context, script string) (string, error) {
	cmd := exec.CommandContext(ctx, "bash", "-ec", script)
	cmd.Dir = given.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return string(out), err
}

// run runs commands in the checkout, and returns what they print.
func (s *site) run(commands ...string) string {
	s.Helper()
	began, script := time.Now(), strings.Join(commands, "\n")
	out, err := shell(s.Context(), script)
	s.must(err)
	s.Logf("%.0fs: %.200s", time.Since(began).Seconds(), script)
	return out
}

func (s *site) await(check proc.Check) {
	s.Helper()
	s.must(controlplane.Eventually(s.Context(), 3*time.Minute, check))
}

// awaitOutput waits until a command succeeds, and prints some text.
func (s *site) awaitOutput(command, want string) {
	s.Helper()
	s.await(func(ctx context.Context) error {
		out, err := shell(ctx, command)
		if err == nil && !strings.Contains(out, want) {
			return fmt.Errorf("%s: want %q, got %q", command, want, out)
		}
		return err
	})
}

func (s *site) apply(manifest string) {
	s.Helper()
	s.run("kubectl apply -f - <<'END'\n" + manifest + "\nEND")
}

// serve serves on a port of the node until the test ends.
func (s *site) serve(port string, h http.Handler, config *tls.Config) {
	s.Helper()
	l, err := new(net.ListenConfig).Listen(s.Context(), "tcp", net.JoinHostPort(nodeAddress, port))
	s.must(err)
	if config != nil {
		l = tls.NewListener(l, config)
	}
	server := &http.Server{Handler: h, ReadHeaderTimeout: time.Minute}
	s.Cleanup(func() { server.Close() })
	go server.Serve(l) //nolint:errcheck // It ends only by Close.
}
