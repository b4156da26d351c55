// Package cli is netpol's commands. They read files and clouds, and print; what
// they print is decided by the function's compiler and the provider's planner.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"github.com/provider-neutron/provider-neutron/internal/version"
)

// An Env is all that a command has of its process.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// An exitCode ends a command that has said all that there is to say.
type exitCode int //nolint:errname // It is an outcome more than a fault.

// The exit codes beside 0.
const (
	// exitNo is an answer: the connection is denied, or the plan has changes.
	exitNo exitCode = 1
	// exitError is for any fault.
	exitError exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

type root struct {
	Check   checkCmd   `cmd:"" help:"Validate policies and run their tests."`
	Render  renderCmd  `cmd:"" help:"Print the rules that a policy compiles to."`
	Explain explainCmd `cmd:"" help:"Say whether a connection passes, and why."`
	Plan    planCmd    `cmd:"" help:"Show what a change does to traffic, rules and quota."`
	Graph   graphCmd   `cmd:"" help:"Draw a policy."`
	Import  importCmd  `cmd:"" help:"Write a policy from groups that exist."`

	Version kong.VersionFlag `help:"Print the version and exit."`
}

// Run runs one command line, and returns its exit code.
func Run(ctx context.Context, args []string, env Env) int {
	exited := -1
	parser := kong.Must(&root{},
		kong.Name("netpol"),
		kong.Description("Check, explain, preview, draw and import OpenStack network policies."),
		kong.Vars{"version": version.Version},
		kong.Writers(env.Stdout, env.Stderr),
		kong.Exit(func(code int) { exited = code }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(&env),
	)
	command, err := parser.Parse(args)
	if exited >= 0 {
		return exited
	}
	if err == nil {
		err = command.Run()
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintln(env.Stderr, "netpol:", printableLines(err.Error()))
		return int(exitError)
	}
	return 0
}
