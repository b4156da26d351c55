package lockfile

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
)

func TestLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	if Held(path) {
		t.Error("a lock with no file is held")
	}
	lock, err := Try(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Try(path); !errors.Is(err, ErrHeld) || !Held(path) {
		t.Errorf("a taken lock: Try gave %v and Held %t", err, Held(path))
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Acquire(ctx, path); !errors.Is(err, context.Canceled) {
		t.Errorf("Acquire of a taken lock: got %v, want context.Canceled", err)
	}
	lock.Close()
	if Held(path) {
		t.Error("a released lock is held")
	}
}
