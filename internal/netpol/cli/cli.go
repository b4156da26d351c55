// Package cli is netpol's commands. They read files and clouds, and print; what
// they print is decided by the function's compiler and the provider's planner.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/version"
)

// An Env is all that a command has of its process.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string

	stdinRead bool
	// guardrails are kept by path, since two policies may share them from a pipe.
	guardrails map[string]guardrailsFile
}

// An exitCode ends a command that has said all that there is to say.
type exitCode int //nolint:errname // It is an outcome more than a fault.

// The exit codes beside 0.
//
//nolint:errname // They are outcomes too.
const (
	// exitNo is an answer: the connection is denied, the plan has changes, a policy is not enforced, or something was found.
	exitNo exitCode = 1
	// exitError is for any fault.
	exitError exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

type root struct {
	Audit   auditCmd   `cmd:"" help:"Find what is open, unused or a trap in a project."`
	Check   checkCmd   `cmd:"" help:"Validate policies and run their tests."`
	Render  renderCmd  `cmd:"" help:"Print the rules that a policy compiles to."`
	Explain explainCmd `cmd:"" help:"Say whether a connection passes, and why."`
	Plan    planCmd    `cmd:"" help:"Show what a change does to traffic, rules and quota."`
	Test    testCmd    `cmd:"" help:"Say whether a policy holds on its real ports."`
	Graph   graphCmd   `cmd:"" help:"Draw policies, or a project as it is."`
	Import  importCmd  `cmd:"" help:"Write a policy from groups that exist."`
	Learn   learnCmd   `cmd:"" help:"Write the flows that packet logs show to be in use."`
	Replay  replayCmd  `cmd:"" help:"List the logged connections that a policy would drop."`

	Completion completionCmd `cmd:"" help:"Print the script that completes netpol in a shell."`

	Version kong.VersionFlag `help:"Print the version and exit."`
}

const rootHelp = `Audit OpenStack projects. Learn, check, explain, preview, test, draw and import their network policies.

Examples:

	netpol audit --cloud prod
	netpol check policy.yaml
	netpol explain policy.yaml --from web --to db --service postgres
	netpol plan old.yaml new.yaml
	netpol test policy.yaml --cloud prod
	kubectl get cloudnetworkpolicy shop -o yaml | netpol render -

The exit code is 2 for any error.`

// Run runs one command line, and returns its exit code.
func Run(ctx context.Context, args []string, env Env) int {
	exited := -1
	parser := kong.Must(&root{},
		kong.Name("netpol"),
		kong.Description(rootHelp),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.Vars{"version": "netpol " + version.Version},
		kong.Writers(env.Stdout, env.Stderr),
		kong.Exit(func(code int) { exited = code }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(&env),
	)
	if len(args) == 0 {
		args = []string{"help"}
	}
	if env.Getenv(completionLine) != "" {
		return complete(parser)
	}
	if args[0] == "help" {
		args = append(args[1:len(args):len(args)], "--help")
	}
	command, err := parser.Parse(args)
	if exited >= 0 {
		return exited
	}
	if err == nil {
		err = command.Run()
	}
	return env.finish(err)
}

// finish prints what is left to say of a command's error, and returns the exit code.
func (e *Env) finish(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if problems, ok := errors.AsType[manifest.Problems](err); ok {
		e.printProblems(e.Stderr, problems)
		return int(exitError)
	}
	fmt.Fprintln(e.Stderr, "netpol:", printableLines(err.Error()))
	if usage, ok := errors.AsType[*kong.ParseError](err); ok {
		name := "netpol"
		if usage.Context != nil && usage.Context.Selected() != nil {
			name += " " + usage.Context.Selected().Name
		}
		fmt.Fprintf(e.Stderr, "See \"%s --help\".\n", name)
	}
	return int(exitError)
}
