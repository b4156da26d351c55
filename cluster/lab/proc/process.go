package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// defaultGrace is how long a process may take to obey SIGTERM.
	defaultGrace = 5 * time.Second
	// checkInterval is the pause between two readiness checks.
	checkInterval = 200 * time.Millisecond
	// checkTimeout keeps one hung readiness check from blocking the next.
	checkTimeout = 10 * time.Second
)

// keeperScript leads each process group. Its standard input is a pipe that only
// we hold, so however we die it reads EOF and kills the group. A parent-death
// signal would miss the workers that a server forks, and exists only on Linux.
const keeperScript = `trap '' HUP INT TERM; echo; read -r _; kill -KILL 0`

// A Command describes a process to run.
type Command struct {
	// Name names the process in errors, and its log file. Processes of the same
	// name append to one log.
	Name string
	// Path is the program, looked up in PATH if it has no slash.
	Path string
	Args []string
	// Env holds KEY=value pairs that are added to our own environment.
	Env []string
	// CleanEnv makes Env the whole environment.
	CleanEnv bool
	// Dir is the working directory. The default is ours.
	Dir string
	// Stdin is empty unless set.
	Stdin io.Reader
	// Stdout, if set, gets the standard output in place of the log.
	Stdout io.Writer
	// Grace is the time between SIGTERM and SIGKILL. The default is 5 seconds.
	Grace time.Duration
	// Chroot, if set, is the root directory in which Path and Dir are found.
	Chroot string
	// User, if set, is who the process runs as.
	User *syscall.Credential
}

// A Process is a started Command and all its descendants. Goroutines may share it.
type Process struct {
	name  string
	log   string
	grace time.Duration
	cmd   *exec.Cmd

	done chan struct{}
	err  error // Set before done is closed.
}

func start(c Command, logPath string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	pgid, release, err := startKeeper()
	if err != nil {
		return nil, err
	}

	cmd := exec.Command(c.Path, c.Args...) //nolint:noctx // Stop ends the whole group, which a context would not.
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Stdin, log, log
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	cmd.Env = append([]string{}, c.Env...)
	if !c.CleanEnv {
		cmd.Env = append(os.Environ(), c.Env...)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: pgid, Chroot: c.Chroot, Credential: c.User}
	cmd.WaitDelay = time.Second // A descendant may hold the pipes open.
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}

	p := &Process{name: c.Name, log: logPath, grace: c.Grace, cmd: cmd, done: make(chan struct{})}
	if p.grace == 0 {
		p.grace = defaultGrace
	}
	go func() {
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			p.err = err
		}
		release()
		close(p.done)
	}()
	return p, nil
}

// startKeeper makes a process group. Calling release kills all that is in it.
func startKeeper() (pgid int, release func(), err error) {
	keeper := exec.Command("/bin/sh", "-c", keeperScript) //nolint:noctx // It must outlive every context.
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	leash, err := keeper.StdinPipe()
	if err != nil {
		return 0, nil, err
	}
	armed, err := keeper.StdoutPipe()
	if err != nil {
		return 0, nil, err
	}
	if err := keeper.Start(); err != nil {
		return 0, nil, err
	}
	release = func() {
		_ = leash.Close()
		_ = keeper.Wait() // It always dies of its own SIGKILL.
	}
	if _, err := armed.Read(make([]byte, 1)); err != nil {
		release()
		return 0, nil, fmt.Errorf("cannot make a process group: %w", err)
	}
	return keeper.Process.Pid, release, nil
}

// Name returns the Command's name.
func (p *Process) Name() string { return p.name }

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended and its descendants are killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exited reports whether Done is closed.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end. Its error holds the end of the log.
func (p *Process) Wait() error {
	<-p.done
	if p.err != nil {
		return fmt.Errorf("%s failed: %w%s", p.name, p.err, p.Tail())
	}
	return nil
}

// Await calls check until it succeeds. It sets no deadline of its own, since a
// busy machine is slow without being broken: it gives up when the process or
// the context ends.
func (p *Process) Await(ctx context.Context, check Check) error {
	for {
		attempt, cancel := context.WithTimeout(ctx, checkTimeout)
		err := check(attempt)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return fmt.Errorf("%s ended before it was ready: %s%s", p.name, p.cmd.ProcessState, p.Tail())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready (%s): %w%s", p.name, err.Error(), context.Cause(ctx), p.Tail())
		case <-time.After(checkInterval):
		}
	}
}

// Stop sends SIGTERM, then SIGKILL after the grace period, and waits.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
	select {
	case <-p.done:
	case <-time.After(p.grace):
		p.Kill()
	}
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.done
}

// Tail returns the end of the log, laid out to follow an error message.
func (p *Process) Tail() string { return Tail(p.log) }
