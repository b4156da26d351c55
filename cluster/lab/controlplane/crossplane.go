package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	authzv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/assets"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

// Namespace is where Crossplane and its packages run.
const Namespace = "crossplane-system"

// AuthoritySecret holds the certificate authority that Crossplane and its functions trust.
const AuthoritySecret = "crossplane-root-ca"

const (
	coreAccount    = "crossplane"
	rbacAccount    = "rbac-manager"
	webhookService = "crossplane-webhooks"
	serverSecret   = "crossplane-tls-server"
	clientSecret   = "crossplane-tls-client"

	initAttempts     = 5
	aggregationLimit = 5 * time.Minute
)

// CrossplaneOptions say how to run Crossplane.
type CrossplaneOptions struct {
	Core assets.Core
	// Dir holds its state.
	Dir string
	// ServiceProxy is the address of an HTTP proxy that leads to Services.
	ServiceProxy string
}

// Crossplane is a running core and RBAC manager.
type Crossplane struct {
	// Core listens on these ports on every interface: no flag sets the host.
	WebhookPort, MetricsPort, HealthPort int
	// Processes are those that it cannot do without.
	Processes []*proc.Process

	opts  CrossplaneOptions
	procs *proc.Group
	kube  client.Client
}

// StartCrossplane does what the Helm chart and its pods would do.
func StartCrossplane(ctx context.Context, procs *proc.Group, admin *rest.Config, o CrossplaneOptions) (*Crossplane, error) {
	kube, err := NewClient(admin)
	if err != nil {
		return nil, err
	}
	x := &Crossplane{opts: o, procs: procs, kube: kube}
	if err := proc.FreePorts(&x.WebhookPort, &x.MetricsPort, &x.HealthPort); err != nil {
		return nil, err
	}
	if err := x.createAccounts(ctx, admin); err != nil {
		return nil, fmt.Errorf("cannot create Crossplane's accounts: %w", err)
	}
	if err := x.initialize(ctx); err != nil {
		return nil, fmt.Errorf("cannot initialize Crossplane: %w", err)
	}
	if err := x.start(ctx); err != nil {
		return nil, err
	}
	return x, nil
}

func (x *Crossplane) createAccounts(ctx context.Context, admin *rest.Config) error {
	roles, err := chartRoles(os.DirFS(filepath.Join(x.opts.Core.Manifests, "charts", "crossplane", "templates")))
	if err != nil {
		return err
	}
	for _, o := range append(roles,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: coreAccount}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: rbacAccount}},
		// The API server follows this to core's Usage webhook.
		&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: webhookService},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
		},
	) {
		if err := x.kube.Create(ctx, o); err != nil {
			return err
		}
	}
	for _, account := range []string{coreAccount, rbacAccount} {
		token, err := Token(ctx, x.kube, Namespace, account)
		if err != nil {
			return err
		}
		if err := WriteKubeconfig(x.path(account+".kubeconfig"), admin, token); err != nil {
			return err
		}
	}
	return Eventually(ctx, aggregationLimit, x.roleAggregated)
}

func (x *Crossplane) roleAggregated(ctx context.Context) error {
	review := &authzv1.SubjectAccessReview{Spec: authzv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + Namespace + ":" + coreAccount,
		ResourceAttributes: &authzv1.ResourceAttributes{Verb: "create", Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"},
	}}
	if err := x.kube.Create(ctx, review); err != nil {
		return err
	}
	if !review.Status.Allowed {
		return errors.New("kube-controller-manager has not aggregated Crossplane's role")
	}
	return nil
}

func (x *Crossplane) initialize(ctx context.Context) error {
	c := x.command("crossplane-init", coreAccount, "core", "init")
	c.Env = append(c.Env,
		"CRDS_PATH="+filepath.Join(x.opts.Core.Manifests, "crds"),
		"WEBHOOK_CONFIGS_PATH="+filepath.Join(x.opts.Core.Manifests, "webhookconfigurations"),
		"WEBHOOK_SERVICE_NAME="+webhookService,
		"WEBHOOK_SERVICE_NAMESPACE="+Namespace,
		"WEBHOOK_SERVICE_PORT="+strconv.Itoa(x.WebhookPort),
		"TLS_CA_SECRET_NAME="+AuthoritySecret)

	// It can outrun the CRDs that it has just applied. A cluster restarts it too.
	var err error
	for range initAttempts {
		if err = x.procs.Run(ctx, c); err == nil || ctx.Err() != nil {
			break
		}
	}
	if err != nil {
		return err
	}

	for _, name := range []string{serverSecret, clientSecret} {
		secret := &corev1.Secret{}
		if err := x.kube.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: name}, secret); err != nil {
			return err
		}
		if err := writeFiles(x.path(name), secret.Data); err != nil {
			return err
		}
	}
	return os.MkdirAll(x.path("xpkg"), 0o700) // Core does not make its own cache.
}

func (x *Crossplane) start(ctx context.Context) error {
	rbac, err := x.procs.Start(x.command("crossplane-rbac", rbacAccount, "rbac", "start",
		"--provider-clusterrole", "crossplane:allowed-provider-permissions"))
	if err != nil {
		return err
	}
	c := x.command("crossplane", coreAccount, "core", "start",
		"--xpkg-cache-dir", x.path("xpkg"),
		"--tls-server-certs-dir", x.path(serverSecret), "--tls-client-certs-dir", x.path(clientSecret),
		"--webhook-port", strconv.Itoa(x.WebhookPort),
		"--metrics-port", strconv.Itoa(x.MetricsPort),
		"--health-probe-port", strconv.Itoa(x.HealthPort))
	// gRPC hands a function's Service name to the proxy instead of resolving it,
	// so no DNS is needed and mutual TLS stays end to end.
	c.Env = append(c.Env, "HTTPS_PROXY=http://"+x.opts.ServiceProxy)
	core, err := x.procs.Serve(ctx, c, proc.HTTP("http://"+proc.Loopback(x.HealthPort)+"/readyz"))
	if err != nil {
		return err
	}
	x.Processes = []*proc.Process{rbac, core}
	return nil
}

func (x *Crossplane) command(name, account string, args ...string) proc.Command {
	return proc.Command{
		Name: name, Path: x.opts.Core.Program, Args: args, Grace: grace, CleanEnv: true,
		Env: []string{
			"HOME=" + x.opts.Dir, // Keeps core away from the user's registry credentials.
			"KUBECONFIG=" + x.path(account+".kubeconfig"),
			"TLS_SERVER_SECRET_NAME=" + serverSecret,
			"TLS_CLIENT_SECRET_NAME=" + clientSecret,
		},
	}
}

func (x *Crossplane) path(name string) string { return filepath.Join(x.opts.Dir, name) }
