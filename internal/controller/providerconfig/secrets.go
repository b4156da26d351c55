package providerconfig

import (
	"context"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// secrets holds a Secret for as long as a config that reads it has users.
type secrets struct{ reconciler.Options }

func startSecrets(o reconciler.Options) error {
	b := ctrl.NewControllerManagedBy(o.Manager).Named("config/secret").For(cloud.SecretMetadata(), builder.OnlyMetadata)
	// A config's status counts its users, so watching configs is enough.
	for _, kind := range index.ConfigKinds() {
		b = b.Watches(o.Index.Object(kind), handler.EnqueueRequestsFromMapFunc(func(_ context.Context, cfg client.Object) []reconcile.Request {
			return []reconcile.Request{{NamespacedName: cloud.SecretKey(cfg.(index.Config))}}
		}))
	}
	if err := b.WithOptions(controller.Options{NewQueue: o.NewQueue}).Complete(secrets{o}); err != nil {
		return fmt.Errorf("cannot start the Secret controller: %w", err)
	}
	return nil
}

func (r secrets) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	used, err := r.used(ctx, req.NamespacedName)
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, cloud.ProtectSecret(ctx, r.Manager.GetClient(), req.NamespacedName, used)
}

func (r secrets) used(ctx context.Context, secret client.ObjectKey) (bool, error) {
	for _, kind := range index.ConfigKinds() {
		readers, err := index.Find[index.Config](ctx, r.Index, kind, index.UsesSecret(secret.Namespace, secret.Name))
		if err != nil {
			return false, err
		}
		for _, cfg := range readers {
			if names, err := users(ctx, r.Index, cfg); err != nil || len(names) > 0 {
				return err == nil, err
			}
		}
	}
	return false, nil
}
