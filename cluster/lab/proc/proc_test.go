package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const parentDirVariable = "PROC_TEST_PARENT_DIR"

// TestMain lets the test binary play a parent that is about to be killed.
func TestMain(m *testing.M) {
	if dir := os.Getenv(parentDirVariable); dir != "" {
		c := shell("child", "sleep 600 & echo started; wait")
		c.Stdout = os.Stdout
		if err := NewGroup(dir).Run(context.Background(), c); err != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func shell(name, script string) Command {
	return Command{Name: name, Path: "sh", Args: []string{"-c", script}}
}

func newGroup(t *testing.T) *Group {
	t.Helper()
	g := NewGroup(t.TempDir())
	t.Cleanup(g.Stop)
	return g
}

// logged checks that a process has written the text.
func logged(g *Group, name, text string) Check {
	return func(context.Context) error {
		if !strings.Contains(Tail(g.LogPath(name)), text) {
			return errors.New("not logged yet")
		}
		return nil
	}
}

// witness returns a pipe. Its reader sees EOF only when each process that
// inherited the writer is gone.
func witness(t *testing.T) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	if err := r.SetReadDeadline(time.Now().Add(2 * time.Minute)); err != nil {
		t.Fatal(err)
	}
	return r, w
}

func awaitEOF(t *testing.T, r io.Reader) {
	t.Helper()
	if _, err := io.Copy(io.Discard, r); err != nil {
		t.Fatalf("a descendant is still alive: %v", err)
	}
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	r, w := witness(t)
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env, parent.Stdout = append(os.Environ(), parentDirVariable+"="+t.TempDir()), w
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	w.Close()
	if _, err := r.Read(make([]byte, 1)); err != nil {
		t.Fatalf("the grandchild did not start: %v", err)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	awaitEOF(t, r)
}

func TestStopKillsWhatIgnoresSIGTERM(t *testing.T) {
	g := newGroup(t)
	r, w := witness(t)
	c := shell("stubborn", "trap '' TERM; sleep 600 & echo started >&2; wait")
	c.Stdout, c.Grace = w, time.Millisecond
	if _, err := g.Serve(t.Context(), c, logged(g, c.Name, "started")); err != nil {
		t.Fatal(err)
	}
	w.Close()
	g.Stop()
	awaitEOF(t, r)

	if _, err := g.Start(c); !errors.Is(err, ErrStopped) {
		t.Errorf("Start after Stop: got %v, want ErrStopped", err)
	}
}

func TestStopGoesInReverseOrder(t *testing.T) {
	g := newGroup(t)
	order := filepath.Join(t.TempDir(), "order")
	for _, name := range []string{"database", "server", "client"} {
		c := shell(name, `trap 'echo `+name+` >>"$ORDER"; exit' TERM; sleep 600 & echo started; wait`)
		c.Env, c.Grace = []string{"ORDER=" + order}, time.Minute
		if _, err := g.Serve(t.Context(), c, logged(g, name, "started")); err != nil {
			t.Fatal(err)
		}
	}
	g.Stop()
	got, _ := os.ReadFile(order)
	if diff := cmp.Diff("client\nserver\ndatabase\n", string(got)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestFailuresShowTheLog(t *testing.T) {
	const script = "seq 100; echo the cause >&2; exit 3"
	never := func(context.Context) error { return errors.New("not ready") }
	cases := map[string]func(*Group) error{
		"Run": func(g *Group) error { return g.Run(t.Context(), shell("job", script)) },
		"Serve": func(g *Group) error {
			_, err := g.Serve(t.Context(), shell("job", script), never)
			return err
		},
	}
	for name, fail := range cases {
		t.Run(name, func(t *testing.T) {
			err := fail(newGroup(t))
			if err == nil {
				t.Fatal("got no error")
			}
			for text, want := range map[string]bool{"job": true, "exit status 3": true, "the cause": true, "    50\n": false} {
				if strings.Contains(err.Error(), text) != want {
					t.Errorf("holding %q should be %t for:\n%v", text, want, err)
				}
			}
		})
	}
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := newGroup(t).Run(ctx, shell("job", "exec sleep 600")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("INHERITED", "ours")
	cases := map[string]struct {
		reason string
		clean  bool
		env    []string
		want   string
	}{
		"Added":      {reason: "Env adds to our own.", env: []string{"GIVEN=its"}, want: "ours/its\n"},
		"Clean":      {reason: "CleanEnv hides our own.", clean: true, env: []string{"GIVEN=its"}, want: "/its\n"},
		"CleanEmpty": {reason: "An empty clean environment must not mean inheriting.", clean: true, want: "/\n"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got strings.Builder
			c := shell("env", `echo "$INHERITED/$GIVEN"`)
			c.Env, c.CleanEnv, c.Stdout = tc.env, tc.clean, &got
			if err := newGroup(t).Run(t.Context(), c); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, got.String()); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestFreePortNeverRepeats(t *testing.T) {
	// Without the bookkeeping, this many draws all but surely hold a repeat.
	seen := map[int]bool{}
	for range 1000 {
		port, err := FreePort()
		if err != nil || seen[port] {
			t.Fatalf("got port %d again, or the error %v", port, err)
		}
		seen[port] = true
	}
}
