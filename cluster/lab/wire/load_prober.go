package wire

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// maxWaiting bounds the attempts in flight. The switch reads a host's packets from a
	// queue of some 250, and must not lose any there just because it was kept waiting.
	maxWaiting = 50
	// maxAttempts bounds a prober that nobody stops.
	maxAttempts = 200_000
)

// A Tally is what became of a prober's attempts.
type Tally struct {
	// Answered attempts lost no packet. Slow counts those of them that took over a second.
	Answered, Slow int
	// Lost attempts had their SYN or its answer dropped, even if TCP's retry got through.
	Lost []Attempt
	// Refused attempts were answered with a reset.
	Refused int
	// Skipped counts the attempts that were not made, since too many others were waiting.
	Skipped int
	// LastAnswered is when the last of the answered attempts began.
	LastAnswered time.Time
}

// Attempts counts the attempts that were made.
func (t Tally) Attempts() int { return t.Answered + len(t.Lost) + t.Refused }

// An Attempt is one try at a new connection.
type Attempt struct {
	To    netip.AddrPort
	Began time.Time
}

// A Probing says what a prober tries.
type Probing struct {
	// To are tried in turn. They must be on one host, so that answers come in order.
	To    []netip.AddrPort
	Every time.Duration
	// Closed says that no answer is expected, so an attempt is not waited for: it is
	// lost when TCP is about to repeat its SYN.
	Closed bool
}

// A Prober opens TCP connections at a steady rate, and resets each once it is open.
//
// It tells a dropped packet from a slow machine by what the kernel saw, and not by a
// timeout. See handshake.
type Prober struct {
	mu sync.Mutex
	// ended holds what no Take has had yet. It is complete for all that began before horizon.
	ended   []ending
	horizon time.Time
	err     error
}

type ending struct {
	Attempt

	outcome outcome
}

// StartProber probes until ctx ends.
func (h *Host) StartProber(ctx context.Context, how Probing) *Prober {
	p := &Prober{}
	go func() {
		err := p.run(ctx, h, how)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.err = fmt.Errorf("the prober on %s has stopped: %w", h.Name, err)
	}()
	return p
}

func (p *Prober) run(ctx context.Context, from *Host, how Probing) error {
	var waiting []*handshake
	defer func() {
		for _, s := range waiting {
			s.close()
		}
	}()
	for n := range maxAttempts {
		ended, err := review(waiting, how.Closed)
		waiting = slices.DeleteFunc(waiting, func(s *handshake) bool { return s.socket == nil })
		if err != nil {
			return err
		}
		next := Attempt{To: how.To[n%len(how.To)], Began: time.Now()}
		if len(waiting) < maxWaiting {
			s, err := beginHandshake(from, next)
			if err != nil {
				return err
			}
			waiting = append(waiting, s)
		} else {
			ended = append(ended, ending{next, skipped})
		}
		p.mu.Lock()
		p.ended, p.horizon = append(p.ended, ended...), waiting[0].Began
		p.mu.Unlock()
		if err := nextTick(ctx, how.Every); err != nil {
			return err
		}
	}
	return errors.New("it has made all the attempts that it may")
}

// review closes the handshakes whose outcome is known. It looks at the newest first, so
// that one which is still waiting was so after the later ones had been answered.
func review(waiting []*handshake, closed bool) ([]ending, error) {
	var ended []ending
	var lastAnswered time.Time
	for _, s := range slices.Backward(waiting) {
		tcp, err := readTCP(s.socket)
		if err != nil {
			return nil, err
		}
		o := s.judge(tcp, lastAnswered)
		switch {
		case o == pending && closed && time.Since(s.Began) > firstRetry:
			o = lost
		case o == pending:
			continue
		case o != lost && lastAnswered.IsZero():
			lastAnswered = s.Began
		}
		s.close()
		ended = append(ended, ending{s.Attempt, o})
	}
	return ended, nil
}

// Take waits for the outcome of every attempt so far, and returns those that no
// earlier call has.
func (p *Prober) Take(ctx context.Context) (Tally, error) { return p.TakeUntil(ctx, time.Now()) }

// TakeUntil is like Take, for the attempts that begin before a time.
func (p *Prober) TakeUntil(ctx context.Context, until time.Time) (Tally, error) {
	err := pollLoad(ctx, &p.mu, func() (bool, error) { return p.horizon.After(until), p.err })
	if err != nil {
		return Tally{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	slices.SortFunc(p.ended, func(a, b ending) int { return a.Began.Compare(b.Began) })
	var t Tally
	for ; len(p.ended) > 0 && !p.ended[0].Began.After(until); p.ended = p.ended[1:] {
		t.add(p.ended[0])
	}
	return t, nil
}

func (t *Tally) add(e ending) {
	switch e.outcome {
	case slow:
		t.Slow++
		fallthrough
	case answered:
		t.Answered++
		t.LastAnswered = e.Began
	case refused:
		t.Refused++
	case skipped:
		t.Skipped++
	default:
		t.Lost = append(t.Lost, e.Attempt)
	}
}

// pollLoad calls done with the lock held, until it says so or fails.
func pollLoad(ctx context.Context, mu *sync.Mutex, done func() (bool, error)) error {
	for {
		mu.Lock()
		ok, err := done()
		mu.Unlock()
		if ok || err != nil {
			return err
		}
		if err := nextTick(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

// nextTick sleeps until the next multiple of an interval. So all loads send at the same
// moments, and the switch wakes less often.
func nextTick(ctx context.Context, every time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(time.Now().Truncate(every).Add(every))):
		return nil
	}
}
