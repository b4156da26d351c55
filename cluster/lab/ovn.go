package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// tunDevice is what the userspace switch makes its bridge from.
const tunDevice = "/dev/net/tun"

// An ovnMachine is what decides whether CloudOVN can run here.
type ovnMachine struct {
	root bool
	// namespace and tun say why we cannot have one.
	namespace, tun error
}

func (l Lab) ovnMachine(ctx context.Context) ovnMachine {
	tun, err := os.OpenFile(tunDevice, os.O_RDWR, 0)
	if err == nil {
		err = tun.Close()
	}
	return ovnMachine{root: os.Geteuid() == 0, namespace: l.probe(ctx, networkPrivate), tun: err}
}

func (m ovnMachine) check(hostNetwork bool) error {
	const wayOut = "use CLOUD=auto, which has no data plane"
	switch {
	case hostNetwork:
		return errors.New("the cloud ovn makes network devices, so it never runs on the host's network: leave out --host-network and LAB_HOST_NETWORK, or " + wayOut)
	case !m.root:
		return errors.New("the cloud ovn needs root: run it so, or " + wayOut)
	case m.namespace != nil:
		return fmt.Errorf("the cloud ovn needs a network namespace (%w): in a container, grant SYS_ADMIN and NET_ADMIN, or %s", m.namespace, wayOut)
	case m.tun != nil:
		return fmt.Errorf("the cloud ovn needs %s (%w): load the module tun, pass the device to the container, or %s", tunDevice, m.tun, wayOut)
	}
	return nil
}
