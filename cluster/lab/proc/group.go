// Package proc runs servers and commands as child processes that never outlive
// their parent, even if it is killed.
package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// ErrStopped is returned by an attempt to start a process in a stopped Group.
var ErrStopped = errors.New("the process group is stopped")

// A Group owns processes and their log files. Goroutines may share it.
type Group struct {
	logDir string

	mu      sync.Mutex
	running []*Process
	stopped bool
}

// NewGroup returns a Group that writes NAME.log files to logDir.
func NewGroup(logDir string) *Group {
	return &Group{logDir: logDir}
}

// LogPath returns the log file of the processes of that name.
func (g *Group) LogPath(name string) string {
	return filepath.Join(g.logDir, name+".log")
}

// Start starts a process, which runs until it or the Group is stopped.
func (g *Group) Start(c Command) (*Process, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped {
		return nil, fmt.Errorf("cannot start %s: %w", c.Name, ErrStopped)
	}
	if err := os.MkdirAll(g.logDir, 0o750); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", c.Name, err)
	}
	p, err := start(c, g.LogPath(c.Name))
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", c.Name, err)
	}
	g.running = append(slices.DeleteFunc(g.running, (*Process).Exited), p)
	return p, nil
}

// Serve starts a process and awaits its readiness. The context bounds only the
// wait, not the life of a process that became ready.
func (g *Group) Serve(ctx context.Context, c Command, ready Check) (*Process, error) {
	p, err := g.Start(c)
	if err != nil {
		return nil, err
	}
	if err := p.Await(ctx, ready); err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

// Run runs a command to its end, or stops it when the context ends.
func (g *Group) Run(ctx context.Context, c Command) error {
	p, err := g.Start(c)
	if err != nil {
		return err
	}
	select {
	case <-p.Done():
		return p.Wait()
	case <-ctx.Done():
		p.Stop()
		return fmt.Errorf("%s did not finish: %w%s", c.Name, context.Cause(ctx), p.Tail())
	}
}

// Stop stops every process, the youngest first so that none loses a server that
// it needs. The Group starts nothing after that.
func (g *Group) Stop() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stopped = true
	for _, p := range slices.Backward(g.running) {
		p.Stop()
	}
	g.running = nil
}
