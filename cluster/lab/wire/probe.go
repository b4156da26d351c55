package wire

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

const (
	// patience is how long silence lasts before it counts as a drop. It ends before
	// TCP would repeat its SYN.
	patience = 900 * time.Millisecond
	// lastLook is for an answer that came in time while this process had no CPU.
	lastLook   = 100 * time.Millisecond
	packetSize = 1500
)

// Probe makes one attempt to reach a service, and reports whether it was answered.
// A TCP reset is an answer. A UDP port that nothing serves is an error. A drop
// takes about a second to tell, so run many probes at once.
func (h *Host) Probe(ctx context.Context, to netip.Addr, s Service) (answered bool, err error) {
	switch s.Protocol {
	case TCP:
		answered, err = h.probeTCP(ctx, netip.AddrPortFrom(to, s.Port))
	case UDP:
		answered, err = h.probeUDP(ctx, netip.AddrPortFrom(to, s.Port))
	case Ping:
		answered, err = h.ping(ctx, to)
	default:
		err = errors.New("unknown protocol")
	}
	if err != nil {
		return false, fmt.Errorf("host %q cannot probe %s of %s: %w", h.Name, s, to, err)
	}
	return answered, nil
}

func (h *Host) probeTCP(ctx context.Context, to netip.AddrPort) (bool, error) {
	var socket *os.File
	err := h.fromFreshPort(to.Addr(), func(from netip.AddrPort) (err error) {
		socket, err = sendSYN(from, to)
		return err
	})
	if err != nil {
		return false, err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	answered, err := awaitSYNAnswer(socket)
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	return answered, err
}

func (h *Host) probeUDP(ctx context.Context, to netip.AddrPort) (bool, error) {
	var conn net.Conn
	err := h.fromFreshPort(to.Addr(), func(from netip.AddrPort) (err error) {
		conn, err = net.DialUDP("udp", net.UDPAddrFromAddrPort(from), net.UDPAddrFromAddrPort(to))
		return err
	})
	if err != nil {
		return false, err
	}
	defer conn.Close()
	token := []byte(rand.Text())
	if _, err := conn.Write(token); err != nil {
		return false, err
	}
	return await(ctx, conn, token)
}

func (h *Host) ping(ctx context.Context, to netip.Addr) (bool, error) {
	network, kind := "ip4:1", icmp.Type(ipv4.ICMPTypeEcho)
	if to.Is6() {
		network, kind = "ip6:58", ipv6.ICMPTypeEchoRequest
	}
	var conn net.Conn
	var id int
	// An echo's id tells connections apart as a source port does.
	err := h.fromFreshPort(to, func(from netip.AddrPort) (err error) {
		id = int(from.Port())
		conn, err = net.DialIP(network, ipAddr(from.Addr()), ipAddr(to))
		return err
	})
	if err != nil {
		return false, err
	}
	defer conn.Close()
	token := []byte(rand.Text())
	request, err := (&icmp.Message{Type: kind, Body: &icmp.Echo{ID: id, Data: token}}).Marshal(nil)
	if err != nil {
		return false, err
	}
	if _, err := conn.Write(request); err != nil {
		return false, err
	}
	return await(ctx, conn, token)
}

// await reports whether a packet that ends in the token arrives.
func await(ctx context.Context, conn net.Conn, token []byte) (bool, error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	buffer := make([]byte, packetSize)
	for _, limit := range []time.Duration{patience, lastLook} {
		err := conn.SetReadDeadline(time.Now().Add(limit))
		for err == nil {
			var n int
			if n, err = conn.Read(buffer); err == nil && bytes.HasSuffix(buffer[:n], token) {
				return true, nil
			}
		}
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return false, err
		}
	}
	return false, nil
}

func ipAddr(a netip.Addr) *net.IPAddr { return &net.IPAddr{IP: a.AsSlice()} }
