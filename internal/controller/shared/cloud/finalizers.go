package cloud

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

// The finalizers that keep credentials around while resources use them.
const (
	ConfigFinalizer = "in-use.crossplane.io"
	SecretFinalizer = "neutron.m.crossplane.io/in-use"
)

// SecretKey returns the name of a config's Secret.
func SecretKey(cfg index.Config) client.ObjectKey {
	return client.ObjectKey{Namespace: cfg.SecretRef().Namespace, Name: cfg.SecretRef().Name}
}

// SecretMetadata returns an empty object of the only form in which Secrets are cached.
func SecretMetadata() *metav1.PartialObjectMetadata {
	m := &metav1.PartialObjectMetadata{}
	m.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	return m
}

// TrimSecret is a cache transform that drops all of a Secret's metadata that is
// not needed. kubectl's last-applied annotation holds the data too.
func TrimSecret(obj any) (any, error) {
	if m, ok := obj.(*metav1.PartialObjectMetadata); ok {
		m.Annotations, m.Labels, m.ManagedFields, m.OwnerReferences = nil, nil, nil, nil
	}
	return obj, nil
}

// ProtectConfig adds or removes a config's finalizer.
func ProtectConfig(ctx context.Context, kube client.Client, cfg index.Config, want bool) error {
	if hasFinalizer(cfg, ConfigFinalizer, want) {
		return nil
	}
	patch := client.MergeFromWithOptions(cfg.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if meta.RemoveFinalizer(cfg, ConfigFinalizer); want {
		meta.AddFinalizer(cfg, ConfigFinalizer)
	}
	if err := kube.Patch(ctx, cfg, patch); err != nil {
		return fmt.Errorf("cannot update the config's finalizer: %w", err)
	}
	return nil
}

// ProtectSecret adds or removes a Secret's finalizer.
func ProtectSecret(ctx context.Context, kube client.Client, name client.ObjectKey, want bool) error {
	secret := SecretMetadata()
	if err := kube.Get(ctx, name, secret); err != nil || hasFinalizer(secret, SecretFinalizer, want) {
		return client.IgnoreNotFound(err)
	}
	// A strategic patch touches this finalizer alone, so writers cannot conflict.
	list := "finalizers"
	if !want {
		list = "$deleteFromPrimitiveList/finalizers"
	}
	patch := fmt.Appendf(nil, `{"metadata": {%q: [%q]}}`, list, SecretFinalizer)
	if err := kube.Patch(ctx, secret, client.RawPatch(types.StrategicMergePatchType, patch)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cannot update the finalizer of Secret %s: %w", name, err)
	}
	return nil
}

// hasFinalizer reports whether a finalizer is as wanted, or can no longer be added.
func hasFinalizer(o client.Object, finalizer string, want bool) bool {
	return meta.FinalizerExists(o, finalizer) == want || want && meta.WasDeleted(o)
}
