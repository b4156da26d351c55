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
	"slices"
	"time"
)

// Offsets in a DHCP message, and its options and types (RFC 2131 and 2132).
const (
	dhcpIDAt, dhcpClientAt, dhcpYoursAt, dhcpMACAt, dhcpOptionsAt = 4, 12, 16, 28, 240

	optionResolvers, optionRequested, optionType, optionServer, optionEnd = 6, 50, 53, 54, 255

	dhcpDiscover, dhcpOffer, dhcpRequest, dhcpAck = 1, 2, 3, 5

	dhcpServerPort = 67
	dhcpCookie     = "\x63\x82\x53\x63"
)

// ErrNoLease means that no DHCP server answered before the context's deadline.
var ErrNoLease = errors.New("no DHCP server answered")

// A Lease is what a DHCP server gave a host.
type Lease struct {
	Address, Server netip.Addr
	Resolvers       []netip.Addr
}

// Lease asks for an address by broadcast, as a host does when it boots. It waits
// until the context's deadline, and leaves the host's addresses as they are.
func (h *Host) Lease(ctx context.Context) (Lease, error) {
	broadcast, none := netip.MustParseAddr("255.255.255.255"), netip.IPv4Unspecified()
	offer, err := h.dhcp(ctx, broadcast, none, dhcpOffer, []byte{optionType, 1, dhcpDiscover})
	if err != nil {
		return Lease{}, err
	}
	return h.dhcp(ctx, broadcast, none, dhcpAck, slices.Concat([]byte{optionType, 1, dhcpRequest},
		[]byte{optionRequested, net.IPv4len}, offer.Address.AsSlice(), []byte{optionServer, net.IPv4len}, offer.Server.AsSlice()))
}

// Renew asks the lease's own server, by unicast. Some host must have the server's
// address, as a router would, or the request has no MAC address to go to.
func (h *Host) Renew(ctx context.Context, l Lease) (Lease, error) {
	return h.dhcp(ctx, l.Server, l.Address, dhcpAck, []byte{optionType, 1, dhcpRequest})
}

// dhcp sends one message, and returns the answer, which must be of the wanted type.
func (h *Host) dhcp(ctx context.Context, to, held netip.Addr, want byte, options []byte) (Lease, error) {
	mac, err := net.ParseMAC(h.MAC)
	if err != nil {
		return Lease{}, err
	}
	id, request := []byte(rand.Text()[:4]), make([]byte, dhcpOptionsAt)
	copy(request, []byte{1, 1, 6}) // A request, from an Ethernet address.
	copy(request[dhcpIDAt:], id)
	copy(request[dhcpClientAt:], held.AsSlice())
	copy(request[dhcpMACAt:], mac)
	copy(request[dhcpOptionsAt-len(dhcpCookie):], dhcpCookie)

	var conn *net.UDPConn
	if err := h.Do(func() (err error) {
		conn, err = net.ListenUDP("udp4", &net.UDPAddr{Port: dhcpServerPort + 1})
		return err
	}); err != nil {
		return Lease{}, fmt.Errorf("host %q cannot listen for DHCP: %w", h.Name, err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	if _, err := conn.WriteToUDPAddrPort(slices.Concat(request, options, []byte{optionEnd}), netip.AddrPortFrom(to, dhcpServerPort)); err != nil {
		return Lease{}, err
	}
	for buffer := make([]byte, packetSize); ; {
		n, err := conn.Read(buffer)
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return Lease{}, ErrNoLease
		case err != nil:
			return Lease{}, err
		case n > dhcpOptionsAt && bytes.HasPrefix(buffer[dhcpIDAt:], id):
			return parseLease(buffer[:n], want)
		}
	}
}

func parseLease(message []byte, want byte) (Lease, error) {
	options := map[byte][]byte{}
	for rest := message[dhcpOptionsAt:]; len(rest) > 1 && rest[0] != optionEnd && len(rest) >= 2+int(rest[1]); rest = rest[2+int(rest[1]):] {
		options[rest[0]] = rest[2 : 2+int(rest[1])]
	}
	if got := options[optionType]; !bytes.Equal(got, []byte{want}) {
		return Lease{}, fmt.Errorf("the DHCP server answered with type %d, not %d", got, want)
	}
	l := Lease{Address: netip.AddrFrom4([net.IPv4len]byte(message[dhcpYoursAt:]))}
	l.Server, _ = netip.AddrFromSlice(options[optionServer])
	for raw := range slices.Chunk(options[optionResolvers], net.IPv4len) {
		a, _ := netip.AddrFromSlice(raw)
		l.Resolvers = append(l.Resolvers, a)
	}
	return l, nil
}
