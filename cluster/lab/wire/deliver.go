package wire

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// Deliver sends one packet of any IP protocol to an address of another host, and
// reports whether it arrived. The header is that protocol's, and is sent as it is.
func (h *Host) Deliver(ctx context.Context, to *Host, at netip.Addr, protocol uint8, header []byte) (bool, error) {
	network, from := fmt.Sprintf("ip:%d", protocol), ipAddr(h.Address(at.Is6()))
	var sender, receiver net.Conn
	if err := to.Do(func() (err error) { receiver, err = net.DialIP(network, ipAddr(at), from); return err }); err != nil {
		return false, fmt.Errorf("host %q cannot listen for protocol %d: %w", to.Name, protocol, err)
	}
	defer receiver.Close()
	if err := h.Do(func() (err error) { sender, err = net.DialIP(network, from, ipAddr(at)); return err }); err != nil {
		return false, fmt.Errorf("host %q cannot send protocol %d: %w", h.Name, protocol, err)
	}
	defer sender.Close()
	token := []byte(rand.Text())
	if _, err := sender.Write(slices.Concat(header, token)); err != nil {
		return false, err
	}
	return await(ctx, receiver, token)
}
