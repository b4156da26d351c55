package wire

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// synRetries has the kernel give up after 15 seconds or so.
const synRetries = 3

// beBrief bounds a socket's SYNs, and has it close with a reset, which costs the
// switch fewer packets than a goodbye.
func beBrief(c syscall.Conn) error {
	return withDescriptor(c, func(fd int) error {
		return errors.Join(
			unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_SYNCNT, synRetries),
			unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}))
	})
}

func readTCP(c syscall.Conn) (facts tcpFacts, err error) {
	err = withDescriptor(c, func(fd int) error {
		info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
		if err != nil {
			return fmt.Errorf("cannot read TCP_INFO: %w", err)
		}
		facts = tcpFacts{
			connecting: info.State == unix.BPF_TCP_SYN_SENT, ended: info.State == unix.BPF_TCP_CLOSE,
			roundTrip: time.Duration(info.Rtt) * time.Microsecond,
			sent:      int(info.Data_segs_out), received: int(info.Data_segs_in), repeated: int(info.Total_retrans),
		}
		if !facts.ended {
			return nil
		}
		errno, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
		facts.reset = errno == int(unix.ECONNREFUSED) || errno == int(unix.ECONNRESET)
		return err
	})
	return facts, err
}

func withDescriptor(c syscall.Conn, use func(fd int) error) error {
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	err = raw.Control(func(fd uintptr) { useErr = use(int(fd)) })
	return errors.Join(err, useErr)
}
