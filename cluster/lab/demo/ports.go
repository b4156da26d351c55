package demo

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
)

const (
	openedPort = "db-0"
	postgres   = 5432
)

// boot makes the ports that the shop's servers would have.
func (d demo) boot(ctx context.Context) error {
	d.heading("The shop's servers have tagged ports, with the project's default group")
	for _, name := range []string{"web-0", "web-1", "app-0", "db-0"} {
		tier, _, _ := strings.Cut(name, "-")
		if err := d.cloud.Boot(ctx, name, "shop-"+tier); err != nil {
			return err
		}
	}
	return d.showPorts(ctx, func(string) string { return defaultGroup })
}

// openByHand goes around the policy, and then takes that back.
func (d demo) openByHand(ctx context.Context) error {
	d.heading("Someone opens the database to the world, with a group of their own")
	if err := d.show(ctx, "lab", "port", "open", openedPort, strconv.Itoa(postgres)); err != nil {
		return err
	}
	var found condition
	err := d.out.Step("Waiting for the policy to notice", func() error {
		return controlplane.Eventually(ctx, waitLimit, func(ctx context.Context) error {
			p, err := d.claim(ctx)
			if found = p.condition("PolicyEnforced"); err == nil && (found.Status != "False" || p.condition("Ready").Status != "False") {
				return fmt.Errorf("the claim's status is %+v", p.Status)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	if err := d.show(ctx, "kubectl", "-n", namespace, "get", claim); err != nil {
		return err
	}
	d.out.Say("\nPolicyEnforced is False, %s: %s", found.Reason, found.Message)
	if !strings.Contains(found.Message, openedPort) || !strings.Contains(found.Message, handMadeGroup) {
		return fmt.Errorf("the message does not name the port %s and the group %s", openedPort, handMadeGroup)
	}

	d.heading("They take the group off, and the policy holds again")
	if err := d.show(ctx, "lab", "port", "close", openedPort); err != nil {
		return err
	}
	if err := d.awaitApplied(ctx, ""); err != nil {
		return err
	}
	return d.show(ctx, "kubectl", "-n", namespace, "get", claim)
}

// showPorts prints the ports. It fails unless each has just the group that its tag calls for.
func (d demo) showPorts(ctx context.Context, groupFor func(tag string) string) error {
	all, err := d.cloud.Ports(ctx)
	if err != nil {
		return err
	}
	for _, p := range all {
		if want := groupFor(p.tags); p.groups != want {
			return fmt.Errorf("port %s has the groups %q, and should have %q", p.name, p.groups, want)
		}
	}
	d.out.Say("%s", all)
	return nil
}
