// Package lockfile lets processes take turns. The kernel drops a lock when the
// last descriptor of its file closes, so a crash never leaves a stale one.
package lockfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const retryInterval = 100 * time.Millisecond

// ErrHeld means that someone else has the lock.
var ErrHeld = errors.New("the lock is held")

// Try takes the lock or returns ErrHeld. Closing the file releases it.
func Try(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return lock(path, os.O_CREATE|os.O_RDWR, syscall.LOCK_EX)
}

// Acquire waits for the lock. Closing the file releases it.
func Acquire(ctx context.Context, path string) (*os.File, error) {
	for {
		f, err := Try(path)
		if !errors.Is(err, ErrHeld) {
			return f, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("cannot lock %s: %w", path, context.Cause(ctx))
		case <-time.After(retryInterval):
		}
	}
}

// Held reports whether anyone has the lock.
func Held(path string) bool {
	// A shared lock, so that two who only ask do not take each other for a holder.
	f, err := lock(path, os.O_RDONLY, syscall.LOCK_SH)
	if err == nil {
		_ = f.Close()
	}
	return errors.Is(err, ErrHeld)
}

func lock(path string, flag, how int) (*os.File, error) {
	f, err := os.OpenFile(path, flag, 0o644)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = ErrHeld
		}
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return f, nil
}
