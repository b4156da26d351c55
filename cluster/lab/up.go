package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/assets"
	"github.com/provider-neutron/provider-neutron/cluster/lab/lockfile"
	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

// Options say what kind of lab to start.
type Options struct {
	Cloud   Cloud
	Release openstack.Release
	// HostNetwork forgoes a network namespace.
	HostNetwork bool
	// KubernetesAssets is a folder of Kubernetes programs to prefer, if not empty.
	KubernetesAssets string
	// PollInterval is the provider's, or zero for its default.
	PollInterval time.Duration
	// NoPackages leaves Crossplane empty.
	NoPackages bool
}

// config is what the supervisor needs, all of it already on the machine.
type config struct {
	Cloud        Cloud         `json:"cloud"`
	Network      network       `json:"network"`
	Kubernetes   string        `json:"kubernetes"`
	Core         assets.Core   `json:"core"`
	CLI          string        `json:"cli"`
	PollInterval time.Duration `json:"pollInterval"`
	// Root has no folder for the simulator.
	Root openstack.Root `json:"root"`
}

// Prepare fetches and builds what a lab needs, and starts none.
func (l Lab) Prepare(ctx context.Context, o Options) error {
	_, err := l.prepare(ctx, o)
	return err
}

// Up starts a lab that stays up after this process ends.
func (l Lab) Up(ctx context.Context, o Options) error {
	s, err := l.start(ctx, o)
	if err != nil {
		return err
	}
	if err := s.detach(); err != nil {
		return fmt.Errorf("lab %q has stopped: %w%s", l.Name, err, proc.Tail(l.path(logsDir, supervisorLog)))
	}
	program := "bin/lab"
	if l.Name != DefaultName {
		program += " --name " + l.Name
	}
	l.Out.Say("Lab %q is up. Try `%s exec kubectl get pkg`, and stop it with `%s`.", l.Name, program, l.makeCommand("lab-down"))
	return nil
}

// Run starts a lab, runs a command in it, and stops it.
func (l Lab) Run(ctx context.Context, o Options, argv []string) error {
	return l.during(ctx, o, func() error { return l.runInside(ctx, argv) })
}

// Demo starts a lab, shows a policy's life in it, and stops it.
func (l Lab) Demo(ctx context.Context, o Options) error {
	return l.during(ctx, o, func() error { return l.doInside(ctx, StepDemo) })
}

func (l Lab) during(ctx context.Context, o Options, do func() error) error {
	s, err := l.start(ctx, o)
	if err != nil {
		return err
	}
	defer s.stop()
	return do()
}

// start returns a lab that is ready for use, or leaves nothing running.
func (l Lab) start(ctx context.Context, o Options) (*session, error) {
	lock, err := lockfile.Try(l.lockPath())
	if errors.Is(err, lockfile.ErrHeld) {
		return nil, fmt.Errorf("lab %q is already up: stop it with `%s`, or choose another LAB_NAME", l.Name, l.makeCommand("lab-down"))
	}
	if err != nil {
		return nil, err
	}
	defer lock.Close() // The supervisor has its own descriptor by then.
	if err := errors.Join(writePID(lock, os.Getpid()), os.RemoveAll(l.path())); err != nil {
		return nil, err
	}

	c, err := l.prepare(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := l.layOut(c); err != nil {
		return nil, fmt.Errorf("cannot make the lab's folder: %w", err)
	}
	s, err := l.launch(ctx, c.Network, lock)
	if err != nil {
		return nil, err
	}
	if !o.NoPackages {
		if err := l.Install(ctx, ""); err != nil {
			s.stop()
			return nil, err
		}
	}
	return s, nil
}

// prepare does all that needs the internet, which a lab cannot reach.
func (l Lab) prepare(ctx context.Context, o Options) (c config, err error) {
	c.PollInterval = o.PollInterval
	if o.Cloud == CloudOVN {
		// Before anything is fetched for it.
		if err := l.ovnMachine(ctx).check(o.HostNetwork); err != nil {
			return c, err
		}
	}
	if c.Cloud, c.Root, err = l.prepareCloud(ctx, o); err != nil {
		return c, err
	}
	c.Network = l.chooseNetwork(ctx, o.HostNetwork)
	if c.Cloud == CloudOVN && c.Network != networkPrivate {
		return c, errors.New("the cloud ovn needs a network namespace, and the lab could not make one")
	}
	cache := l.Cache()
	if c.Kubernetes, err = cache.KubernetesOr(ctx, o.KubernetesAssets); err != nil {
		return c, err
	}
	if c.Core, err = cache.Core(ctx, l.ToolsDir()); err != nil {
		return c, err
	}
	if c.CLI, err = cache.CLI(ctx, l.ToolsDir()); err != nil || o.NoPackages {
		return c, err
	}
	return c, l.Out.Step("Compiling the provider and the function", func() error {
		return l.builder(c.CLI, hostPlatform()).Compile(ctx, installVersion(1))
	})
}

func (l Lab) layOut(c config) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(l.path(logsDir), 0o700),
		os.MkdirAll(l.path(binDir), 0o700),
		os.Symlink(filepath.Join(c.Kubernetes, "kubectl"), l.path(binDir, "kubectl")),
		os.Symlink(c.CLI, l.path(binDir, "crossplane")),
		os.Symlink(self, l.path(binDir, "lab")),
		l.linkTools(c),
		writeJSON(l.path(configFile), c),
	)
}

// linkTools offers a real cloud's programs to commands.
func (l Lab) linkTools(c config) error {
	tools := map[Cloud][]string{CloudNeutron: {"openstack"}, CloudOVN: append([]string{"openstack"}, openstack.OVNTools...)}[c.Cloud]
	var errs []error
	for _, tool := range tools {
		errs = append(errs, os.Symlink(c.Root.Program(tool), l.path(binDir, tool)))
	}
	return errors.Join(errs...)
}

// A session is a supervisor that this process started. The supervisor stops when
// its leash closes, and so also when this process is killed, unless it is detached.
type session struct {
	lab        Lab
	supervisor *exec.Cmd
	leash      io.WriteCloser
}

// launch starts the supervisor, and shows its progress until it is ready.
func (l Lab) launch(ctx context.Context, n network, lock *os.File) (*session, error) {
	argv, err := l.self(StepSupervise)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(l.path(logsDir, supervisorLog))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	reports, reporter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reports.Close()
	defer reporter.Close()

	cmd := exec.Command(argv[0], argv[1:]...) //nolint:noctx // It may outlive this process.
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = l.Root, log, log, n.attributes()
	cmd.ExtraFiles = []*os.File{reporter, lock} // As reportFD and lockFD.
	leash, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the supervisor: %w", err)
	}
	s := &session{lab: l, supervisor: cmd, leash: leash}

	defer context.AfterFunc(ctx, func() { _ = leash.Close() })()
	err = reporter.Close()
	if err == nil {
		_, err = io.Copy(l.Out, reports)
	}
	if _, notUp := l.State(); err == nil && notUp == nil {
		return s, nil
	}
	s.stop()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if failure, _ := os.ReadFile(l.path(logsDir, failureFile)); len(failure) > 0 {
		return nil, errors.New(string(failure))
	}
	return nil, errors.Join(err, fmt.Errorf("the supervisor ended: %s%s", cmd.ProcessState, proc.Tail(log.Name())))
}

func (s *session) detach() error {
	_, err := io.WriteString(s.leash, "\n")
	return errors.Join(err, s.leash.Close())
}

func (s *session) stop() {
	_ = s.leash.Close()
	_ = s.supervisor.Wait() // It reports through its log.
	s.lab.sayDown()
}

// writePID names the process that Down is to signal.
func writePID(lock *os.File, pid int) error {
	// The fixed width replaces an earlier id in one write.
	_, err := lock.WriteAt(fmt.Appendf(nil, "%10d\n", pid), 0)
	return err
}
