package rig

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func TestLeashEndsItsPrograms(t *testing.T) {
	r := &Rig{t: t}
	l, err := newLeash("/bin", "sh")
	r.Must(err)
	t.Cleanup(func() { r.Must(l.close()) })

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	server := exec.CommandContext(ctx, l.path("sh"), "-c", "echo started; exec sleep 600")
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := server.StdoutPipe()
	r.Must(err)
	r.Must(server.Start())
	_, err = out.Read(make([]byte, 1))
	r.Must(err)

	r.Must(l.pipe.Close()) // As our death would.
	if err := server.Wait(); ctx.Err() != nil {
		t.Fatalf("the program outlived its leash: %v", err)
	}
	if _, err := os.Stat(l.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("want the folder gone, got %v", err)
	}
}
