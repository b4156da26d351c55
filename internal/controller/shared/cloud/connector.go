// Package cloud turns a resource's providerConfigRef into a logged-in client.
package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

// A Conn is a client that has logged in.
type Conn struct {
	*neutron.Client
	neutron.Session

	// Reads are shared by all that have this client, and by nobody else.
	Reads *Reads
	// Settings are those of the config.
	Settings v1alpha1.CloudSettings
}

// Project returns the project that a spec's projectID stands for.
func (c *Conn) Project(id v1alpha1.ProjectID) string { return cmp.Or(string(id), c.ProjectID) }

// A Connector keeps one client, and so one login, for each distinct set of
// credentials. It is safe for concurrent use.
type Connector struct {
	kube    client.Client
	live    client.Reader
	timeout time.Duration
	limiter *neutron.Limiter
	tenants *neutron.Guard

	mu       sync.Mutex
	accounts map[client.ObjectKey]account // By config.
}

// An account is what one version of a config and of its Secret came to.
type account struct {
	version version
	creds   credentials.Credentials
	// guard is nil for a ClusterProviderConfig, which only an admin writes.
	guard  *neutron.Guard
	client *neutron.Client
	reads  *Reads
	err    error
}

type version struct {
	secret string
	source credentials.Source
}

// NewConnector returns a connector whose clients give each request so long. The
// contents of Secrets are read from live, so that no cache holds them all.
func NewConnector(kube client.Client, live client.Reader, timeout time.Duration, limiter *neutron.Limiter, tenants neutron.Guard) *Connector {
	return &Connector{kube: kube, live: live, timeout: timeout, limiter: limiter, tenants: &tenants, accounts: map[client.ObjectKey]account{}}
}

// Config returns the config that a resource names, if it may use it.
func (c *Connector) Config(ctx context.Context, mg index.Managed) (index.Config, error) {
	return c.config(ctx, mg.GetNamespace(), mg.GetProviderConfigReference())
}

func (c *Connector) config(ctx context.Context, namespace string, ref *xpv2.ProviderConfigReference) (index.Config, error) {
	if ref == nil {
		return nil, errors.New("spec.providerConfigRef is not set")
	}
	var cfg index.Config
	key := client.ObjectKey{Name: ref.Name}
	switch ref.Kind {
	case v1alpha1.ClusterProviderConfigKind:
		cfg = &v1alpha1.ClusterProviderConfig{}
	case v1alpha1.ProviderConfigKind:
		cfg, key.Namespace = &v1alpha1.ProviderConfig{}, namespace
	default:
		return nil, fmt.Errorf("spec.providerConfigRef.kind is %q: write ProviderConfig or ClusterProviderConfig", ref.Kind)
	}

	switch err := c.kube.Get(ctx, key, cfg); {
	case kerrors.IsNotFound(err):
		return nil, fmt.Errorf("%s %q does not exist: create it, or correct spec.providerConfigRef", ref.Kind, ref.Name)
	case err != nil:
		return nil, fmt.Errorf("cannot get %s %q: %w", ref.Kind, ref.Name, err)
	case !cfg.Admits(namespace):
		return nil, fmt.Errorf("%s %q does not allow namespace %q: have it added to spec.allowedNamespaces", ref.Kind, ref.Name, namespace)
	}
	return cfg, nil
}

// Connect logs in for a resource. It first protects the config and the Secret,
// without which whatever the resource creates could not be deleted.
func (c *Connector) Connect(ctx context.Context, mg index.Managed) (*Conn, error) {
	return c.ConnectWith(ctx, mg.GetNamespace(), mg.GetProviderConfigReference())
}

// ConnectWith is Connect with any config that a namespace may use.
func (c *Connector) ConnectWith(ctx context.Context, namespace string, ref *xpv2.ProviderConfigReference) (*Conn, error) {
	cfg, err := c.config(ctx, namespace, ref)
	if err != nil {
		return nil, err
	}
	conn, err := c.connect(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", ref.Kind, ref.Name, err)
	}
	return conn, nil
}

func (c *Connector) connect(ctx context.Context, cfg index.Config) (*Conn, error) {
	a := c.account(ctx, cfg)
	if a.err != nil {
		return nil, a.err
	}
	if err := ProtectConfig(ctx, c.kube, cfg, true); err != nil {
		return nil, err
	}
	if err := ProtectSecret(ctx, c.kube, SecretKey(cfg), true); err != nil {
		return nil, err
	}
	session, err := a.client.Login(ctx)
	return &Conn{Client: a.client, Session: session, Reads: a.reads, Settings: cfg.Settings()}, err
}

// Client returns the client for a config's credentials as they are now.
func (c *Connector) Client(ctx context.Context, cfg index.Config) (*neutron.Client, error) {
	a := c.account(ctx, cfg)
	return a.client, a.err
}

// Host names the servers that a resource depends on, or is "" if they are unknown.
// It tells apart the Neutrons behind one Keystone, since one may hang alone.
func (c *Connector) Host(ctx context.Context, mg index.Managed) string {
	cfg, err := c.Config(ctx, mg)
	if err != nil {
		return ""
	}
	a := c.account(ctx, cfg)
	if a.err != nil {
		return ""
	}
	return strings.Join([]string{a.creds.AuthURL, a.creds.Region, a.creds.Interface, a.creds.NetworkEndpoint}, " ")
}

// Sharing returns the configs that have a connection's credentials.
func (c *Connector) Sharing(conn *Conn) []client.ObjectKey {
	c.mu.Lock()
	defer c.mu.Unlock()
	var configs []client.ObjectKey
	for key, a := range c.accounts {
		if a.client == conn.Client {
			configs = append(configs, key)
		}
	}
	return configs
}

// Forget drops the credentials of a config that is gone.
func (c *Connector) Forget(config client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.accounts, config)
}

func (c *Connector) account(ctx context.Context, cfg index.Config) account {
	name, settings := SecretKey(cfg), cfg.Settings()
	head := SecretMetadata()
	if err := c.kube.Get(ctx, name, head); err != nil {
		return account{err: secretFailure(name, err)}
	}
	v := version{secret: head.ResourceVersion, source: credentials.Source{
		Key: cfg.SecretRef().Key, Cloud: settings.Cloud, Region: settings.Region, CABundleKey: settings.CABundleKey,
	}}
	c.mu.Lock()
	a := c.accounts[client.ObjectKeyFromObject(cfg)]
	c.mu.Unlock()
	if a.version == v {
		return a
	}

	secret := &corev1.Secret{}
	if err := c.live.Get(ctx, name, secret); err != nil {
		return account{err: secretFailure(name, err)}
	}
	if a = (account{version: v}); cfg.GetNamespace() != "" {
		a.guard = c.tenants
	}
	if a.creds, a.err = credentials.Parse(secret.Data, v.source); a.err != nil {
		a.err = fmt.Errorf("cannot use Secret %s: %w", name, a.err)
	}
	return c.keep(client.ObjectKeyFromObject(cfg), a)
}

// keep stores an account, with the client of any other that has its credentials.
func (c *Connector) keep(config client.ObjectKey, a account) account {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, other := range c.accounts {
		if a.err == nil && other.err == nil && other.creds == a.creds && other.guard == a.guard {
			a.client, a.reads = other.client, other.reads
		}
	}
	if a.err == nil && a.client == nil {
		a.client, a.err = neutron.New(a.creds, c.timeout, neutron.WithLimiter(c.limiter), neutron.WithGuard(a.guard))
		a.reads = newReads(a.client.ListGroupsByID)
	}
	c.accounts[config] = a
	return a
}

func secretFailure(name client.ObjectKey, err error) error {
	if kerrors.IsNotFound(err) {
		return fmt.Errorf("the Secret %s does not exist: create it, or correct spec.credentials.secretRef", name)
	}
	return fmt.Errorf("cannot get Secret %s: %w", name, err)
}
