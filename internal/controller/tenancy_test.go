//go:build !e2e || lint

package controller_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

func TestANamespaceReachesOnlyItsOwnCredentialsAndThoseThatAdmitIt(t *testing.T) {
	owner := rig.New(t, rig.Stopped())
	guest := owner.Neighbour()
	owner.SetSecret("private", map[string][]byte{"clouds.yaml": owner.Project.CloudsYAML(owner.Via())})
	const private = `{kind: ProviderConfig, metadata: {name: %s}, spec: {credentials: {secretRef: {name: private, key: clouds.yaml}}}}`
	owner.Apply(fmt.Sprintf(private, "owners"))
	guest.Apply(fmt.Sprintf(private, "guests"))
	allow := func(namespaces ...string) {
		owner.Apply(fmt.Sprintf(`{kind: ClusterProviderConfig, metadata: {name: %s}, spec: {allowedNamespaces: [%s],
			credentials: {secretRef: {namespace: %[1]s, name: private, key: clouds.yaml}}}}`, owner.Namespace, strings.Join(namespaces, ", ")))
	}
	allow(owner.Namespace)
	owner.Start()

	using := func(name, kind, config string) *rig.Object {
		return guest.Group(name).Spec(fmt.Sprintf("providerConfigRef: {kind: %s, name: %s}", kind, config)).Apply()
	}
	using("config", "ProviderConfig", "owners").Await("Synced=False", `"owners" does not exist`)
	using("secret", "ProviderConfig", "guests").Await("Synced=False", "Secret "+guest.Namespace+"/private does not exist")
	web := using("web", "ClusterProviderConfig", owner.Namespace).Await("Synced=False", "does not allow namespace")
	if got := owner.Neutron.Requests(); len(got) > 0 {
		t.Fatalf("want no request with the owner's credentials, got %v", got)
	}

	allow(owner.Namespace, guest.Namespace)
	web.Await(rig.Settled)

	// A namespace that is shut out can no longer edit or delete what it made.
	allow(owner.Namespace)
	web.Await("Ready=True Synced=False", "does not allow namespace")
	owner.Neutron.Reset()
	web.Apply(rig.Rules(ssh)).Await("Synced=False", "does not allow namespace")
	web.Delete().Await("Synced=False", "does not allow namespace", "[Observe]")
	owner.NoWrites()
}

// echoServer answers with the request itself, in the error formats of both
// Keystone and Neutron, and with the status that starts its path.
func echoServer(t *testing.T) (url string, token *atomic.Value) {
	t.Helper()
	token = &atomic.Value{}
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var status int
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Sscanf(r.URL.Path, "/%d/", &status)
		token.Store(r.Header.Get("X-Auth-Token"))
		report := map[string]any{"type": "Echo", "code": status, "message": fmt.Sprint("echo ", token.Load(), string(body), r.Header)}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]any{"error": report, "NeutronError": report, "token": report["message"]})
	}))
	t.Cleanup(s.Close)
	return s.URL, token
}

func TestNoSecretReachesTheLogEventsOrStatus(t *testing.T) {
	const canary = "Canary-5ecret"
	// It must outlive the provider, whose retries would reach the port's next owner.
	echo, token := echoServer(t)
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)

	var shown strings.Builder
	note := func(words string) {
		t.Helper()
		web.Await("Synced=False", words)
		configs := &v1alpha1.ProviderConfigList{}
		r.Must(r.Kube.List(t.Context(), configs, client.InNamespace(r.Namespace)))
		r.Must(json.NewEncoder(&shown).Encode([]any{web.Get(), configs}))
	}

	broken := r.Project.Cloud.Via(r.Via())
	broken.NetworkEndpoint = echo + "/400"
	setCloudsYAML(r, "%s", broken.YAML("a"))
	// The config's status names the new endpoint, once the provider has seen the Secret.
	r.Await(func() error {
		if s := awaitLogin(t, r, xpv2.ReasonAvailable, "").Status; !strings.HasPrefix(s.Endpoint, echo) {
			return fmt.Errorf("want the endpoint %s, got %+v", echo, s)
		}
		return nil
	})
	web.Reconcile()
	note("echo [redacted]")
	issued := token.Load().(string)

	const entry = "clouds: {a: {auth: {auth_url: '%s', user_id: u, %s}}}"
	for words, doc := range map[string]string{
		"not a valid clouds.yaml":  "clouds:\n  a:\n    auth: " + canary,
		"reads as a tag":           "password: !" + canary,
		"must not hold a user":     fmt.Sprintf(entry, "https://u:"+canary+"@example.org", "password: p"),
		"cert and key":             fmt.Sprintf(`{"auth_url": %q, "token": "t", "key": "-----BEGIN PRIVATE KEY-----\n%s"}`, echo, canary),
		"Keystone answered 400":    fmt.Sprintf(entry, echo+"/400", "password: "+canary),
		"refused the application":  fmt.Sprintf(entry, echo+"/401", "application_credential_id: i, application_credential_secret: "+canary),
		"Keystone's answer is not": fmt.Sprintf(entry, echo+"/200", "token: "+canary),
		"Keystone answered 500":    fmt.Sprintf(entry, echo+"/500", "project_id: p, token: "+canary),
	} {
		setCloudsYAML(r, "%s", doc)
		note(words)
	}
	web.AwaitEvent("CannotObserveExternalResource", "echo [redacted]")
	r.Must(json.NewEncoder(&shown).Encode(r.Events()))

	log := r.Log()
	if !strings.Contains(log, "DEBUG") || !strings.Contains(log, "echo [redacted]") {
		t.Fatalf("want the failures in a debug log, got:\n%s", log)
	}
	for line := range strings.Lines(shown.String() + log) {
		for _, secret := range []string{canary, base64.StdEncoding.EncodeToString([]byte(canary)), issued, r.Project.Cloud.Auth.Password} {
			if strings.Contains(line, secret) {
				t.Errorf("found the secret %q in: %s", secret, line)
			}
		}
	}
}

// It has an API server of its own, so that the provider can watch all namespaces.
func TestTheCacheKeepsOnlyTheNamesOfSecrets(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	env, err := rig.StartAPIServer("KUBEBUILDER_ASSETS")
	must(err)
	defer func() { must(env.Stop()) }()
	kube, err := client.New(env.Config, client.Options{})
	must(err)

	data := map[string]string{"clouds.yaml": "hunter2"}
	name := metav1.ObjectMeta{Namespace: "default", Name: "openstack"}
	secret := &corev1.Secret{ObjectMeta: name, StringData: data}
	secret.Annotations, secret.Labels = data, data
	cfg := &v1alpha1.ProviderConfig{ObjectMeta: name}
	cfg.Spec.Credentials.SecretRef.Name, cfg.Spec.Credentials.SecretRef.Key = name.Name, "clouds.yaml"
	must(kube.Create(t.Context(), secret))
	must(kube.Create(t.Context(), cfg))

	ctx, stop := context.WithCancel(t.Context())
	caches, done := make(chan cache.Cache, 1), make(chan error, 1)
	go func() {
		done <- controller.Run(ctx, env.Config, ctrl.Options{
			Metrics:    metrics.Options{BindAddress: "0"},
			Controller: config.Controller{SkipNameValidation: new(true)},
			NewCache: func(rc *rest.Config, o cache.Options) (cache.Cache, error) {
				// Reading a kind that the provider does not watch is then an error.
				o.ReaderFailOnMissingInformer = true
				c, err := cache.New(rc, o)
				caches <- c
				return c, err
			},
		}, reconciler.Settings{PollInterval: time.Hour, RequestTimeout: time.Minute, ReconcilesPerCloud: 1})
	}()
	defer func() { stop(); must(<-done) }()

	key := client.ObjectKeyFromObject(secret)
	must(wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 90*time.Second, true, func(ctx context.Context) (bool, error) {
		err := kube.Get(ctx, key, cfg)
		return strings.Contains(cfg.GetCondition(xpv2.TypeReady).Message, "not a valid clouds.yaml"), err
	}))
	c, got := <-caches, cloud.SecretMetadata()
	must(c.Get(ctx, key, got))
	want := name
	want.UID, want.ResourceVersion, want.CreationTimestamp = secret.UID, secret.ResourceVersion, secret.CreationTimestamp
	if diff := cmp.Diff(want, got.ObjectMeta); diff != "" {
		t.Errorf("the cached Secret (-want +got):\n%s", diff)
	}
	if err := c.Get(ctx, key, &corev1.Secret{}); !errors.As(err, new(*cache.ErrResourceNotCached)) {
		t.Errorf("want no cache of whole Secrets, got %v", err)
	}
}
