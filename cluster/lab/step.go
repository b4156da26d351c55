package lab

import (
	"context"
	"fmt"
	"os"

	"github.com/provider-neutron/provider-neutron/cluster/lab/demo"
)

// A Step is work that the lab hands to another run of its own program, which
// must pass the arguments "step NAME" to Lab.Do.
type Step string

// The steps.
const (
	// StepProbe succeeds if a new network namespace is usable.
	StepProbe Step = "probe"
	// StepSupervise is the life of a lab.
	StepSupervise Step = "supervise"
	// StepInstall installs the packages that were last built.
	StepInstall Step = "install"
	// StepDemo shows the product at work.
	StepDemo Step = "demo"
)

// Do does a Step in this process.
func (l Lab) Do(ctx context.Context, step Step) error {
	switch step {
	case StepProbe:
		return raiseLoopback()
	case StepSupervise:
		return l.supervise(ctx)
	case StepInstall:
		return l.installBuilt(ctx)
	case StepDemo:
		return demo.Run(ctx, l.Root, l.Out)
	default:
		return fmt.Errorf("cannot do the unknown step %q", step)
	}
}

// self returns the command line that does a Step.
func (l Lab) self(step Step) ([]string, error) {
	program, err := os.Executable()
	return []string{program, "--root", l.Root, "--name", l.Name, "step", string(step)}, err
}

// doInside does a Step in the lab's network and environment.
func (l Lab) doInside(ctx context.Context, step Step) error {
	argv, err := l.self(step)
	if err != nil {
		return err
	}
	return l.runInside(ctx, argv)
}
