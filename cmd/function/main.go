// Command function serves function-network-policy, the composition function
// that turns a network policy into security groups.
package main

import (
	"fmt"

	"github.com/alecthomas/kong"
	sdk "github.com/crossplane/function-sdk-go"

	"github.com/provider-neutron/provider-neutron/internal/function"
	"github.com/provider-neutron/provider-neutron/internal/version"
)

type cli struct {
	Address            string `default:":9443" env:"GRPC_ADDRESS" help:"Address at which to serve gRPC."`
	MetricsAddress     string `default:":8080" env:"METRICS_ADDRESS" help:"Address at which to serve metrics. Empty serves none."`
	TLSServerCertsDir  string `env:"TLS_SERVER_CERTS_DIR" help:"Directory that holds tls.crt, tls.key and the ca.crt that clients are checked against." placeholder:"DIR"`
	Insecure           bool   `help:"Serve without TLS, for crossplane render."`
	MaxRecvMessageSize int    `default:"32" help:"Largest request in MiB. A request holds every composed group with its status."`

	Debug   bool             `help:"Log each request." short:"d"`
	Version kong.VersionFlag `help:"Print the version and exit."`
}

func (c *cli) Run() error {
	log, err := sdk.NewLogger(c.Debug)
	if err != nil {
		return fmt.Errorf("cannot create logger: %w", err)
	}
	return sdk.Serve(function.New(log),
		sdk.Listen("tcp", c.Address),
		sdk.WithMetricsServer(c.MetricsAddress),
		sdk.MTLSCertificates(c.TLSServerCertsDir),
		sdk.Insecure(c.Insecure),
		sdk.MaxRecvMessageSize(c.MaxRecvMessageSize<<20),
	)
}

func main() {
	ctx := kong.Parse(&cli{},
		kong.Name("function-network-policy"),
		kong.Description("A Crossplane composition function that compiles a network policy into Neutron security groups."),
		kong.Vars{"version": version.Version},
	)
	ctx.FatalIfErrorf(ctx.Run())
}
