package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/lockfile"
	"github.com/provider-neutron/provider-neutron/cluster/lab/node"
)

// stopLimit is how long a supervisor may take to obey SIGTERM.
const stopLimit = time.Minute

// Down stops the lab, if it is up or starting, and removes all but its logs.
func (l Lab) Down(ctx context.Context) error {
	lock, err := lockfile.Try(l.lockPath())
	if err == nil {
		l.Out.Say("Lab %q is not up%s.", l.Name, l.othersUp())
		return errors.Join(l.clear(), lock.Close())
	}
	if !errors.Is(err, lockfile.ErrHeld) {
		return err
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if err := l.signalHolder(signal); err != nil {
			return fmt.Errorf("cannot stop lab %q: %w", l.Name, err)
		}
		wait, cancel := context.WithTimeout(ctx, stopLimit)
		lock, err := lockfile.Acquire(wait, l.lockPath())
		cancel()
		if err == nil {
			l.sayDown()
			return errors.Join(l.clear(), lock.Close())
		}
		if ctx.Err() != nil {
			return err
		}
	}
	return fmt.Errorf("cannot stop lab %q: a process still holds %s", l.Name, l.lockPath())
}

func (l Lab) signalHolder(signal syscall.Signal) error {
	content, err := os.ReadFile(l.lockPath())
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(content)))
	if err != nil || pid <= 1 {
		return fmt.Errorf("%s holds no process id", l.lockPath())
	}
	if err := syscall.Kill(pid, signal); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

func (l Lab) sayDown() {
	l.Out.Say("Lab %q is down. Its logs are in %s.", l.Name, l.path(logsDir))
}

// clear removes all but the logs.
func (l Lab) clear() error {
	entries, err := os.ReadDir(l.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, e := range entries {
		if e.Name() != logsDir {
			err = errors.Join(err, os.RemoveAll(l.path(e.Name())))
		}
	}
	return err
}

// Pods lists the processes that run for Deployments.
func (l Lab) Pods() ([]node.Record, error) {
	if _, err := l.State(); err != nil {
		return nil, err
	}
	return node.Records(l.path(podsDir))
}

// Kill sends SIGKILL to each replica of "provider" or "function". The lab starts
// them again.
func (l Lab) Kill(role string) error {
	pods, err := l.Pods()
	if err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(p node.Record) bool { return p.Role != role })
	if len(pods) == 0 {
		return fmt.Errorf("no %s is running in lab %q: it is not installed, or is about to restart", role, l.Name)
	}
	for _, p := range pods {
		if err := syscall.Kill(p.PID, syscall.SIGKILL); err != nil {
			return fmt.Errorf("cannot kill %s: %w", p.Name, err)
		}
		l.Out.Say("Killed %s (process %d). The lab starts it again.", p.Name, p.PID)
	}
	return nil
}

// Logs returns the names of the lab's logs.
func (l Lab) Logs() ([]string, error) {
	files, err := fs.Glob(os.DirFS(l.path(logsDir)), "*.log")
	if err != nil || len(files) == 0 {
		return nil, fmt.Errorf("lab %q has no logs, since it has not been up: start it with `%s`%s", l.Name, l.makeCommand("lab-up"), l.othersUp())
	}
	for i, f := range files {
		files[i] = strings.TrimSuffix(f, ".log")
	}
	return files, nil
}

// PrintLog copies a log to w and, if follow is set, what is added until ctx ends.
func (l Lab) PrintLog(ctx context.Context, w io.Writer, name string, follow bool) error {
	names, err := l.Logs()
	if err != nil {
		return err
	}
	if !slices.Contains(names, name) {
		return fmt.Errorf("lab %q has no log %q: it has %s", l.Name, name, strings.Join(names, ", "))
	}
	f, err := os.Open(l.path(logsDir, name+".log"))
	if err != nil {
		return err
	}
	defer f.Close()
	for {
		if _, err := io.Copy(w, f); err != nil || !follow {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second / 4):
		}
	}
}
