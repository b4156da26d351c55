package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"sync"
	"time"

	"github.com/safchain/ethtool"
	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"go4.org/netipx"
	"golang.org/x/sys/unix"
)

// A namespace is a network stack with a cable, a veth pair, to ours. It has no
// name, so both go when this process does.
type namespace struct {
	cable netlink.Link

	mu     sync.RWMutex
	handle netns.NsHandle
}

func newNamespace(ctx context.Context, device, mac string, addresses []netip.Addr) (*namespace, error) {
	hardware, err := net.ParseMAC(mac)
	if err != nil {
		return nil, err
	}
	n := &namespace{}
	if err := away(func() (err error) { n.handle, err = netns.New(); return err }); err != nil {
		return nil, fmt.Errorf("cannot make a network namespace: %w", err)
	}
	cable := netlink.NewVeth(netlink.NewLinkAttrs())
	cable.Name, cable.PeerName, cable.PeerHardwareAddr, cable.PeerNamespace = device, HostDevice, hardware, netlink.NsFd(n.handle)
	if err := netlink.LinkAdd(cable); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot make a veth pair: %w", err), n.handle.Close())
	}
	n.cable = cable
	if err = netlink.LinkSetUp(cable); err == nil {
		err = n.do(func() error { return configure(ctx, addresses) })
	}
	if err == nil {
		err = until(ctx, func() (bool, error) { return running(device) })
	}
	if err != nil {
		return nil, errors.Join(err, n.close())
	}
	return n, nil
}

// configure sets up the namespace that it runs in.
func configure(ctx context.Context, addresses []netip.Addr) error {
	if err := finishChecksums(); err != nil {
		return fmt.Errorf("cannot turn off checksum offload: %w", err)
	}
	for _, name := range []string{"lo", HostDevice} {
		if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: name}}); err != nil {
			return fmt.Errorf("cannot bring up %s: %w", name, err)
		}
	}
	if err := until(ctx, func() (bool, error) { return running(HostDevice) }); err != nil {
		return err
	}
	link, err := netlink.LinkByName(HostDevice)
	if err != nil {
		return err
	}
	for _, a := range addresses {
		if err := addAddress(ctx, link, a); err != nil {
			return fmt.Errorf("cannot add the address %s: %w", a, err)
		}
	}
	return nil
}

// finishChecksums does in software what veth leaves to hardware. Otherwise the
// switch finds them wrong, and drops TCP and UDP.
func finishChecksums() error {
	tool, err := ethtool.NewEthtool()
	if err != nil {
		return err
	}
	defer tool.Close()
	return tool.Change(HostDevice, map[string]bool{"tx-checksum-ip-generic": false, "tx-checksum-sctp": false})
}

// addAddress also puts the whole of its family on the link.
func addAddress(ctx context.Context, link netlink.Link, a netip.Addr) error {
	if err := netlink.AddrAdd(link, &netlink.Addr{IPNet: netipx.AddrIPNet(a), Flags: unix.IFA_F_NODAD}); err != nil {
		return err
	}
	all := netipx.PrefixIPNet(netip.PrefixFrom(a, 0).Masked())
	if err := netlink.RouteReplace(&netlink.Route{LinkIndex: link.Attrs().Index, Dst: all, Scope: netlink.SCOPE_LINK}); err != nil {
		return err
	}
	// Even without duplicate detection, IPv6 takes an address up in the background.
	return until(ctx, func() (bool, error) {
		routes, err := netlink.RouteGet(a.AsSlice())
		return len(routes) > 0 && routes[0].Type == unix.RTN_LOCAL, err
	})
}

// running reports whether a device sends. One that was just brought up may not yet.
func running(device string) (bool, error) {
	link, err := netlink.LinkByName(device)
	return err == nil && link.Attrs().OperState == netlink.OperUp, err
}

func until(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, toolLimit)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (n *namespace) addAddress(ctx context.Context, a netip.Addr) error {
	return n.do(func() error {
		link, err := netlink.LinkByName(HostDevice)
		if err != nil {
			return err
		}
		return addAddress(ctx, link, a)
	})
}

func (n *namespace) addNeighbour(mac string, addresses []netip.Addr) error {
	hardware, err := net.ParseMAC(mac)
	if err != nil {
		return err
	}
	return n.do(func() error {
		link, err := netlink.LinkByName(HostDevice)
		if err != nil {
			return err
		}
		for _, a := range addresses {
			entry := &netlink.Neigh{LinkIndex: link.Attrs().Index, Family: family(a), State: netlink.NUD_PERMANENT, IP: a.AsSlice(), HardwareAddr: hardware}
			if err := netlink.NeighSet(entry); err != nil {
				return fmt.Errorf("cannot add the neighbour %s: %w", a, err)
			}
		}
		return nil
	})
}

func (n *namespace) do(f func() error) error {
	return away(func() error {
		n.mu.RLock()
		err := netns.Set(n.handle)
		n.mu.RUnlock()
		if err != nil {
			return fmt.Errorf("cannot enter the host, whose network may be closed: %w", err)
		}
		return f()
	})
}

// away runs f on a thread that it may move to another namespace.
func away(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := errors.New("the function ended its goroutine")
		defer func() { result <- err }()
		home, homeErr := netns.Get()
		if homeErr != nil {
			err = homeErr
			return
		}
		defer home.Close()
		err = f()
		// A thread that cannot get home stays locked, and so ends with this goroutine.
		if netns.Set(home) == nil {
			runtime.UnlockOSThread()
		}
	}()
	return <-result
}

// close pulls the cable, since a socket that is still open keeps the namespace.
func (n *namespace) close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return errors.Join(netlink.LinkDel(n.cable), n.handle.Close())
}
