package controller

import (
	"context"
	"errors"
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

// The cache's own transform would come too late: it sees a list once that is whole.
func TestCRDsAreListedInSmallPagesWithoutTheirSchemas(t *testing.T) {
	crd := extv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "things.example.org"}}
	crd.Spec.Versions = []extv1.CustomResourceDefinitionVersion{{Name: "v1", Schema: &extv1.CustomResourceValidation{}}}
	server := &toolscache.ListWatch{
		ListWithContextFunc: func(_ context.Context, o metav1.ListOptions) (runtime.Object, error) {
			if o.Limit != crdsPerPage || o.ResourceVersion != "" {
				t.Errorf("want a page of %d at the latest version, got %+v", crdsPerPage, o)
			}
			return &extv1.CustomResourceDefinitionList{Items: []extv1.CustomResourceDefinition{crd}}, nil
		},
		WatchFuncWithContext: func(_ context.Context, o metav1.ListOptions) (watch.Interface, error) {
			if o.SendInitialEvents != nil {
				return nil, errors.New("this server does not stream lists")
			}
			return watch.NewFake(), nil
		},
	}
	informer := newInformer(server, &extv1.CustomResourceDefinition{}, 0, nil)
	go informer.RunWithContext(t.Context())
	toolscache.WaitForCacheSync(t.Context().Done(), informer.HasSynced)

	got := informer.GetStore().List()
	if len(got) != 1 || got[0].(*extv1.CustomResourceDefinition).Spec.Versions[0].Schema != nil {
		t.Errorf("want one CRD with no schema, got %+v", got)
	}
}
