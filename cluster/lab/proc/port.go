package proc

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that kernels give to outgoing connections,
// one of which could take a port while its server is still starting.
const (
	firstPort = 15000
	portCount = 15000
	portTries = 200
)

// handedOut holds the ports that we returned: their servers may not listen yet.
var handedOut sync.Map

// FreePort returns a loopback TCP port that nothing listens on, and never the
// same one twice.
func FreePort() (int, error) {
	last := errors.New("all were handed out")
	for range portTries {
		port := firstPort + rand.IntN(portCount)
		if _, taken := handedOut.LoadOrStore(port, true); taken {
			continue
		}
		l, err := net.Listen("tcp", Loopback(port)) //nolint:noctx // Binding a literal address does not block.
		if err == nil {
			return port, l.Close()
		}
		last = err
	}
	return 0, fmt.Errorf("cannot find a free port: %w", last)
}

// FreePorts sets each of its arguments to a FreePort.
func FreePorts(ports ...*int) error {
	for _, p := range ports {
		var err error
		if *p, err = FreePort(); err != nil {
			return err
		}
	}
	return nil
}

// Loopback returns the address of a port on 127.0.0.1.
func Loopback(port int) string {
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
}
