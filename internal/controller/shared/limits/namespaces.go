package limits

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrForbidden is returned until somebody grants what Crossplane gives no provider.
var ErrForbidden = errors.New("the provider may not read namespaces: let it and Crossplane get, list and watch them, " +
	"as examples/platform/namespace-reader.yaml does, or select only by the label " + corev1.LabelMetadataName)

// askAgain spaces out the tries for that permission.
const askAgain = 2 * time.Second

// namespaces watches their labels, from when a selector first needs them. An informer that is
// forbidden would never start, so it first tries a list.
type namespaces struct {
	cache cache.Cache
	live  client.Reader

	mu        sync.Mutex
	watched   bool
	refused   time.Time
	listeners []func(namespace string)
}

func namespaceMetadata() *metav1.PartialObjectMetadata {
	m := &metav1.PartialObjectMetadata{}
	m.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	return m
}

// OnRelabel has fn called whenever a namespace's labels change.
func (s *Source) OnRelabel(fn func(namespace string)) {
	s.namespaces.mu.Lock()
	defer s.namespaces.mu.Unlock()
	s.namespaces.listeners = append(s.namespaces.listeners, fn)
}

// ReadsNamespaces returns nil if their labels can be read.
func (s *Source) ReadsNamespaces(ctx context.Context) error { return s.namespaces.watch(ctx) }

func (n *namespaces) labels(ctx context.Context, name string) (map[string]string, error) {
	if err := n.watch(ctx); err != nil {
		return nil, err
	}
	m := namespaceMetadata()
	err := n.cache.Get(ctx, client.ObjectKey{Name: name}, m)
	if kerrors.IsNotFound(err) { // It may be newer than the cache.
		err = n.live.Get(ctx, client.ObjectKey{Name: name}, m)
	}
	return m.Labels, err
}

func (n *namespaces) watch(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.watched:
		return nil
	case time.Since(n.refused) < askAgain:
		return ErrForbidden
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NamespaceList"))
	err := n.live.List(ctx, list, client.Limit(1))
	if kerrors.IsForbidden(err) {
		n.refused = time.Now()
		return ErrForbidden
	}
	var informer cache.Informer
	if err == nil {
		informer, err = n.cache.GetInformer(ctx, namespaceMetadata())
	}
	if err == nil {
		_, err = informer.AddEventHandlerWithOptions(toolscache.ResourceEventHandlerFuncs{UpdateFunc: n.updated}, toolscache.HandlerOptions{})
	}
	if n.watched = err == nil; err != nil {
		return fmt.Errorf("cannot watch namespaces: %w", err)
	}
	return nil
}

func (n *namespaces) updated(before, after any) {
	was, is := before.(client.Object), after.(client.Object)
	if maps.Equal(was.GetLabels(), is.GetLabels()) {
		return
	}
	n.mu.Lock()
	listeners := n.listeners
	n.mu.Unlock()
	for _, fn := range listeners {
		fn(is.GetName())
	}
}
