package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

const (
	// patience is how long a read may take before it is mentioned.
	patience = 2 * time.Second
	// reminder spaces out the lines after the first, which may go to a log.
	reminder = 10 * time.Second
)

// progress tells of a read that is taking long, until done is called. Nothing else
// may write to Stderr until then.
func (e *Env) progress(what string) (done func()) { return e.progressOf(func() string { return what }) }

// progressOf asks what to say each time.
func (e *Env) progressOf(what func() string) (done func()) {
	stop, start := make(chan struct{}), time.Now()
	var running sync.WaitGroup
	running.Go(func() {
		for wait := patience; ; wait = reminder {
			select {
			case <-stop:
				return
			case <-time.After(wait):
				fmt.Fprintf(e.Stderr, "%s (%s so far)\n", textfmt.Printable(what()), time.Since(start).Round(time.Second))
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stop)
		running.Wait()
	})
}
