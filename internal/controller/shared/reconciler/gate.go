package reconciler

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// gated reports whether the function has yet to see a composed object. It never does
// if Crossplane has only brought the object back while its policy is being deleted.
func gated(mg index.Managed) bool {
	uid, ok := mg.GetAnnotations()[policy.AnnotationSeenUID]
	return ok && uid != string(mg.GetUID()) && metav1.GetControllerOfNoCopy(mg) != nil && !meta.WasDeleted(mg)
}

// idle returns a client that only says what the object waits for.
func idle[T index.Managed](why status.Outcome) managed.TypedExternalClient[T] {
	return managed.TypedExternalClientFns[T]{
		ObserveFn: func(_ context.Context, mg T) (managed.ExternalObservation, error) {
			status.Set(mg, mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue, why)
			return Idle(), why.Err()
		},
		DisconnectFn: func(context.Context) error { return nil },
	}
}
