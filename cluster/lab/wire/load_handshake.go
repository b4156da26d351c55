package wire

import (
	"fmt"
	"net/netip"
	"os"
	"time"
)

type outcome int

const (
	pending outcome = iota
	answered
	slow
	refused
	lost
	skipped
)

// firstRetry is how long TCP waits before it sends a SYN again, less some room for its clock.
const firstRetry = 900 * time.Millisecond

// A handshake is an attempt under way, on a socket that never blocks.
//
// A timeout would blame the firewall for a switch that had no CPU for a second, and so
// would a count of retries. But a slow switch still delivers all, and in order. So an
// attempt is lost only if
//
//   - later attempts were answered and it was not, or
//   - the answer was to a repeated SYN, and not to the first, or
//   - the kernel gave up.
type handshake struct {
	Attempt

	// socket is nil once it is closed.
	socket *os.File
	// overtaken is when a later attempt was first seen to be answered.
	overtaken time.Time
}

func beginHandshake(from *Host, a Attempt) (*handshake, error) {
	s := &handshake{Attempt: a}
	err := from.fromFreshPort(a.To.Addr(), func(local netip.AddrPort) (err error) {
		s.socket, err = sendSYN(local, a.To)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", a.To, err)
	}
	if err := beBrief(s.socket); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// judge returns the outcome so far. lastAnswered is when the last began of the later
// attempts that have just been answered, or zero.
func (s *handshake) judge(tcp tcpFacts, lastAnswered time.Time) outcome {
	switch {
	case tcp.reset:
		return refused
	case tcp.ended:
		return lost
	case tcp.connecting:
		return s.stillWaiting(lastAnswered)
	// An answer echoes the timestamp of its SYN, so the round trip tells which that was.
	case tcp.roundTrip >= firstRetry:
		return slow
	case tcp.repeated > 0:
		return lost
	}
	return answered
}

// stillWaiting asks for two overtakings in a row, since the switch may reorder the
// packets of one batch.
func (s *handshake) stillWaiting(lastAnswered time.Time) outcome {
	switch {
	case lastAnswered.IsZero():
	case s.overtaken.IsZero():
		s.overtaken = time.Now()
	case lastAnswered.After(s.overtaken):
		return lost
	}
	return pending
}

func (s *handshake) close() {
	_ = s.socket.Close() // Nothing was written.
	s.socket = nil
}

// tcpFacts are what the kernel knows of one end of a connection.
type tcpFacts struct {
	connecting, ended, reset bool
	roundTrip                time.Duration
	// sent and received count the segments with data, repeats included.
	sent, received, repeated int
}
