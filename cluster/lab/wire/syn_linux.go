package wire

import (
	"errors"
	"net/netip"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// sendSYN starts to connect. Package net would throw the socket away at a
// deadline, even if the answer had come and only this process was late.
func sendSYN(from, to netip.AddrPort) (*os.File, error) {
	fd, err := unix.Socket(family(to.Addr()), unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err = unix.Bind(fd, sockaddr(from)); err == nil {
		err = unix.Connect(fd, sockaddr(to))
	}
	if err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), "tcp"), nil
}

// awaitSYNAnswer reports whether the first SYN was accepted or refused.
func awaitSYNAnswer(socket *os.File) (bool, error) {
	conn, err := socket.SyscallConn()
	if err != nil {
		return false, err
	}
	if err := socket.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return false, err
	}
	var info *unix.TCPInfo
	var infoErr error
	ended := func(fd uintptr) bool {
		info, infoErr = unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO)
		return infoErr != nil || info.State != unix.BPF_TCP_SYN_SENT
	}
	if err = conn.Write(ended); errors.Is(err, os.ErrDeadlineExceeded) {
		err = conn.Control(func(fd uintptr) { ended(fd) })
	}
	if err := errors.Join(err, infoErr); err != nil {
		return false, err
	}
	return info.State != unix.BPF_TCP_SYN_SENT && info.Total_retrans == 0, nil
}

func family(a netip.Addr) int {
	if a.Is6() {
		return unix.AF_INET6
	}
	return unix.AF_INET
}

func sockaddr(a netip.AddrPort) unix.Sockaddr {
	if a.Addr().Is6() {
		return &unix.SockaddrInet6{Addr: a.Addr().As16(), Port: int(a.Port())}
	}
	return &unix.SockaddrInet4{Addr: a.Addr().As4(), Port: int(a.Port())}
}
