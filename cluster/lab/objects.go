package lab

import (
	"context"
	"fmt"
	"time"

	pkgv1beta1 "github.com/crossplane/crossplane/apis/v2/pkg/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
)

const (
	credentialsSecret = "openstack"
	credentialsKey    = "clouds.yaml"
)

func createCredentials(ctx context.Context, kube client.Client, clouds []byte) error {
	err := kube.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: controlplane.Namespace, Name: credentialsSecret},
		Data:       map[string][]byte{credentialsKey: clouds},
	})
	if err != nil {
		return fmt.Errorf("cannot create the cloud's Secret: %w", err)
	}
	return nil
}

// createProviderConfig keeps one that exists, as its user may have edited it.
// It is untyped so that the lab still builds while the API types are being changed.
func createProviderConfig(ctx context.Context, kube client.Client) error {
	err := kube.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "neutron.m.crossplane.io/v1alpha1",
		"kind":       "ClusterProviderConfig",
		"metadata":   map[string]any{"name": "default"},
		"spec": map[string]any{
			"cloud": defaultCloudEntry,
			"credentials": map[string]any{
				"source":    "Secret",
				"secretRef": map[string]any{"namespace": controlplane.Namespace, "name": credentialsSecret, "key": credentialsKey},
			},
		},
	}})
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("cannot create the ClusterProviderConfig: %w", err)
	}
	return nil
}

// configureRuntime edits the default runtime config, the only one that a package
// installed as a dependency gets. With its pod's name, a killed provider takes
// its lease back at once.
func configureRuntime(ctx context.Context, kube client.Client, poll time.Duration) error {
	env := []corev1.EnvVar{{Name: "POD_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}}
	env = append(env, corev1.EnvVar{Name: "TENANT_HOSTS", Value: "127.0.0.0/8"})
	if poll != 0 {
		env = append(env, corev1.EnvVar{Name: "POLL_INTERVAL", Value: poll.String()})
	}
	c := &pkgv1beta1.DeploymentRuntimeConfig{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	patch := client.MergeFrom(c.DeepCopy())
	c.Spec.DeploymentTemplate = &pkgv1beta1.DeploymentTemplate{Spec: &appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{},
		Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "package-runtime",
			Env:  env,
		}}}},
	}}
	if err := kube.Patch(ctx, c, patch); err != nil {
		return fmt.Errorf("cannot edit the default DeploymentRuntimeConfig: %w", err)
	}
	return nil
}
