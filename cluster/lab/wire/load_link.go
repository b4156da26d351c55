package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"
)

// A Link is a TCP connection or a pair of UDP sockets, of which this process holds
// both ends. So it knows what was sent as well as what arrived.
type Link struct{ client, server net.Conn }

// LinkTCP connects to a port of the server that nothing else listens on. The link
// lasts until ctx ends.
func LinkTCP(ctx context.Context, client, server *Host, to netip.AddrPort) (*Link, error) {
	var listener net.Listener
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	if err := server.Do(func() (err error) {
		listener, err = config.Listen(ctx, "tcp", to.String())
		return err
	}); err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", server.Name, err)
	}
	defer listener.Close()
	setup, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	context.AfterFunc(setup, func() { _ = listener.Close() })

	near, err := client.DialTCP(setup, to)
	if err != nil {
		return nil, fmt.Errorf("cannot connect from %s to %s: %w", client.Name, to, err)
	}
	far, err := listener.Accept()
	// A prober's last attempt may have come first.
	for err == nil && far.RemoteAddr().String() != near.LocalAddr().String() {
		_ = far.Close()
		far, err = listener.Accept()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot accept on %s: %w", server.Name, err), near.Close())
	}
	for _, c := range []*net.TCPConn{near.(*net.TCPConn), far.(*net.TCPConn)} {
		// A silent end must stay silent.
		err = errors.Join(err, c.SetKeepAlive(false), c.SetLinger(0))
	}
	return newLink(ctx, near, far), err
}

// LinkUDP is like LinkTCP. The client sends one datagram, so that it is the side that began.
func LinkUDP(ctx context.Context, client, server *Host, to netip.AddrPort) (*Link, error) {
	var near, far *net.UDPConn
	at := net.UDPAddrFromAddrPort(to)
	if err := client.fromFreshPort(to.Addr(), func(from netip.AddrPort) (err error) {
		near, err = net.DialUDP("udp", net.UDPAddrFromAddrPort(from), at)
		return err
	}); err != nil {
		return nil, fmt.Errorf("cannot make a socket on %s: %w", client.Name, err)
	}
	if err := server.Do(func() (err error) {
		far, err = net.DialUDP("udp", at, near.LocalAddr().(*net.UDPAddr))
		return err
	}); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot make a socket on %s: %w", server.Name, err), near.Close())
	}
	l := newLink(ctx, near, far)
	setup, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if _, err := carry(setup, near, far, func() {}); err != nil {
		return nil, fmt.Errorf("cannot send from %s to %s: %w", client.Name, to, err)
	}
	return l, nil
}

func newLink(ctx context.Context, client, server net.Conn) *Link {
	context.AfterFunc(ctx, func() { _, _ = client.Close(), server.Close() })
	return &Link{client, server}
}

// chunk fits in one packet.
const chunk = 1000

// carry writes a chunk at one end and waits for it at the other, calling repeated
// whenever it has had to be sent again.
//
// For TCP it returns how many segments the link has lost in this direction. All that
// were sent before the chunk have by then arrived or been dropped, so a delay never counts.
func carry(ctx context.Context, from, to net.Conn, repeated func()) (int, error) {
	before, err := factsOf(from)
	if err != nil {
		return 0, err
	}
	buf := make([]byte, chunk)
	if _, err := from.Write(buf); err != nil {
		return 0, err
	}
	for got, repeats := 0, before.repeated; got < chunk; {
		n, err := readSoon(ctx, to, buf[got:])
		if err != nil {
			return 0, err
		}
		if got += n; n > 0 {
			continue
		}
		if _, udp := from.(*net.UDPConn); udp {
			_, err = from.Write(buf)
			repeated()
		}
		now, countErr := factsOf(from)
		if err := errors.Join(err, countErr); err != nil {
			return 0, err
		}
		if now.repeated > repeats {
			repeats = now.repeated
			repeated()
		}
	}
	after, err := factsOf(to)
	if err != nil || after == (tcpFacts{}) {
		return 0, err
	}
	return max(0, before.sent+1-after.received), nil
}

// readSoon returns zero if nothing comes for a moment.
func readSoon(ctx context.Context, c net.Conn, buf []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(200 * time.Millisecond)); err != nil {
		return 0, err
	}
	n, err := c.Read(buf)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return 0, ctx.Err()
	}
	return n, err
}

// factsOf returns zeros for UDP.
func factsOf(c net.Conn) (tcpFacts, error) {
	if tcp, ok := c.(*net.TCPConn); ok {
		return readTCP(tcp)
	}
	return tcpFacts{}, nil
}
