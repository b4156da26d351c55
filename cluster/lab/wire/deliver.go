package wire

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net"
	"net/netip"
	"slices"
	"syscall"
)

// Deliver sends one packet of any IP protocol to an address of another host, and
// reports whether it arrived. The header is that protocol's, and is sent as it is,
// but for SCTP's, of which only the ports are kept.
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
	packet := slices.Concat(header, token)
	if protocol == syscall.IPPROTO_SCTP {
		packet = sctpPacket(header[:4], token)
	}
	if _, err := sender.Write(packet); err != nil {
		return false, err
	}
	return await(ctx, receiver, token)
}

// sctpPacket has one chunk and a checksum, without which a newer switch drops it.
func sctpPacket(ports, data []byte) []byte {
	const common, chunk = 12, 4
	packet := slices.Concat(ports, make([]byte, common-len(ports)+chunk+(-len(data)&3)), data)
	binary.BigEndian.PutUint16(packet[common+2:], uint16(len(packet)-common)) //nolint:gosec // A probe is short.
	binary.LittleEndian.PutUint32(packet[8:], crc32.Checksum(packet, crc32.MakeTable(crc32.Castagnoli)))
	return packet
}
