package lab

import (
	"context"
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
func chooseCloud(wanted Cloud, lacking error) (Cloud, error) {
	switch {
	case wanted == CloudAuto && lacking == nil:
		return CloudNeutron, nil
	case wanted == CloudAuto, wanted == CloudSim:
		return CloudSim, nil
	case lacking != nil:
		return "", fmt.Errorf("%w: install them, or use the simulator with CLOUD=sim", lacking)
	}
	return wanted, nil
}

// prepareCloud chooses a cloud, says which, and fetches what it needs.
func (l Lab) prepareCloud(ctx context.Context, o Options) (Cloud, openstack.Root, error) {
	lacking, none := openstack.Fetchable(), openstack.Root{Release: o.Release}
	cloud, err := chooseCloud(o.Cloud, lacking)
	switch {
	case err != nil:
		return "", none, err
	case cloud == CloudSim && o.Cloud == CloudAuto:
		l.Out.Say("Cloud: the simulator, since %v.", lacking)
		return cloud, none, nil
	case cloud == CloudSim:
		l.Out.Say("Cloud: the simulator.")
		return cloud, none, nil
	case cloud == CloudOVN:
		l.Out.Say("Cloud: real Keystone and Neutron %d, on MariaDB, with OVN and a userspace switch.", o.Release)
	default:
		l.Out.Say("Cloud: real Keystone and Neutron %d, on MariaDB.", o.Release)
	}
	root, err := openstack.Fetch(ctx, l.Cache(), o.Release)
	return cloud, root, err
}

// startCloud starts the configured cloud and returns its clouds.yaml.
func (s *supervisor) startCloud(ctx context.Context) (clouds []byte, err error) {
	switch s.config.Cloud {
	case CloudSim:
		cloud := sim.New(sim.WithRelease(int(s.config.Root.Release)))
		address, err := s.serveHTTP(ctx, proc.Loopback(0), cloud)
		return cloud.CloudsYAML("http://" + address), err
	case CloudNeutron, CloudOVN:
		err = s.out.Step("Starting Keystone and Neutron", func() error {
			cloud, err := openstack.Start(ctx, s.procs, openstack.Options{Dir: s.lab.path(cloudDir), Root: s.config.Root, OVN: s.config.Cloud == CloudOVN})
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
