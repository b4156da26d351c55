//go:build e2e && linux

package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	pkgv1beta1 "github.com/crossplane/crossplane/apis/v2/pkg/v1beta1"
	"github.com/google/go-cmp/cmp"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

// podIP reaches a program that listens on all addresses, and not one on 127.0.0.1.
const podIP = "127.0.0.2"

// The lab's pods share a network, so it tells each where to listen. A kubelet does not.
// So this starts each again with no address given, in a network of its own.
func TestProgramsFitTheirDeployments(t *testing.T) {
	tn := newUser(t)
	wantPorts := map[string][]string{"provider": {"metrics", "webhook"}, "function": {"grpc", "metrics"}}
	for _, d := range tn.deployments() {
		role, container := roleOf(d), d.Spec.Template.Spec.Containers[0]
		pid, network := tn.pods(role)[0].PID, tn.newPodNetwork()
		tn.wantStaticAndStamped(fmt.Sprintf("/proc/%d/exe", pid), container.Image)

		command := tn.commandOf(pid)
		service := d.Spec.Template.Labels["pkg.crossplane.io/"+role] + "." + controlplane.Namespace + ".svc"
		checks := map[string]proc.Check{}
		for _, port := range container.Ports {
			if port.Name == "metrics" {
				checks[port.Name] = network.get(port.ContainerPort, "/metrics")
			} else {
				checks[port.Name] = network.handshake(port.ContainerPort, service, tn.authorityOf(command))
			}
		}
		if diff := cmp.Diff(wantPorts[role], slices.Sorted(maps.Keys(checks))); diff != "" {
			t.Errorf("the %s's ports: -want, +got:\n%s", role, diff)
		}
		// Crossplane declares no probes.
		for name, probe := range tn.exampleProbes(role) {
			checks[name] = network.get(probe.HTTPGet.Port.IntVal, probe.HTTPGet.Path)
		}

		procs := proc.NewGroup(t.TempDir())
		t.Cleanup(procs.Stop)
		var process *proc.Process
		tn.Must(network.do(func() (err error) {
			process, err = procs.Start(command)
			return err
		}))
		for name, check := range checks {
			tn.Eventually("the "+role+"'s "+name, func() error {
				if process.Exited() {
					t.Fatalf("the %s ended%s", role, process.Tail())
				}
				return check(t.Context())
			})
		}
		procs.Stop()
	}
}

func (t *user) wantStaticAndStamped(program, image string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), program, "--version").Output()
	t.Must(err)
	if version := strings.TrimSpace(string(out)); !strings.HasSuffix(image, ":"+version) {
		t.Errorf("%s says that it is %s", image, version)
	}
	file, err := elf.Open(program)
	t.Must(err)
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Errorf("the program of %s is not static", image)
	}
}

// commandOf returns a pod's command without the lab's addresses. It also drops the
// pod's name, with which a second provider would take the lease for its own.
func (t *user) commandOf(pid int) proc.Command {
	t.Helper()
	read := func(file string) []string {
		content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
		t.Must(err)
		return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
	}
	root, err := os.Readlink(fmt.Sprintf("/proc/%d/root", pid))
	t.Must(err)
	argv, env := read("cmdline"), slices.DeleteFunc(read("environ"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasSuffix(name, "_ADDRESS") || name == "POD_NAME"
	})
	return proc.Command{Name: "pod", Path: argv[0], Args: argv[1:], Env: env, CleanEnv: true, Chroot: root, Dir: "/"}
}

// authorityOf returns the CA that Crossplane mounted for a pod.
func (t *user) authorityOf(c proc.Command) *x509.CertPool {
	t.Helper()
	pool := x509.NewCertPool()
	for _, pair := range c.Env {
		if dir, ok := strings.CutPrefix(pair, "TLS_SERVER_CERTS_DIR="); ok {
			content, err := os.ReadFile(filepath.Join(c.Chroot, dir, "ca.crt"))
			t.Must(err)
			pool.AppendCertsFromPEM(content)
		}
	}
	return pool
}

func (t *user) exampleProbes(role string) map[string]*corev1.Probe {
	t.Helper()
	for _, o := range t.Example("platform/runtime.yaml") {
		if o.GetKind() == pkgv1beta1.DeploymentRuntimeConfigKind && strings.HasPrefix(o.GetName(), role) {
			c := typed[pkgv1beta1.DeploymentRuntimeConfig](t, o).Spec.DeploymentTemplate.Spec.Template.Spec.Containers[0]
			return map[string]*corev1.Probe{"liveness": c.LivenessProbe, "readiness": c.ReadinessProbe}
		}
	}
	t.Fatalf("the example has no runtime config for the %s", role)
	return nil
}

// A podNetwork is a thread in a network namespace. The sockets and processes that it
// makes are in there too. Of the lab, only the API server can be reached.
type podNetwork chan func()

func (t *user) newPodNetwork() podNetwork {
	t.Helper()
	n := make(podNetwork)
	go func() {
		runtime.LockOSThread() // For good, so that the thread ends with this goroutine.
		for {
			select {
			case work := <-n:
				work()
			case <-t.Context().Done():
				return
			}
		}
	}()
	if err := n.do(func() error { return unix.Unshare(unix.CLONE_NEWNET) }); err != nil {
		t.Fatalf("this test needs root, or a lab with a network namespace: %v", err)
	}
	cfg, err := config.GetConfig()
	t.Must(err)
	api := strings.TrimPrefix(cfg.Host, "https://")
	var listener net.Listener
	t.Must(n.do(func() (err error) {
		if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "lo"}}); err != nil {
			return err
		}
		listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", api)
		return err
	}))
	t.Cleanup(func() { _ = listener.Close() })
	go forward(t.Context(), listener, api)
	return n
}

func forward(ctx context.Context, from net.Listener, to string) {
	for {
		caller, err := from.Accept()
		if err != nil {
			return
		}
		go func() {
			defer caller.Close()
			if server, err := new(net.Dialer).DialContext(ctx, "tcp", to); err == nil {
				defer server.Close()
				go func() { _, _ = io.Copy(caller, server) }()
				_, _ = io.Copy(server, caller)
			}
		}()
	}
}

func (n podNetwork) do(work func() error) error {
	result := make(chan error)
	n <- func() { result <- work() }
	return <-result
}

func (n podNetwork) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = n.do(func() error {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

func podAddress(port int32) string { return net.JoinHostPort(podIP, fmt.Sprint(port)) }

func (n podNetwork) get(port int32, path string) proc.Check {
	return proc.HTTPWith(&http.Client{Transport: &http.Transport{DialContext: n.dial}}, "http://"+podAddress(port)+path)
}

// handshake checks that a port has the certificate of a Service.
func (n podNetwork) handshake(port int32, service string, authority *x509.CertPool) proc.Check {
	return func(ctx context.Context) error {
		conn, err := n.dial(ctx, "tcp", podAddress(port))
		if err != nil {
			return err
		}
		client := tls.Client(conn, &tls.Config{ServerName: service, RootCAs: authority, NextProtos: []string{"h2"}})
		return errors.Join(client.HandshakeContext(ctx), conn.Close())
	}
}
