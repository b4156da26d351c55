package rig

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// ownerLabel keeps each test's cluster-scoped objects from the others' providers.
const ownerLabel = "rig"

func clusterScoped(kind string) bool {
	return kind == v1alpha1.ClusterProviderConfigKind || kind == guardrailsv1.Kind || kind == "Namespace"
}

// A provider is the controllers, watching only the test's namespaces.
type provider struct {
	settings   reconciler.Settings
	namespaces []string
	kubeWrites atomic.Int64
	// beforeWrite, if set, sees each write to the API server before it is sent.
	beforeWrite atomic.Pointer[func(*http.Request)]

	mu   sync.Mutex
	log  bytes.Buffer
	kill func()
	done chan struct{}
	// probe is that of the last start.
	probe *probe
}

func (p *provider) running() *probe {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.probe
}

func (p *provider) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(b)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// Start starts the provider with empty memory, once any earlier one has ended.
func (r *Rig) Start() {
	p := r.provider
	r.Stop()
	ctx, cancel := context.WithCancel(context.Background())
	cfg := rest.CopyConfig(apiServer)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if ctx.Err() != nil {
				return nil, errors.New("the provider was killed")
			}
			if req.Method != http.MethodGet {
				p.kubeWrites.Add(1)
				if hook := p.beforeWrite.Load(); hook != nil {
					(*hook)(req)
				}
			}
			return next.RoundTrip(req)
		})
	})
	probe := &probe{killed: ctx.Done(), queues: map[string]*queue{}}
	own := cache.ByObject{Label: labels.SelectorFromSet(labels.Set{ownerLabel: p.namespaces[0]})}
	o := ctrl.Options{
		NewCache:       probe.newCache,
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return r.Kube.RESTMapper(), nil },
		Logger:         zap.New(zap.WriteTo(p), zap.UseDevMode(true)),
		Metrics:        metrics.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: new(true)},
		Cache: cache.Options{
			DefaultNamespaces: map[string]cache.Config{},
			ByObject: map[client.Object]cache.ByObject{
				&v1alpha1.ClusterProviderConfig{}: own, &guardrailsv1.ClusterGuardrails{}: own, &corev1.Namespace{}: own,
			},
		},
	}
	for _, ns := range p.namespaces {
		o.Cache.DefaultNamespaces[ns] = cache.Config{}
	}

	done := make(chan struct{})
	p.mu.Lock()
	p.kill, p.done, p.probe = cancel, done, probe
	p.mu.Unlock()
	r.t.Cleanup(r.Stop)
	go func() {
		defer close(done)
		if err := controller.Run(ctx, cfg, o, p.settings, probe.attach); err != nil && ctx.Err() == nil {
			r.t.Errorf("the provider failed: %v", err)
		}
	}()
}

// Kill is a crash: from now on the provider saves nothing and sends nothing. It
// does not wait, so a proxy's hook may call it.
func (r *Rig) Kill() {
	p := r.provider
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kill != nil {
		p.kill()
	}
}

// Stop kills the provider, and waits for it to end.
func (r *Rig) Stop() {
	r.Kill()
	if r.provider.done != nil {
		<-r.provider.done
	}
}

// Log returns all that the provider has logged, debug lines included.
func (r *Rig) Log() string {
	r.provider.mu.Lock()
	defer r.provider.mu.Unlock()
	return r.provider.log.String()
}

// KubeWrites counts the provider's write requests to the API server, events included.
func (r *Rig) KubeWrites() int64 { return r.provider.kubeWrites.Load() }

// BeforeKubeWrite has a hook called before each of the provider's write requests to the API server.
func (r *Rig) BeforeKubeWrite(hook func(*http.Request)) { r.provider.beforeWrite.Store(&hook) }
