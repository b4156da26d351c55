package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
)

// tunDevice is what the userspace switch makes its bridge from.
const tunDevice = "/dev/net/tun"

// An ovnMachine is what decides whether CloudOVN can run here.
type ovnMachine struct {
	rootOnDebian12 bool
	// namespace and tun say why we cannot have one.
	namespace, tun error
}

func (l Lab) ovnMachine(ctx context.Context) ovnMachine {
	tun, err := os.OpenFile(tunDevice, os.O_RDWR, 0)
	if err == nil {
		err = tun.Close()
	}
	return ovnMachine{rootOnDebian12: openstack.Installable(), namespace: l.probe(ctx, networkPrivate), tun: err}
}

func (m ovnMachine) check(hostNetwork bool) error {
	const wayOut = "use CLOUD=auto, which has no data plane"
	switch {
	case hostNetwork:
		return errors.New("the cloud ovn makes network devices, so it never runs on the host's network: leave out --host-network and LAB_HOST_NETWORK, or " + wayOut)
	case !m.rootOnDebian12:
		return errors.New("the cloud ovn needs root on Debian 12: run it so, or " + wayOut)
	case m.namespace != nil:
		return fmt.Errorf("the cloud ovn needs a network namespace (%w): in a container, grant SYS_ADMIN and NET_ADMIN, or %s", m.namespace, wayOut)
	case m.tun != nil:
		return fmt.Errorf("the cloud ovn needs %s (%w): load the module tun, pass the device to the container, or %s", tunDevice, m.tun, wayOut)
	}
	return nil
}

// prepareOVN fetches OVN's programs for a lab on that network.
func (l Lab) prepareOVN(ctx context.Context, n network) (openstack.OVN, error) {
	if n != networkPrivate {
		return "", errors.New("the cloud ovn needs a network namespace, and the lab could not make one")
	}
	if len(openstack.MissingOVNLibraries(ctx)) > 0 {
		l.Out.Say("OVN needs libraries that are missing, so the lab now installs them on this machine.")
		if err := l.Out.Step("Installing OVN's libraries", func() error { return openstack.InstallOVNLibraries(ctx, l.Out) }); err != nil {
			return "", err
		}
	}
	dir, err := l.Cache().Entry(ctx, "ovn-debian-12", "Fetching OVN and Open vSwitch", func(dir string) error {
		return openstack.UnpackOVN(ctx, l.Out, dir)
	})
	return openstack.OVN(dir), err
}

// linkOVNTools offers them to commands, if the lab has OVN.
func (l Lab) linkOVNTools(ovn openstack.OVN) error {
	if ovn == "" {
		return nil
	}
	for _, tool := range ovn.Tools() {
		if err := os.Symlink(tool, l.path(binDir, filepath.Base(tool))); err != nil {
			return err
		}
	}
	return nil
}
