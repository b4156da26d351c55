package reconciler

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

// retryPolicy returns a resource's own policy, or else its config's.
func (o Options) retryPolicy(ctx context.Context, _ client.Client, r resource.Managed) (*upjet.ReconciliationPolicy, error) {
	mg := r.(index.Managed)
	policy := mg.GetReconciliationPolicy()
	// An error here would end the reconcile before it could report the missing config.
	if cfg, err := o.Connector.Config(ctx, mg); err == nil && policy == nil {
		policy = cfg.Settings().ReconciliationPolicy
	}
	return policy, nil
}

// backoff spreads retries out, so that resources that failed together do not
// retry together.
type backoff struct {
	workqueue.TypedRateLimiter[reconcile.Request]

	pools *pools
}

func (b backoff) When(req reconcile.Request) time.Duration {
	return jitter(b.TypedRateLimiter.When(req))
}

// Forget ignores a parked request, which looks like a success and is not one.
func (b backoff) Forget(req reconcile.Request) {
	if !b.pools.isParked(req) {
		b.TypedRateLimiter.Forget(req)
	}
}

// jitter only shortens, so that an interval stays a promise.
func jitter(d time.Duration) time.Duration {
	return d - rand.N(max(d, 0)/5+1) //nolint:gosec // Nothing rests on it being unpredictable.
}
