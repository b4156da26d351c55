package reconciler

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
)

// A store writes managed resources with more care than the managed reconciler's own
// client, which saves the status on every poll. Every write needs the latest version.
type store struct{ client.Client }

// Update saves only annotations and finalizers. A whole update would rewrite the
// user's spec as Go marshals it, and reset the status that the reconcile has built.
func (s store) Update(ctx context.Context, o client.Object, _ ...client.UpdateOption) error {
	type op struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	s.refreshSeal(ctx, o)
	annotations := map[string]string{}
	maps.Copy(annotations, o.GetAnnotations())
	patch, err := json.Marshal([]op{
		{"add", "/metadata/resourceVersion", o.GetResourceVersion()},
		{"add", "/metadata/annotations", annotations},
		{"add", "/metadata/finalizers", append([]string{}, o.GetFinalizers()...)},
	})
	if err != nil {
		return err
	}
	kind, err := s.GroupVersionKindFor(o)
	if err != nil {
		return err
	}
	// An answer with only metadata spares both sides the rules.
	saved := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName()}}
	saved.SetGroupVersionKind(kind)
	if err := s.Patch(ctx, saved, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		queue.MetadataOf(ctx).Gone = kerrors.IsNotFound(err)
		return err
	}
	return follow(ctx, s.Client, o, saved)
}

// follow moves an object to the version that was just saved, and waits for the cache to
// have it. The next reconcile would otherwise meet a conflict, and another object's would
// miss what this one has recorded. controller-runtime's read-your-writes cannot do this:
// it does not cover the index, nor a write whose answer is only metadata.
func follow(ctx context.Context, cache client.Reader, o, saved client.Object) error {
	o.SetResourceVersion(saved.GetResourceVersion())
	return client.IgnoreNotFound(wait.PollUntilContextCancel(ctx, 2*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		cached := emptyLike(o)
		if err := cache.Get(ctx, client.ObjectKeyFromObject(o), cached, client.UnsafeDisableDeepCopy); err != nil {
			return false, err
		}
		order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), saved.GetResourceVersion())
		return order >= 0, err
	}))
}

// Status returns a writer that sends nothing when nothing has changed, so that
// an idle poll costs the API server no write.
func (s store) Status() client.SubResourceWriter {
	return statusWriter{SubResourceWriter: s.Client.Status(), cache: s.Client}
}

type statusWriter struct {
	client.SubResourceWriter

	cache client.Reader
}

func (w statusWriter) Update(ctx context.Context, o client.Object, opts ...client.SubResourceUpdateOption) error {
	mg, ok := o.(index.Managed)
	if ok && queue.MetadataOf(ctx).HoldStatus && mg.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue {
		return nil
	}
	stored := emptyLike(o)
	if ok && w.cache.Get(ctx, client.ObjectKeyFromObject(o), stored) == nil {
		keepTransitionTimes(mg, stored.(index.Managed))
		stored.GetObjectKind().SetGroupVersionKind(o.GetObjectKind().GroupVersionKind())
		if equality.Semantic.DeepEqual(o, stored) {
			return nil
		}
	}
	// The answer goes to a copy: the rest of the reconcile still points into this object.
	saved := o.DeepCopyObject().(client.Object)
	if err := w.SubResourceWriter.Update(ctx, saved, opts...); err != nil {
		return client.IgnoreNotFound(err)
	}
	return follow(ctx, w.cache, o, saved)
}

func emptyLike(o client.Object) client.Object {
	return reflect.New(reflect.TypeOf(o).Elem()).Interface().(client.Object)
}

// keepTransitionTimes undoes the new time that a condition gets when it changes
// and changes back within one reconcile, or when only its words change.
func keepTransitionTimes(mg, stored index.Managed) {
	conditions := mg.ManagedStatus().Conditions
	for i, c := range conditions {
		if was := stored.GetCondition(c.Type); was.Status == c.Status && !was.LastTransitionTime.IsZero() {
			conditions[i].LastTransitionTime = was.LastTransitionTime
		}
	}
}

// withStore hands the managed reconciler a store, as it has no option for its client.
type withStore struct{ ctrl.Manager }

func (m withStore) GetClient() client.Client { return store{m.Manager.GetClient()} }
