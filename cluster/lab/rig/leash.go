package rig

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// leashScript stands in for a server, which envtest makes the leader of a process
// group. Only we write to the pipe, so however we die the script reads EOF.
// envtest also asks each server for --help, outside such a group.
const leashScript = `#!/bin/sh
dir=${0%/*}
if [ "$1" != --help ]; then
	exec 3<"$dir/pipe"
	(read -r _ <&3; rm -rf "$dir"; kill -s KILL -- -$$) >/dev/null 2>&1 &
fi
exec "$dir/programs/${0##*/}" "$@"
`

// A leash is a temporary folder of programs that end when this process does. envtest
// alone leaves its servers running after a panic, a timeout or Ctrl-C.
type leash struct {
	dir  string
	pipe *os.File
}

// newLeash wraps the named programs of a folder.
func newLeash(programs string, names ...string) (*leash, error) {
	programs, err := filepath.Abs(programs)
	if err != nil {
		return nil, err
	}
	l := &leash{}
	if l.dir, err = os.MkdirTemp("", "rig-"); err != nil {
		return nil, err
	}
	err = errors.Join(os.Symlink(programs, l.path("programs")), syscall.Mkfifo(l.path("pipe"), 0o600), l.writeScripts(names))
	if err == nil {
		l.pipe, err = os.OpenFile(l.path("pipe"), os.O_RDWR, 0)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(l.dir))
	}
	return l, nil
}

func (l *leash) writeScripts(names []string) error {
	// A fork meanwhile would keep a script open for writing, and so unable to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for _, name := range names {
		if err := os.WriteFile(l.path(name), []byte(leashScript), 0o700); err != nil {
			return err
		}
	}
	return nil
}

func (l *leash) path(name string) string { return filepath.Join(l.dir, name) }

func (l *leash) close() error {
	_ = l.pipe.Close() // It may be closed already.
	return os.RemoveAll(l.dir)
}
