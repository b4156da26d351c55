package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
	"github.com/provider-neutron/provider-neutron/cluster/lab/node"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
)

const (
	// The descriptors that a supervisor inherits, besides its leash on standard input.
	reportFD = 3 // Progress; closed when the lab is ready.
	lockFD   = 4

	supervisorLog = "lab.log"
	failureFile   = "failure.txt"

	// privateRegistryPort is free in a namespace, and keeps package names the same.
	privateRegistryPort = 5000
	startLimit          = 20 * time.Minute
)

var errLeashClosed = errors.New("the command that started the lab has ended")

// A supervisor owns everything that runs in a lab.
type supervisor struct {
	lab    Lab
	config config
	out    *progress.Printer
	procs  *proc.Group

	// life ends when the lab must stop, and end says why.
	life context.Context
	end  context.CancelCauseFunc
	// node is waited for at the end, so that it restarts nothing.
	node sync.WaitGroup

	kube     client.Client
	registry string
}

func (l Lab) supervise(ctx context.Context) error {
	// Children must not inherit these, or the lab would never look ready, or down.
	syscall.CloseOnExec(reportFD)
	syscall.CloseOnExec(lockFD)
	report, lock := os.NewFile(reportFD, "report"), os.NewFile(lockFD, "lock")
	defer lock.Close()
	if err := writePID(lock, os.Getpid()); err != nil {
		return fmt.Errorf("a supervisor must be started by `lab up`: %w", err)
	}
	syscall.Umask(0o022) // A pod's user must be able to read its files.

	s := &supervisor{lab: l, out: progress.New(io.MultiWriter(os.Stdout, report)), procs: proc.NewGroup(l.path(logsDir))}
	s.life, s.end = context.WithCancelCause(ctx)
	defer s.stop()
	go func() {
		if n, _ := os.Stdin.Read(make([]byte, 1)); n == 0 {
			s.end(errLeashClosed)
		}
	}()

	if err := s.start(s.life); err != nil {
		return errors.Join(err, os.WriteFile(l.path(logsDir, failureFile), []byte(err.Error()), 0o600))
	}
	if err := report.Close(); err != nil {
		return err
	}
	<-s.life.Done()
	slog.Info("Stopping", "cause", context.Cause(s.life))
	return nil
}

func (s *supervisor) start(ctx context.Context) error {
	if err := readJSON(s.lab.path(configFile), &s.config); err != nil {
		return err
	}
	if s.config.Network != networkHost {
		if err := raiseLoopback(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, fmt.Errorf("the lab did not start within %s", startLimit))
	defer cancel()

	var clouds []byte
	g, starting := errgroup.WithContext(ctx)
	g.Go(func() (err error) {
		clouds, err = s.startCloud(starting)
		return err
	})
	g.Go(func() error { return s.startControlPlane(starting) })
	if err := g.Wait(); err != nil {
		return err
	}

	if err := os.WriteFile(s.lab.path(cloudsFile), clouds, 0o600); err != nil {
		return err
	}
	if err := errors.Join(createCredentials(ctx, s.kube, clouds), configureRuntime(ctx, s.kube, s.config.PollInterval)); err != nil {
		return err
	}
	return writeJSON(s.lab.path(stateFile), State{
		PID: os.Getpid(), Cloud: s.config.Cloud, Release: s.config.Root.Release, Network: s.config.Network, Registry: s.registry, Kubernetes: s.config.Kubernetes,
	})
}

func (s *supervisor) startControlPlane(ctx context.Context) error {
	var k *controlplane.Kubernetes
	err := s.out.Step("Starting Kubernetes", func() (err error) {
		k, err = controlplane.StartKubernetes(ctx, s.procs, s.config.Kubernetes, s.lab.path("kubernetes"), "")
		return err
	})
	if err != nil {
		return err
	}
	s.dependOn(k.Processes)
	if err := controlplane.WriteKubeconfig(s.lab.path(kubeconfigFile), k.Admin, k.Admin.BearerToken); err != nil {
		return err
	}
	if s.kube, err = controlplane.NewClient(k.Admin); err != nil {
		return err
	}
	proxy, err := s.startNode(ctx, k)
	if err != nil {
		return err
	}

	return s.out.Step("Starting Crossplane", func() error {
		x, err := controlplane.StartCrossplane(ctx, s.procs, k.Admin,
			controlplane.CrossplaneOptions{Core: s.config.Core, Dir: s.lab.path("crossplane"), ServiceProxy: proxy})
		if err != nil {
			return err
		}
		s.dependOn(x.Processes)
		if s.config.Network == networkHost {
			s.out.Say("Crossplane listens on all interfaces, on ports %d (webhooks), %d (metrics) and %d (health). All else is on loopback.",
				x.WebhookPort, x.MetricsPort, x.HealthPort)
		}
		return nil
	})
}

// startNode starts the registry and the node, and returns its Service proxy's address.
func (s *supervisor) startNode(ctx context.Context, k *controlplane.Kubernetes) (proxy string, err error) {
	private, port := s.config.Network != networkHost, 0
	if private {
		port = privateRegistryPort
	}
	if err := os.Mkdir(s.lab.path("registry"), 0o700); err != nil {
		return "", err
	}
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithBlobHandler(registry.NewDiskBlobHandler(s.lab.path("registry"))))
	if s.registry, err = s.serveHTTP(ctx, proc.Loopback(port), images); err != nil {
		return "", err
	}
	n := node.New(s.kube, s.procs, node.Options{
		Cluster: k.Admin, Dir: s.lab.path(podsDir), Registry: s.registry,
		Chroot: private, SetUser: s.config.Network == networkPrivate,
	})
	s.node.Go(func() { n.Run(s.life) })
	return s.serveHTTP(ctx, proc.Loopback(0), n)
}

// serveHTTP serves until this process ends, and returns the address it got.
func (s *supervisor) serveHTTP(ctx context.Context, address string, h http.Handler) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	go func() { s.end((&http.Server{Handler: h, ReadHeaderTimeout: time.Minute}).Serve(listener)) }()
	return listener.Addr().String(), nil
}

// dependOn stops the lab when one of the processes ends: half a lab only misleads.
func (s *supervisor) dependOn(processes []*proc.Process) {
	for _, p := range processes {
		go func() {
			<-p.Done()
			s.end(fmt.Errorf("%s ended%s", p.Name(), p.Tail()))
		}()
	}
}

func (s *supervisor) stop() {
	s.end(nil)
	_ = os.Remove(s.lab.path(stateFile)) // It is absent if the lab never got ready.
	s.node.Wait()
	s.procs.Stop()
	if err := s.lab.clear(); err != nil {
		slog.Warn("Cannot remove the lab's state", "error", err)
	}
}
