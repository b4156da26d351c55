package wire

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
)

// A Protocol is a way to ask a host for an answer.
type Protocol string

// The protocols.
const (
	TCP Protocol = "tcp"
	UDP Protocol = "udp"
	// Ping is an ICMP or ICMPv6 echo, as the address demands.
	Ping Protocol = "ping"
)

// A Service is what a host answers. Ping has no Port.
type Service struct {
	Protocol Protocol
	Port     uint16
}

func (s Service) String() string {
	if s.Protocol == Ping {
		return string(Ping)
	}
	return fmt.Sprintf("%s/%d", s.Protocol, s.Port)
}

// Serve echoes on each of the host's addresses until the network is closed. A
// host answers Ping unasked.
func (h *Host) Serve(s Service) error {
	for _, a := range h.Addresses {
		if err := h.Do(func() error { return h.listen(s.Protocol, netip.AddrPortFrom(a, s.Port)) }); err != nil {
			return fmt.Errorf("host %q cannot serve %s: %w", h.Name, s, err)
		}
	}
	return nil
}

func (h *Host) listen(p Protocol, at netip.AddrPort) error {
	switch p {
	case TCP:
		// A keep-alive would revive a connection that the switch has stopped.
		config := net.ListenConfig{KeepAlive: -1}
		config.SetMultipathTCP(false)
		listener, err := config.Listen(context.Background(), "tcp", at.String())
		if err == nil {
			h.keep(listener, func() { h.echoStreams(listener) })
		}
		return err
	case UDP:
		conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(at))
		if err == nil {
			h.keep(conn, func() { echoDatagrams(conn) })
		}
		return err
	case Ping:
		return nil
	default:
		return fmt.Errorf("unknown protocol %q", p)
	}
}

func (h *Host) echoStreams(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		// The wrappers keep Copy from splicing, which takes a pipe for each connection.
		h.keep(conn, func() {
			_, _ = io.CopyBuffer(struct{ io.Writer }{conn}, struct{ io.Reader }{conn}, make([]byte, packetSize))
		})
	}
}

func echoDatagrams(conn *net.UDPConn) {
	buffer := make([]byte, packetSize)
	for {
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		_, _ = conn.WriteToUDPAddrPort(buffer[:n], from) // The sender sees a failure as silence.
	}
}
