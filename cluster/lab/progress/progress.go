// Package progress tells a waiting user what is going on.
package progress

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// heartbeat is the longest that a step stays silent.
const heartbeat = 20 * time.Second

// A Printer writes whole lines, so that steps may run in parallel and the output
// reads as well in a log as in a terminal. Goroutines may share it.
type Printer struct {
	mu sync.Mutex
	w  io.Writer
}

// New returns a Printer that writes to w.
func New(w io.Writer) *Printer { return &Printer{w: w} }

// Write passes on the output of another program.
func (p *Printer) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.w.Write(b)
}

// Say prints one line.
func (p *Printer) Say(format string, args ...any) {
	_, _ = fmt.Fprintf(p, format+"\n", args...) // Nobody is left to tell.
}

// Step runs do, and says when it starts, that it still runs, and when it is done.
// A failure is left for the caller to report.
func (p *Printer) Step(what string, do func() error) error {
	p.Say("... %s", what)
	start := time.Now()
	done := make(chan error)
	go func() { done <- do() }()
	for {
		select {
		case <-time.After(heartbeat):
			p.Say("... %s (%s so far)", what, time.Since(start).Round(time.Second))
		case err := <-done:
			if err == nil {
				p.Say("ok  %s (%s)", what, time.Since(start).Round(time.Second))
			}
			return err
		}
	}
}
