package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// An outcome is all that a command line leaves behind.
type outcome struct {
	Code           int
	Stdout, Stderr string
}

// A shell runs netpol with nothing of the test's own environment.
type shell struct {
	env   map[string]string
	stdin string
}

func (s shell) run(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := Run(t.Context(), args, Env{
		Stdin: strings.NewReader(s.stdin), Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return s.env[name] },
	})
	return outcome{code, stdout.String(), stderr.String()}
}

// file writes a temporary file, and returns its path.
func file(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
