package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// A network is where a lab's processes listen.
type network string

const (
	// networkHost is the machine's own.
	networkHost network = "host"
	// networkPrivate is a namespace with nothing but loopback.
	networkPrivate network = "private"
	// networkRootless is networkPrivate within a user namespace.
	networkRootless network = "rootless"
)

// chooseNetwork returns a private network if this machine allows one.
func (l Lab) chooseNetwork(ctx context.Context, wantHost bool) network {
	if wantHost {
		l.Out.Say("Network: the host's.")
		return networkHost
	}
	n := networkRootless
	if os.Geteuid() == 0 {
		n = networkPrivate
	}
	if err := l.probe(ctx, n); err != nil {
		l.Out.Say("Network: the host's, since the lab cannot make a namespace (%v).", err)
		l.Out.Say("Others on this machine can then reach the lab. A namespace needs nsenter, and root or user namespaces: see docs/development/lab.md.")
		return networkHost
	}
	l.Out.Say("Network: a namespace with only loopback.")
	return n
}

// probe tries it out, since some systems grant a namespace but no rights in it.
func (l Lab) probe(ctx context.Context, n network) error {
	if _, err := exec.LookPath("nsenter"); err != nil {
		return err
	}
	argv, err := l.self(StepProbe)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.SysProcAttr = n.attributes()
	out, err := cmd.CombinedOutput()
	if errors.Is(err, syscall.ENOSPC) { // Its own text speaks of a full disk.
		return errors.New("a sysctl user.max_*_namespaces allows no more")
	}
	if err != nil {
		return fmt.Errorf("%w%s", err, strings.TrimRight(": "+string(out), ": \n"))
	}
	return nil
}

// enter returns the command line that runs argv in the lab's network. A Go
// program has threads, so it cannot join a user namespace by itself.
func (s State) enter(argv []string) []string {
	pid := strconv.Itoa(s.PID)
	if s.Network == networkHost || sameFile("/proc/self/ns/net", "/proc/"+pid+"/ns/net") {
		return argv
	}
	prefix := []string{"nsenter", "--target", pid, "--net"}
	if s.Network == networkRootless {
		prefix = append(prefix, "--user", "--preserve-credentials")
	}
	return append(append(prefix, "--"), argv...)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
