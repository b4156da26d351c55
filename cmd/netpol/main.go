// Command netpol checks, explains, previews, draws and imports network policies.
package main

import (
	"context"
	"os"
	"os/signal"

	"github.com/provider-neutron/provider-neutron/internal/cli"
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return cli.Run(ctx, os.Args[1:], cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv})
}
