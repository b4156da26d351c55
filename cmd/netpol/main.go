// Command netpol checks, explains, previews, draws and imports network policies.
package main

import (
	"context"
	"os"

	"github.com/provider-neutron/provider-neutron/internal/netpol/cli"
)

// No command changes anything, so an interrupt or a closed pipe may end one at once,
// as they do by default.
func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
}
