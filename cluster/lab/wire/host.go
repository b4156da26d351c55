package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// Source ports come from Linux's own range, which a stateless group must let back in.
const (
	firstSourcePort = 32768
	sourcePorts     = 60999 - firstSourcePort + 1
)

// HostDevice is the host's end of its cable.
const HostDevice = "eth0"

// A Host is a port with a network stack behind it.
type Host struct {
	Name      string
	PortID    string
	NetworkID string
	MAC       string
	Addresses []netip.Addr

	namespace *namespace
	dialled   atomic.Uint32

	mu      sync.Mutex
	sockets map[io.Closer]struct{}
	closed  bool
}

// Address returns the host's first address of a family, from which it sends, or
// the zero Addr.
func (h *Host) Address(ipv6 bool) netip.Addr {
	for _, a := range h.Addresses {
		if a.Is6() == ipv6 {
			return a
		}
	}
	return netip.Addr{}
}

// Do runs f inside the host, so that the sockets it makes are the host's for
// life. Goroutines that f starts are not inside.
func (h *Host) Do(f func() error) error { return h.namespace.do(f) }

// DialTCP connects from a fresh source port. The kernel repeats a lost SYN after
// a second, so only a shorter deadline shows the loss.
func (h *Host) DialTCP(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	var conn net.Conn
	err := h.fromFreshPort(to.Addr(), func(from netip.AddrPort) (err error) {
		dialer := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(from), KeepAlive: -1}
		conn, err = dialer.DialContext(ctx, "tcp", to.String())
		return err
	})
	return conn, err
}

// fromFreshPort calls open inside the host, with a source port that comes round
// again only after all others. To the switch, an early reuse is the old connection.
func (h *Host) fromFreshPort(to netip.Addr, open func(from netip.AddrPort) error) error {
	from := h.Address(to.Is6())
	if !from.IsValid() {
		return fmt.Errorf("host %q has no address from which to reach %s", h.Name, to)
	}
	return h.Do(func() error {
		for range sourcePorts {
			port := uint16(firstSourcePort + h.dialled.Add(1)%sourcePorts)
			if err := open(netip.AddrPortFrom(from, port)); !errors.Is(err, syscall.EADDRINUSE) {
				return err
			}
		}
		return fmt.Errorf("host %q has no free source port", h.Name)
	})
}

// device names the switch's end of the host's cable, in the 15 bytes allowed.
func (h *Host) device() string { return "w" + strings.ReplaceAll(h.PortID, "-", "")[:14] }

// keep runs use in the background, and closes the socket after it or with the host.
func (h *Host) keep(socket io.Closer, use func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		_ = socket.Close()
		return
	}
	if h.sockets == nil {
		h.sockets = map[io.Closer]struct{}{}
	}
	h.sockets[socket] = struct{}{}
	go func() {
		use()
		_ = socket.Close()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.sockets, socket)
	}()
}

func (h *Host) close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	for socket := range h.sockets {
		_ = socket.Close() // Its user may have got there first.
	}
	if h.namespace == nil {
		return nil
	}
	return h.namespace.close()
}
