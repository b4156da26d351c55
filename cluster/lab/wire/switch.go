// Package wire plugs hosts into the switch of a lab that runs OVN, and sends real
// packets between them. A host is a Neutron port and a network namespace. The
// caller must be root, inside the lab. Goroutines may share every type.
package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	bridge = "br-int"
	// toolLimit only keeps a dead switch from hanging its caller.
	toolLimit = 2 * time.Minute
)

// A Switch is the lab's OVN.
type Switch struct{}

// Connect returns the OVN of the lab that this process runs in.
func Connect(ctx context.Context) (*Switch, error) {
	if os.Getenv("LAB_CLOUD") != "ovn" {
		return nil, errors.New("real packets need a lab with OVN: start one with `make lab-up CLOUD=ovn`, and run this with `bin/lab exec`")
	}
	s := &Switch{}
	if _, err := s.Run(ctx, "ovs-vsctl", "br-exists", bridge); err != nil {
		return nil, fmt.Errorf("cannot reach the lab's switch: %w", err)
	}
	return s, s.sweep(ctx)
}

// sweep unplugs the hosts of processes that were killed, whose devices are gone.
func (s *Switch) sweep(ctx context.Context) error {
	dead, err := s.Run(ctx, "ovs-vsctl", "--bare", "--columns=name", "find", "Interface", "ofport=-1")
	if err != nil {
		return err
	}
	for name := range strings.FieldsSeq(dead) {
		if _, err := s.Run(ctx, "ovs-vsctl", "--if-exists", "del-port", bridge, name); err != nil {
			return err
		}
	}
	return nil
}

// Settle returns once packets meet every change that Neutron has acknowledged.
func (s *Switch) Settle(ctx context.Context) error {
	if _, err := s.Run(ctx, "ovn-nbctl", "--wait=hv", "sync"); err != nil {
		return err
	}
	// The switch caches its verdicts, and checks them in rounds. The round that
	// ends first may have begun before the change.
	for range 2 {
		if _, err := s.Run(ctx, "ovs-appctl", "revalidator/wait"); err != nil {
			return err
		}
	}
	return nil
}

// Run runs one of the lab's OVN tools, such as ovn-nbctl, and returns its output.
func (*Switch) Run(ctx context.Context, tool string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, toolLimit, fmt.Errorf("no answer within %s", toolLimit))
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("cannot run %s %q: %w: %s", tool, args, errors.Join(err, context.Cause(ctx)), bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}
