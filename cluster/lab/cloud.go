package lab

import (
	"context"
	"errors"
	"fmt"

	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
)

// A Cloud is what a lab's provider talks to.
type Cloud string

// The clouds that a lab can run.
const (
	// CloudAuto is CloudNeutron where that can run, and otherwise CloudSim.
	CloudAuto Cloud = "auto"
	// CloudNeutron is real Keystone and Neutron.
	CloudNeutron Cloud = "neutron"
	// CloudOVN is CloudNeutron with OVN, which enforces the rules on real packets.
	CloudOVN Cloud = "ovn"
	// CloudSim is the simulator.
	CloudSim Cloud = "sim"
)

// cloudDir holds a real cloud's state, in the lab's folder.
const cloudDir = "cloud"

// defaultCloudEntry is the entry of clouds.yaml that the provider and commands use.
const defaultCloudEntry = "demo"

// chooseCloud resolves CloudAuto. A real cloud that is asked for by name is never
// replaced, or a test could pass without it.
func chooseCloud(wanted Cloud, realPossible bool) (Cloud, error) {
	switch {
	case wanted == CloudAuto && realPossible:
		return CloudNeutron, nil
	case wanted == CloudAuto, wanted == CloudSim:
		return CloudSim, nil
	case !realPossible:
		return "", errors.New("real Neutron needs Debian's packages, which the lab installs only as root on Debian 12: " +
			"install them as docs/development/lab.md says, or use the simulator with CLOUD=sim")
	}
	return wanted, nil
}

// prepareCloud chooses a cloud, says which, and installs what it needs.
func (l Lab) prepareCloud(ctx context.Context, wanted Cloud) (Cloud, error) {
	installed := openstack.Installed()
	cloud, err := chooseCloud(wanted, installed || openstack.Installable())
	switch {
	case err != nil:
		return "", err
	case cloud == CloudSim && wanted == CloudAuto:
		l.Out.Say("Cloud: the simulator. Real Neutron needs Debian's packages, which the lab installs only as root on Debian 12.")
		return cloud, nil
	case cloud == CloudSim:
		l.Out.Say("Cloud: the simulator.")
		return cloud, nil
	}
	if cloud == CloudOVN {
		l.Out.Say("Cloud: real Keystone and Neutron, on MariaDB, with OVN and a userspace switch.")
	} else {
		l.Out.Say("Cloud: real Keystone and Neutron, on MariaDB.")
	}
	if installed {
		return cloud, nil
	}
	l.Out.Say("Their Debian packages are missing, so the lab now installs them on this machine. CLOUD=sim needs none.")
	return cloud, l.Out.Step("Installing Keystone, Neutron and MariaDB", func() error { return openstack.Install(ctx, l.Out) })
}

// startCloud starts the configured cloud and returns its clouds.yaml.
func (s *supervisor) startCloud(ctx context.Context) (clouds []byte, err error) {
	switch s.config.Cloud {
	case CloudSim:
		cloud := sim.New()
		address, err := s.serveHTTP(ctx, proc.Loopback(0), cloud)
		return cloud.CloudsYAML("http://" + address), err
	case CloudNeutron, CloudOVN:
		err = s.out.Step("Starting Keystone and Neutron", func() error {
			cloud, err := openstack.Start(ctx, s.procs, openstack.Options{Dir: s.lab.path(cloudDir), OVN: s.config.OVN})
			if err == nil {
				clouds = cloud.CloudsYAML()
				s.dependOn(cloud.DataPlane)
			}
			return err
		})
		return clouds, err
	default:
		return nil, fmt.Errorf("cannot start the unknown cloud %q", s.config.Cloud)
	}
}
