package function

import (
	"fmt"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// A resourceKey is the place of one object among a policy's composed resources.
type resourceKey struct {
	kind *kind
	// tier is empty for an object that serves the whole policy.
	tier string
	// project is the one that a share is for.
	project string
}

func (s resourceKey) key() string {
	if s.project != "" {
		return s.kind.key + s.tier + "." + s.project
	}
	return s.kind.key + s.tier
}

// keyOf returns the key of a composed resource, if it may be this function's.
func keyOf(key string, r *structpb.Struct) (resourceKey, bool) {
	if !strings.HasPrefix(r.GetFields()["apiVersion"].GetStringValue(), neutron.Group+"/") {
		return resourceKey{}, false
	}
	for _, k := range kinds {
		tier, ok := strings.CutPrefix(key, k.key)
		if ok && k.perTier == (tier != "") && r.GetFields()["kind"].GetStringValue() == k.name {
			s := resourceKey{kind: k, tier: tier}
			if k == shareKind {
				s.tier, s.project, _ = strings.Cut(tier, ".")
			}
			return s, true
		}
	}
	return resourceKey{}, false
}

// readChildren returns the objects that this step composed before.
func readChildren(req *fnv1.RunFunctionRequest) (map[resourceKey]object, error) {
	children := map[resourceKey]object{}
	for key, r := range req.GetObserved().GetResources() {
		s, ours := keyOf(key, r.GetResource())
		if _, fromEarlierStep := req.GetDesired().GetResources()[key]; !ours || fromEarlierStep {
			continue
		}
		o := s.kind.empty()
		if err := decode(r.GetResource(), &o); err != nil {
			return nil, fmt.Errorf("cannot read composed resource %q: %w", key, err)
		}
		children[s] = o
	}
	return children, nil
}

// manifest returns what Crossplane is to apply of an object.
func (s resourceKey) manifest(o object) (*structpb.Struct, error) {
	out := s.kind.owned(o)
	out.GetObjectKind().SetGroupVersionKind(neutron.GroupVersion.WithKind(s.kind.name))
	out.SetName(o.GetName())
	out.SetNamespace(o.GetNamespace())
	if s.kind.perTier {
		out.SetLabels(map[string]string{v1alpha1.LabelTier: s.tier})
	}
	if note := o.GetAnnotations()[v1alpha1.AnnotationSubnets]; note != "" {
		out.SetAnnotations(map[string]string{v1alpha1.AnnotationSubnets: note})
	}
	m, err := encode(out)
	if err != nil {
		return nil, fmt.Errorf("cannot encode composed resource %q: %w", s.key(), err)
	}
	return m, nil
}
