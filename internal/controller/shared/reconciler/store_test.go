package reconciler

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// A laggingCache has version 1 of every object until a time, and then version 2.
type laggingCache struct {
	client.Reader

	until time.Time
}

func (c laggingCache) Get(_ context.Context, _ client.ObjectKey, o client.Object, _ ...client.GetOption) error {
	if o.SetResourceVersion("2"); time.Now().Before(c.until) {
		o.SetResourceVersion("1")
	}
	return nil
}

// Another attachment plans from the cache as soon as this one lets go of the lock.
func TestASaveSucceedsOnlyOnceTheCacheHasIt(t *testing.T) {
	for lag, want := range map[time.Duration]error{5 * time.Second: nil, time.Hour: context.DeadlineExceeded} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cache := laggingCache{until: time.Now().Add(lag)}
			err := follow(ctx, cache, &v1alpha1.PortAttachment{}, &v1alpha1.PortAttachment{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "2"}})
			if !errors.Is(err, want) || err == nil && time.Now().Before(cache.until) {
				t.Errorf("with a lag of %s: want %v, got %v with %s to go", lag, want, err, time.Until(cache.until))
			}
		})
	}
}
