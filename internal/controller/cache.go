package controller

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/customresourcesgate"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// crdsPerPage is small, since other providers bring hundreds of CRDs with large schemas.
const crdsPerPage = 25

// compact is a cache transform. It copies the object, since decoding leaves spare
// room in each list. What was added by hand to a composed object is left out, so that
// no reconcile and no index sees it.
func compact(obj any) (any, error) {
	o, ok := obj.(client.Object)
	if !ok {
		return obj, nil
	}
	o.SetManagedFields(nil)
	return reconciler.WithoutAdditions(o).DeepCopyObject(), nil
}

// newInformer returns an informer that lists in pages, and compacts each. An API
// server that does not stream lists would send all objects in one answer, which
// takes several times the memory of the cache that it fills.
func newInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	from := toolscache.ToListerWatcherWithContext(source)
	page := func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
		if o.ResourceVersion == "0" { // "Any version" makes the server ignore the limit.
			o.ResourceVersion = ""
		}
		if _, isCRD := kind.(*extv1.CustomResourceDefinition); isCRD {
			o.Limit = min(o.Limit, crdsPerPage)
		}
		list, err := from.ListWithContext(ctx, o)
		if err != nil {
			return nil, err
		}
		err = apimeta.EachListItem(list, func(item runtime.Object) error {
			item.(metav1.Object).SetManagedFields(nil)
			_, err := customresourcesgate.TransformStripCRDSchema(item)
			return err
		})
		return list.DeepCopyObject(), err
	}
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{ListWithContextFunc: page, WatchFuncWithContext: from.WatchWithContext}, kind, resync, indexers)
}
