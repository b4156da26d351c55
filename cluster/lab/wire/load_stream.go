package wire

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"
)

// A Pattern says which ends of a link send data.
type Pattern string

// Over TCP, an end that sends no data still acknowledges.
const (
	Download     Pattern = "download"
	Upload       Pattern = "upload"
	RequestReply Pattern = "request and reply"
)

// A Stream keeps a link busy. It has one chunk in flight at a time, so it overflows no
// queue, and it never gives up on one.
type Stream struct {
	mu sync.Mutex
	// rounds, dropped and repeats count from the start, and longest from the last Take.
	rounds, dropped, repeats int
	longest                  time.Duration
	taken                    Progress
	err                      error
}

// Progress is what a stream has done.
type Progress struct {
	Rounds int
	// Dropped counts the TCP segments with data that were sent and never arrived.
	Dropped int
	// Longest is the time of the slowest round. A busy machine adds to it.
	Longest time.Duration
	// Stalled says that data is not arriving, although it has been sent again.
	Stalled bool
}

// Start makes a round at each interval until ctx ends. A link carries one stream at a time.
func (l *Link) Start(ctx context.Context, p Pattern, every time.Duration) *Stream {
	up, down := [2]net.Conn{l.client, l.server}, [2]net.Conn{l.server, l.client}
	legs := map[Pattern][][2]net.Conn{Download: {down}, Upload: {up}, RequestReply: {up, down}}[p]
	s := &Stream{}
	go func() {
		err := s.run(ctx, legs, every)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.err = fmt.Errorf("the %s from %s has ended: %w", p, l.client.LocalAddr(), err)
	}()
	return s
}

func (s *Stream) run(ctx context.Context, legs [][2]net.Conn, every time.Duration) error {
	repeated := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.repeats++
	}
	for {
		began, dropped := time.Now(), 0
		for _, leg := range legs {
			n, err := carry(ctx, leg[0], leg[1], repeated)
			if err != nil {
				return err
			}
			dropped += n
		}
		s.mu.Lock()
		s.rounds, s.dropped, s.longest = s.rounds+1, max(s.dropped, dropped), max(s.longest, time.Since(began))
		s.mu.Unlock()
		if err := nextTick(ctx, every); err != nil {
			return err
		}
	}
}

// proof is how many rounds show that a stream flows. The first few may pass while their
// acknowledgements do not.
const proof = 5

// Take waits until the stream shows whether it flows, and returns its progress since
// the last call. It has stalled if data is sent again after this call, and has still not
// arrived when patience has passed.
func (s *Stream) Take(ctx context.Context, patience time.Duration) (Progress, error) {
	s.mu.Lock()
	goal, rounds, repeats := s.rounds+proof, s.rounds, s.repeats
	s.mu.Unlock()
	var p Progress
	var repeatedAt time.Time
	err := pollLoad(ctx, &s.mu, func() (bool, error) {
		switch {
		case s.rounds > rounds:
			rounds, repeats, repeatedAt = s.rounds, s.repeats, time.Time{}
		case s.repeats > repeats && repeatedAt.IsZero():
			repeatedAt = time.Now()
		}
		stalled := !repeatedAt.IsZero() && time.Since(repeatedAt) > patience
		if !stalled && s.rounds < goal {
			return false, s.err
		}
		p = Progress{Rounds: s.rounds - s.taken.Rounds, Dropped: s.dropped - s.taken.Dropped, Longest: s.longest, Stalled: stalled}
		s.taken, s.longest = Progress{Rounds: s.rounds, Dropped: s.dropped}, 0
		return true, nil
	})
	return p, err
}
