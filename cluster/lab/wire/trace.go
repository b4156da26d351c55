package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A Packet opens a connection between two hosts of one network.
type Packet struct {
	From, To *Host
	// Source and Target may be any addresses for a host that is Outside.
	Source, Target netip.Addr
	Protocol       rule.Protocol
	// Port is for TCP and UDP, and Type and Code for ICMP.
	Port       uint16
	Type, Code uint8
}

// flow describes the packet in OVN's language.
func (p Packet) flow() string {
	ip, icmp := "ip4", "icmp4"
	if p.Source.Is6() {
		ip, icmp = "ip6", "icmp6"
	}
	text := fmt.Sprintf(`inport == %q && eth.src == %s && eth.dst == %s && %s.src == %s && %[4]s.dst == %[6]s && ip.ttl == 64 && `,
		p.From.PortID, p.From.MAC, p.To.MAC, ip, p.Source, p.Target)
	switch {
	case p.Protocol == rule.TCP || p.Protocol == rule.UDP:
		return text + fmt.Sprintf("%s.src == %d && %[1]s.dst == %[3]d", p.Protocol, firstSourcePort, p.Port)
	case p.Protocol.IsICMP():
		return text + fmt.Sprintf("%s.type == %d && %[1]s.code == %[3]d", icmp, p.Type, p.Code)
	}
	return text + fmt.Sprintf("ip.proto == %d", p.Protocol)
}

// Trace reports for each packet whether ovn-trace delivers it. Nothing is sent.
func (s *Switch) Trace(ctx context.Context, packets ...Packet) (delivered []bool, err error) {
	dir, err := os.MkdirTemp("", "trace")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	// Reading the database takes far longer than a trace, and a daemon does so once.
	// It takes a packet to be part of an established connection unless told otherwise,
	// and uses up one --ct for each look at the connection table.
	const mostLookups = 4
	socket := filepath.Join(dir, "ctl")
	args := append([]string{"--detach", "--no-friendly-names", "--unixctl=" + socket}, slices.Repeat([]string{"--ct=new"}, mostLookups*len(packets))...)
	if _, err := s.Run(ctx, "ovn-trace", args...); err != nil {
		return nil, err
	}
	defer func() {
		_, errExit := s.Run(context.WithoutCancel(ctx), "ovs-appctl", "--target", socket, "exit")
		err = errors.Join(err, errExit)
	}()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	for _, p := range packets {
		out, err := call(conn, "trace", "--minimal", "neutron-"+p.From.NetworkID, p.flow())
		// It reports a packet that it cannot read as a result, which is no drop.
		if err == nil && !strings.HasPrefix(out, "# ") {
			err = errors.New(out)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot trace %s: %w", p.flow(), err)
		}
		delivered = append(delivered, strings.Contains(out, fmt.Sprintf("output(%q)", p.To.PortID)))
	}
	return delivered, nil
}

// call is ovs-appctl without a process for each command. net/rpc/jsonrpc cannot
// send several parameters.
func call(conn net.Conn, method string, params ...string) (string, error) {
	request := struct {
		ID     int      `json:"id"`
		Method string   `json:"method"`
		Params []string `json:"params"`
	}{Method: method, Params: params}
	if err := errors.Join(conn.SetDeadline(time.Now().Add(toolLimit)), json.NewEncoder(conn).Encode(request)); err != nil {
		return "", err
	}
	var response struct{ Result, Error string }
	if err := json.NewDecoder(conn).Decode(&response); err != nil {
		return "", err
	}
	if response.Error != "" {
		return "", errors.New(response.Error)
	}
	return response.Result, nil
}
