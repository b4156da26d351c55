// Package limits tells the controllers what the ClusterGuardrails ask of each namespace, and
// which objects have yet to be reconciled under that.
package limits

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// A Source is safe for concurrent use.
type Source struct {
	index      *index.Index
	namespaces namespaces
	progress   progress

	mu       sync.Mutex
	resolved map[types.UID]Resolved
}

// New returns a source. live reads past the cache.
func New(x *index.Index, c cache.Cache, live client.Reader) *Source {
	return &Source{index: x, namespaces: namespaces{cache: c, live: live}}
}

// Resolved is one generation of a ClusterGuardrails.
type Resolved struct {
	policy.Guardrails

	Generation int64
	// Limits are the sound part, with the expired blocks too.
	Limits   guardrail.Limits
	Findings policy.Findings

	version string
}

// Bound is all that binds one namespace.
type Bound struct {
	guardrail.Limits

	// Revision changes whenever the limits may have. It is empty if there are none.
	Revision string
}

// All returns every ClusterGuardrails. It waits until the cache has read them, so that nothing is written without.
func (s *Source) All(ctx context.Context) ([]Resolved, error) {
	objects, err := index.Find[*guardrailsv1.ClusterGuardrails](ctx, s.index, guardrailsv1.Kind, index.All)
	if err != nil {
		return nil, fmt.Errorf("cannot read the guardrails: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	all, kept := make([]Resolved, len(objects)), make(map[types.UID]Resolved, len(objects))
	for i, o := range objects {
		r, known := s.resolved[o.UID]
		if !known || r.Generation != o.Generation {
			r = Resolved{Guardrails: policy.Guardrails{Name: o.Name, ClusterGuardrailsSpec: o.Spec}, Generation: o.Generation, version: fmt.Sprint(o.UID, "/", o.Generation)}
			r.Limits, r.Findings = r.Guardrails.Limits()
		}
		all[i], kept[o.UID] = r, r
	}
	s.resolved = kept
	return all, nil
}

// Binds reports whether some guardrails bind a namespace.
func (s *Source) Binds(ctx context.Context, g Resolved, namespace string) (bool, error) {
	binds, err := g.Binds(namespace, func() (map[string]string, error) { return s.namespaces.labels(ctx, namespace) })
	if err != nil {
		return false, fmt.Errorf("cannot tell whether %s %s binds namespace %s: %w", guardrailsv1.Kind, g.Name, namespace, err)
	}
	return binds, nil
}

// For returns what binds a namespace now.
func (s *Source) For(ctx context.Context, namespace string) (Bound, error) {
	all, err := s.All(ctx)
	if err != nil {
		return Bound{}, err
	}
	var parts []guardrail.Limits
	var revision strings.Builder
	for _, g := range all {
		if g.Limits.IsEmpty() && len(g.Limits.Baseline) == 0 {
			continue
		}
		switch binds, err := s.Binds(ctx, g, namespace); {
		case err != nil:
			return Bound{}, err
		case binds:
			parts = append(parts, g.Limits)
			revision.WriteString(g.version + " ")
		}
	}
	b := Bound{Limits: guardrail.Join(time.Now(), parts...)}
	if !b.IsEmpty() {
		b.Revision = fmt.Sprint(revision.String(), len(b.Blocks))
	}
	return b, nil
}
