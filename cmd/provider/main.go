// Command provider is the Crossplane provider for Neutron security groups.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/alecthomas/kong"
	_ "golang.org/x/crypto/x509roots/fallback" // The image holds nothing but this program.
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/provider-neutron/provider-neutron/internal/clients/dns"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/version"
)

// drainTimeout leaves room to release the lease in a pod's 30 seconds of grace.
const drainTimeout = 20 * time.Second

// dnsTimeout is the longest that a new name can delay its object's first reconcile.
const dnsTimeout = 5 * time.Second

// gcPercent lets the heap grow by a third of what is live, where Go would let it double.
// The provider mostly waits, so it has more processor time to spare than memory.
const gcPercent = 33

type cli struct {
	Poll               time.Duration `default:"1m"    env:"POLL_INTERVAL"        help:"Longest time between two checks of a resource for drift."`
	PortWatchInterval  time.Duration `default:"3s"    env:"PORT_WATCH_INTERVAL"  help:"Time between two looks for new and changed ports in a project that has attachments. 0 leaves them to polls."`
	RequestTimeout     time.Duration `default:"1m"    env:"REQUEST_TIMEOUT"      help:"Time allowed for one request to OpenStack."`
	OwnerGracePeriod   time.Duration `default:"10m"   env:"OWNER_GRACE_PERIOD"   help:"How long a rule stays after its SecurityGroupRule has vanished, as during a restore."`
	ReconcilesPerCloud int           `default:"8"     env:"RECONCILES_PER_CLOUD" help:"How many resources of each kind are reconciled at once against one cloud."`
	BatchWindow        time.Duration `default:"400ms" env:"BATCH_WINDOW" help:"How long a new SecurityGroupRule waits for another of its group, to be added in one request. 0 adds each on its own."`
	LeaderElection     bool          `default:"true"  env:"LEADER_ELECTION"      help:"Elect one active replica. Two writers, as in a rolling update, can store a rule twice." negatable:"" short:"l"`
	PodName            string        `env:"POD_NAME"             help:"Name of this pod. With it, a restarted container need not wait for its own lease to expire."`
	MetricsAddress     string        `default:":8080" env:"METRICS_ADDRESS"      help:"Address of /metrics, or 0 for none."`
	HealthAddress      string        `default:":8081" env:"HEALTH_ADDRESS"       help:"Address of /healthz and /readyz, or 0 for none."`
	PprofAddress       string        `default:"0"     env:"PPROF_ADDRESS"        help:"Address of /debug/pprof, or 0 for none. It has no authentication."`
	Debug              bool          `short:"d"       env:"DEBUG"                help:"Log each reconcile."`

	WebhookAddress    string `default:":9443" env:"WEBHOOK_ADDRESS" help:"Address of the webhook that refuses to uninstall packages in use, or 0 for none."`
	TLSServerCertsDir string `env:"TLS_SERVER_CERTS_DIR" help:"Directory that holds the webhook's tls.crt and tls.key. Crossplane sets it. Without it there is no webhook." placeholder:"DIR"`

	RequestLimit []string `env:"REQUEST_LIMIT" help:"Most requests a second to each Neutron, or with a URL to that one. 0 is no limit, which is the default." placeholder:"[URL=]RATE"`
	TenantHosts  []string `env:"TENANT_HOSTS" help:"The only hosts that a namespaced ProviderConfig may lead to. The default is all but loopback, link-local, multicast and metadata addresses." placeholder:"NAME|PREFIX"`

	DNSServer      []string      `env:"DNS_SERVER"    help:"Addresses of the resolvers for remote.fqdns, in place of those in /etc/resolv.conf." name:"dns-server" placeholder:"IP[:PORT]"`
	DNSMinTTL      time.Duration `default:"30s" env:"DNS_MIN_TTL" help:"Shortest time between two look-ups of a name, whatever its TTL." name:"dns-min-ttl"`
	DNSGracePeriod time.Duration `default:"10m" env:"DNS_GRACE_PERIOD" help:"How long an address stays allowed after it has left a name's answer." name:"dns-grace-period"`

	Version kong.VersionFlag `help:"Print the version and exit."`
}

func (c *cli) Validate() error {
	if c.Poll <= 0 || c.RequestTimeout <= 0 || c.ReconcilesPerCloud <= 0 || c.OwnerGracePeriod < 0 || c.BatchWindow < 0 || c.PortWatchInterval < 0 {
		return errors.New("--poll, --request-timeout and --reconciles-per-cloud must be above 0, and --owner-grace-period, --batch-window and --port-watch-interval at least 0")
	}
	if c.DNSMinTTL < time.Second || c.DNSGracePeriod < 0 {
		return errors.New("--dns-min-ttl must be at least 1s, and --dns-grace-period at least 0")
	}
	return nil
}

func (c *cli) dns() (dns.Settings, error) {
	s := dns.Settings{MinTTL: c.DNSMinTTL, Grace: c.DNSGracePeriod, Timeout: dnsTimeout}
	for _, text := range c.DNSServer {
		server, err := dns.ParseServer(text)
		if err != nil {
			return s, fmt.Errorf("--dns-server: %w", err)
		}
		s.Servers = append(s.Servers, server)
	}
	if len(s.Servers) == 0 {
		s.Servers = dns.ServersIn("/etc/resolv.conf")
	}
	return s, nil
}

func (c *cli) Run() error {
	log := zap.New(zap.UseDevMode(c.Debug)).WithName("provider-neutron")
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	names, err := c.dns()
	if err != nil {
		return err
	}
	limits, err := neutron.ParseLimits(c.RequestLimit)
	if err != nil {
		return fmt.Errorf("--request-limit: %w", err)
	}
	tenantHosts, err := neutron.ParseGuard(c.TenantHosts)
	if err != nil {
		return fmt.Errorf("--tenant-hosts: %w", err)
	}
	cfg, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	log.Info("Starting", "version", version.Version, "poll", c.Poll.String(), "dnsServers", fmt.Sprint(names.Servers))
	o := ctrl.Options{
		Metrics:                metrics.Options{BindAddress: c.MetricsAddress},
		HealthProbeBindAddress: c.HealthAddress,
		PprofBindAddress:       c.PprofAddress,
	}
	if c.LeaderElection {
		if err := elect(&o, cfg, c.PodName); err != nil {
			return err
		}
	}
	settings := reconciler.Settings{
		PollInterval:       c.Poll,
		PortWatchInterval:  c.PortWatchInterval,
		RequestTimeout:     c.RequestTimeout,
		RequestLimits:      limits,
		TenantHosts:        tenantHosts,
		OwnerGracePeriod:   c.OwnerGracePeriod,
		ReconcilesPerCloud: c.ReconcilesPerCloud,
		SettleTime:         c.RequestTimeout / 4,
		BatchWindow:        c.BatchWindow,
		NewGroupDelay:      500 * time.Millisecond,
		TakeBackDelay:      20 * time.Second,
		DrainTimeout:       drainTimeout,
		DNS:                names,
	}
	g, ctx := errgroup.WithContext(ctrl.SetupSignalHandler())
	g.Go(func() error { return c.serveWebhook(ctx, cfg) })
	g.Go(func() error { return controller.Run(ctx, cfg, o, settings) })
	return g.Wait()
}

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx := kong.Parse(&cli{}, kong.Name("provider"), kong.Description("The Crossplane provider for OpenStack Neutron security groups."),
		kong.Vars{"version": version.Version})
	ctx.FatalIfErrorf(ctx.Run())
}
