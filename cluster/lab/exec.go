package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
)

const (
	kubeCacheDir = "kube-cache"
	// interruptGrace is how long an interrupted command may take to tidy up.
	interruptGrace = 15 * time.Second
)

// An ExitError is the failure of a command that has already explained itself.
type ExitError struct{ Code int }

func (ExitError) Error() string { return "the command failed" }

// Exec replaces this process with a command that runs in the lab.
func (l Lab) Exec(argv []string) error {
	argv, env, err := l.inside(argv)
	if err != nil {
		return err
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(program, argv, env)
}

// runInside runs a command in the lab, on this process's terminal.
func (l Lab) runInside(ctx context.Context, argv []string) error {
	argv, env, err := l.inside(argv)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, interruptGrace
	err = cmd.Run()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return ExitError{Code: exit.ExitCode()}
	}
	return err
}

// inside returns the command line and environment that run argv in the lab.
func (l Lab) inside(argv []string) (line, env []string, err error) {
	s, err := l.State()
	if err != nil {
		return nil, nil, err
	}
	// env looks the program up in the lab's PATH, where we would use our own.
	return s.enter(append([]string{"env", "--"}, argv...)), l.environment(s, os.Environ()), nil
}

// environment keeps the user's variables, so that Go finds its caches, except
// those that could lead a command to the user's own cluster, cloud or registry.
func (l Lab) environment(s State, user []string) []string {
	path := []string{l.path(binDir)}
	for _, pair := range user {
		if rest, ok := strings.CutPrefix(pair, "PATH="); ok {
			path = append(path, rest)
		}
	}
	own := []string{
		"PATH=" + strings.Join(path, ":"),
		"KUBECONFIG=" + l.path(kubeconfigFile),
		"KUBECACHEDIR=" + l.path(kubeCacheDir),
		"KUBEBUILDER_ASSETS=" + s.Kubernetes,
		"DOCKER_CONFIG=" + l.path("docker"),
		"OS_CLIENT_CONFIG_FILE=" + l.path(cloudsFile),
		"OS_CLOUD=" + defaultCloudEntry,
		"LAB_ROOT=" + l.Root,
		"LAB_NAME=" + l.Name,
		"LAB_CLOUD=" + string(s.Cloud),
		fmt.Sprint("LAB_RELEASE=", s.Release),
		"LAB_REGISTRY=" + s.Registry,
	}
	foreign := []string{"OS_"}
	if s.Cloud == CloudOVN {
		own = append(own, openstack.OVNEnvironment(l.path(cloudDir))...)
		foreign = append(foreign, "OVN_", "OVS_")
	}
	kept := slices.DeleteFunc(slices.Clone(user), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(foreign, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
			slices.ContainsFunc(own, func(o string) bool { return strings.HasPrefix(o, name+"=") })
	})
	return append(kept, own...)
}
