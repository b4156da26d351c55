// Package demo shows a policy's life, with the commands that a user would type
// and the rules and ports that the cloud then holds.
package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
)

const (
	example    = "examples/shop/claim.yaml"
	namespace  = "shop"
	claim      = "cloudnetworkpolicyclaim/shop"
	composed   = "securitygroups,portattachments"
	editedFlow = "app-db"

	defaultGroup = "default"

	waitLimit = 5 * time.Minute
	// discovery is how long Kubernetes' garbage collector may take to watch new
	// kinds. A foreground deletion that begins sooner can miss some dependents.
	discovery = 33 * time.Second
)

// A demo runs in a lab's environment, which leads its commands to the lab.
type demo struct {
	root  string
	out   *progress.Printer
	cloud Project
	// began is after the kinds were installed.
	began time.Time
}

// Run gives the demo from the checkout in root. It fails if the cloud does not
// do what the demo says.
func Run(ctx context.Context, root string, out *progress.Printer) error {
	cloud, err := Login(ctx)
	if err != nil {
		return err
	}
	d := demo{root: root, out: out, cloud: cloud, began: time.Now()}
	for _, scene := range []func(context.Context) error{d.packages, d.boot, d.apply, d.openByHand, d.edit, d.remove} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d demo) packages(ctx context.Context) error {
	d.heading("Installing the configuration brought in the provider and the function")
	return d.show(ctx, "kubectl", "get", "configurations,providers,functions")
}

func (d demo) apply(ctx context.Context) error {
	d.heading("A team applies one claim")
	for _, argv := range [][]string{
		{"cat", example},
		{"kubectl", "create", "namespace", namespace},
		{"kubectl", "apply", "-f", example},
	} {
		if err := d.show(ctx, argv...); err != nil {
			return err
		}
	}
	if err := d.awaitApplied(ctx, ""); err != nil {
		return err
	}

	d.heading("Crossplane composed one security group for each tier, and one attachment")
	if err := d.show(ctx, "crossplane", "resource", "trace", "-n", namespace, claim); err != nil {
		return err
	}

	d.heading("These are the rules, read back from the cloud")
	groups, err := d.groups(ctx)
	if err != nil {
		return err
	}
	if len(rows(groups)) == 0 {
		return errors.New("the claim is ready, but the cloud holds none of its rules")
	}
	d.out.Say("%s", table(rows(groups)))

	d.heading("Each port now has the group of its tier, in place of the default")
	return d.showPorts(ctx, func(tag string) string { return tag })
}

func (d demo) edit(ctx context.Context) error {
	d.heading("The database moves to another port, so the team edits the flow " + editedFlow)
	before, err := d.groups(ctx)
	if err != nil {
		return err
	}
	portsBefore, err := d.cloud.Ports(ctx)
	if err != nil {
		return err
	}
	c, err := d.claim(ctx)
	if err != nil {
		return err
	}
	i := slices.Index(c.Spec.Flows, flow{Name: editedFlow})
	if i < 0 {
		return fmt.Errorf("%s has no flow %s", example, editedFlow)
	}
	patch := fmt.Sprintf(`[{"op": "replace", "path": "/spec/flows/%d/services", "value": ["tcp/6432"]}]`, i)
	if err := d.show(ctx, "kubectl", "-n", namespace, "patch", claim, "--type", "json", "-p", patch); err != nil {
		return err
	}
	if err := d.awaitApplied(ctx, c.Status.AppliedSpecHash); err != nil {
		return err
	}

	d.heading("This is what changed in the cloud")
	after, err := d.groups(ctx)
	if err != nil {
		return err
	}
	changed, kept := changes(rows(before), rows(after))
	if len(changed) == 0 {
		return errors.New("the edit is reported as applied, but no rule in the cloud changed")
	}
	d.out.Say("%s\nThe other %d rules were not touched: they have the same ids.", table(changed), kept)

	portsAfter, err := d.cloud.Ports(ctx)
	if err != nil {
		return err
	}
	if !slices.Equal(portsBefore, portsAfter) {
		return fmt.Errorf("a rule edit changed the ports from %v to %v", portsBefore, portsAfter)
	}
	d.out.Say("Nor was any port: each has the same revision.")
	return nil
}

func (d demo) remove(ctx context.Context) error {
	d.heading("Deleting the claim takes its groups off the ports, and deletes them")
	err := d.out.Step("Waiting for Kubernetes' garbage collector to learn the new kinds", func() error {
		select {
		case <-time.After(time.Until(d.began.Add(discovery))):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err != nil {
		return err
	}
	err = d.out.Step("Deleting", func() error {
		if err := d.show(ctx, "kubectl", "delete", "-f", example, "--timeout", waitLimit.String()); err != nil {
			return err
		}
		return controlplane.Eventually(ctx, waitLimit, func(ctx context.Context) error {
			left, err := exec.CommandContext(ctx, "kubectl", "-n", namespace, "get", composed, "-o", "name").Output()
			if err != nil || len(left) > 0 {
				return errors.Join(err, fmt.Errorf("these objects are left: %q", left))
			}
			groups, err := d.groups(ctx)
			if err == nil && len(groups) > 0 {
				return fmt.Errorf("group %s is still in the cloud", groups[0].Name)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	if err := d.show(ctx, "kubectl", "get", composed, "--all-namespaces"); err != nil {
		return err
	}
	d.out.Say("The cloud has no group left but the project's own default, and the ports have that back.\n")
	return d.showPorts(ctx, func(string) string { return defaultGroup })
}

// policy is what the demo reads of the claim.
type policy struct {
	Spec   struct{ Flows []flow }
	Status struct {
		AppliedSpecHash string
		Conditions      []condition
	}
}

type flow struct{ Name string }

type condition struct{ Type, Status, Reason, Message string }

func (p policy) condition(typ string) condition {
	for _, c := range p.Status.Conditions {
		if c.Type == typ {
			return c
		}
	}
	return condition{}
}

func (d demo) claim(ctx context.Context) (policy, error) {
	var p policy
	cmd := exec.CommandContext(ctx, "kubectl", "-n", namespace, "get", claim, "-o", "json")
	cmd.Stderr = d.out
	content, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(content, &p)
	}
	if err != nil {
		return p, fmt.Errorf("cannot read the claim: %w", err)
	}
	return p, nil
}

// awaitApplied waits until the claim is ready with another spec than the one that
// had oldHash. Ready alone would not do: it is still true just after an edit.
func (d demo) awaitApplied(ctx context.Context, oldHash string) error {
	return d.out.Step("Waiting until the policy is in place", func() error {
		return controlplane.Eventually(ctx, waitLimit, func(ctx context.Context) error {
			p, err := d.claim(ctx)
			if err != nil {
				return err
			}
			if p.condition("Ready").Status == "True" && p.Status.AppliedSpecHash != oldHash {
				return nil
			}
			return fmt.Errorf("the claim's status is %+v", p.Status)
		})
	})
}

// groups returns the project's groups, less the one that Neutron gives each project.
func (d demo) groups(ctx context.Context) ([]raw.Group, error) {
	groups, err := d.cloud.ListGroups(ctx, nil)
	return slices.DeleteFunc(groups, func(g raw.Group) bool { return g.Name == defaultGroup }), err
}

func (d demo) heading(text string) { d.out.Say("\n=== %s\n", text) }

// show prints a command as it would be typed, and runs it.
func (d demo) show(ctx context.Context, argv ...string) error {
	typed := slices.Clone(argv)
	for i, arg := range typed {
		if strings.Contains(arg, " ") {
			typed[i] = "'" + arg + "'"
		}
	}
	d.out.Say("$ %s", strings.Join(typed, " "))
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.root, d.out, d.out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed: %w", argv[0], err)
	}
	return nil
}
