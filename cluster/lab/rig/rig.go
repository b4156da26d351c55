// Package rig runs the provider's controllers for a test, against a real API
// server and a cloud behind recording proxies. The cloud is the simulator, or
// real Neutron when built with the e2e tag.
//
// Each test gets a namespace, a project and a provider of its own, so tests run
// in parallel and may kill their provider.
package rig

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/dnstest"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/internal/clients/dns"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// These are set by Main.
var (
	apiServer *rest.Config
	kube      client.Client
)

// The scheme is global, so it must be complete before any test runs.
func init() {
	utilruntime.Must(errors.Join(v1alpha1.AddToScheme(scheme.Scheme), guardrailsv1.AddToScheme(scheme.Scheme)))
}

// Main runs a package's tests around one API server that has the provider's CRDs.
// A Sampled run leaves out the tests that are given.
func Main(m *testing.M, cloudBlind ...func(*testing.T)) {
	ctrl.SetLogger(logr.Discard())
	// Tests mostly wait, so more can run than there are cores. A flag still wins.
	if err := flag.Set("test.parallel", parallel); err != nil {
		panic(err)
	}
	flag.Parse()
	if err := leaveOut(cloudBlind); err != nil {
		panic(err)
	}
	env, err := StartAPIServer("KUBEBUILDER_ASSETS")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	apiServer = env.Config
	code := 1
	if kube, err = client.New(apiServer, client.Options{}); err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	if err := env.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

// A Rig is one test's world. Its methods end the test on failure.
type Rig struct {
	// Namespace holds the Secret "openstack" and the ProviderConfig "default".
	Namespace string
	Kube      client.Client
	// Project acts in the cloud by hand, past the proxies. So does Admin.
	Project *raw.Project
	Admin   *raw.Client
	// AdminCloud is the admin's credentials, for SetCloud.
	AdminCloud raw.Cloud
	// These see all of the provider's requests. On a cloud without Nova, that one leads nowhere.
	Neutron, Keystone, Nova *proxy.Proxy
	// Sim is set by the Simulated option.
	Sim *sim.Cloud

	t        *testing.T
	provider *provider
}

// An Option changes a rig.
type Option func(*options)

type options struct {
	settings reconciler.Settings
	sim      *sim.Cloud
	stopped  bool
}

// Poll sets the poll interval. By default it is so long that only a watch or a
// retry can explain progress.
func Poll(d time.Duration) Option { return func(o *options) { o.settings.PollInterval = d } }

// Tune changes any of the provider's settings.
func Tune(change func(*reconciler.Settings)) Option { return func(o *options) { change(&o.settings) } }

// DNS makes the provider ask this server, often. Without it, no query is sent anywhere.
func DNS(s *dnstest.Server) Option {
	return func(o *options) { o.settings.DNS.Servers = []netip.AddrPort{s.Addr} }
}

// Simulated uses a simulator with these options, even under the e2e tag.
func Simulated(with ...sim.Option) Option { return func(o *options) { o.sim = sim.New(with...) } }

// Stopped leaves it to the test to Start the provider.
func Stopped() Option { return func(o *options) { o.stopped = true } }

// New makes the test parallel, and gives it a rig with a running provider.
func New(t *testing.T, with ...Option) *Rig {
	t.Helper()
	t.Parallel()
	o := options{settings: reconciler.Settings{
		PollInterval: time.Hour, RequestTimeout: time.Minute, OwnerGracePeriod: time.Hour, ReconcilesPerCloud: 4,
		SettleTime: 100 * time.Millisecond, BatchWindow: 20 * time.Millisecond,
		DNS: dns.Settings{MinTTL: 100 * time.Millisecond, Timeout: 20 * time.Second},
	}}
	o.settings.TenantHosts, _ = neutron.ParseGuard([]string{"127.0.0.0/8"})
	for _, option := range with {
		option(&o)
	}
	r := &Rig{t: t, Kube: kube, Sim: o.sim, provider: &provider{settings: o.settings}}
	var err error
	r.AdminCloud, err = raw.ParseCloud(cloudsYAML(t, r.Sim), "admin")
	r.Must(err)
	r.Admin, err = r.AdminCloud.Login(t.Context())
	r.Must(err)
	r.join()
	t.Cleanup(r.explainFailure)
	if !o.stopped {
		r.Start()
	}
	return r
}

// Neighbour returns a rig for another namespace, with a project and proxies of
// its own, under the same provider. Call it before Start.
func (r *Rig) Neighbour() *Rig {
	r.t.Helper()
	n := &Rig{t: r.t, Kube: r.Kube, Admin: r.Admin, AdminCloud: r.AdminCloud, Sim: r.Sim, provider: r.provider}
	n.join()
	return n
}

// join makes the rig's namespace, project, proxies and config.
func (r *Rig) join() {
	r.t.Helper()
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	r.Must(r.Kube.Create(r.t.Context(), ns))
	r.Namespace = ns.Name
	r.provider.namespaces = append(r.provider.namespaces, ns.Name)
	r.Label(ownerLabel, r.provider.namespaces[0])

	var err error
	r.Project, err = r.Admin.NewProject(r.t.Context())
	r.Must(err)
	r.t.Cleanup(func() {
		if err := r.Project.Delete(context.Background()); err != nil {
			r.t.Errorf("cannot delete the test's project: %v", err)
		}
	})
	r.Neutron, err = proxy.Start(r.Admin.NetworkURL)
	r.Must(err)
	r.t.Cleanup(r.Neutron.Close)
	r.Neutron.Overlook("/v2.0/extensions") // A config asks once for each login, whenever that is.
	r.Keystone, err = proxy.Start(r.Admin.AuthURL)
	r.Must(err)
	r.t.Cleanup(r.Keystone.Close)
	r.Nova, err = proxy.Start(cmp.Or(r.Admin.ComputeURL, r.Admin.NetworkURL))
	r.Must(err)
	r.t.Cleanup(r.Nova.Close)

	r.SetCloud(r.Project.Cloud)
	r.Apply(`{kind: ProviderConfig, metadata: {name: default}, spec: {credentials: {secretRef: {name: openstack, key: clouds.yaml}}}}`)
}

// Label sets a label of the rig's namespace.
func (r *Rig) Label(key, value string) {
	r.t.Helper()
	ns := applycorev1.Namespace(r.Namespace).WithLabels(map[string]string{key: value})
	r.Must(r.Kube.Apply(r.t.Context(), ns, client.FieldOwner(key)))
}

// Via returns the proxies, for a clouds.yaml.
func (r *Rig) Via() raw.Endpoints {
	return raw.Endpoints{AuthURL: r.Keystone.URL, NetworkURL: r.Neutron.URL, ComputeURL: r.Nova.URL}
}

// SetCloud puts credentials in the Secret "openstack", routed through the proxies.
func (r *Rig) SetCloud(c raw.Cloud) {
	r.t.Helper()
	r.SetSecret("openstack", map[string][]byte{"clouds.yaml": c.Via(r.Via()).YAML("test")})
}

// SetSecret creates or replaces a Secret's data.
func (r *Rig) SetSecret(name string, data map[string][]byte) {
	r.t.Helper()
	secret := applycorev1.Secret(name, r.Namespace).WithData(data)
	r.Must(r.Kube.Apply(r.t.Context(), secret, client.FieldOwner(fieldOwner), client.ForceOwnership))
	r.awaitSeen("Secret", client.ObjectKey{Namespace: r.Namespace, Name: name}, *secret.ResourceVersion)
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// cloudsYAML serves a simulator unless the test is to use real Neutron, and
// returns the cloud's clouds.yaml.
func cloudsYAML(t *testing.T, simulator *sim.Cloud) []byte {
	t.Helper()
	if simulator == nil && Real {
		data, err := os.ReadFile(os.Getenv("OS_CLIENT_CONFIG_FILE"))
		if err != nil {
			t.Fatalf("OS_CLIENT_CONFIG_FILE must name a real cloud, as it does under make e2e: %v", err)
		}
		return data
	}
	if simulator == nil {
		simulator = sim.New()
	}
	server := httptest.NewServer(simulator)
	t.Cleanup(server.Close)
	return simulator.CloudsYAML(server.URL)
}

func (r *Rig) explainFailure() {
	if !r.t.Failed() {
		return
	}
	const most = 40
	requests := r.Neutron.Requests()
	var lines []string
	for _, req := range requests[max(0, len(requests)-most):] {
		lines = append(lines, req.String())
	}
	r.t.Logf("the last requests to Neutron:\n%s", strings.Join(lines, "\n"))
}
