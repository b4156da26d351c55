package policy

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// A declaration is the name of a network or of a service.
type declaration struct{ noun, name string }

// share lets the policy name the networks and services of each ClusterGuardrails. Its own names
// and the built-in ones come first, so that a new one changes the meaning of no policy.
func (c *compiler) share() {
	sc := c.policy
	sc.ambiguous = map[declaration][2]string{}
	networks, services := map[string]shared[v1alpha1.Network]{}, map[string]shared[v1alpha1.Service]{}
	for _, p := range c.platforms {
		if p.Name == "" {
			continue
		}
		for _, n := range p.Networks {
			name := string(n.Name)
			_, taken := builtinNetworks[name]
			if !taken && sc.tiers[name] == nil {
				offer(sc, sc.networks, networks, declaration{"network", name}, shared[v1alpha1.Network]{p.Name, n}, p.networks[name])
			}
		}
		for _, s := range p.Services {
			if name := string(s.Name); catalogue[name] == nil {
				offer(sc, sc.services, services, declaration{"service", name}, shared[v1alpha1.Service]{p.Name, s}, p.services[name])
			}
		}
	}
}

// shared is a declaration as some guardrails write it.
type shared[T v1alpha1.Network | v1alpha1.Service] struct {
	by   string
	spec T
}

// offer adds a name that the policy lacks, or takes it back if other guardrails have given it another meaning.
func offer[T v1alpha1.Network | v1alpha1.Service, R network | namedService](sc *scope, names map[string]*R, offered map[string]shared[T], d declaration, s shared[T], resolved *R) {
	switch first, again := offered[d.name]; {
	case again && !reflect.DeepEqual(first.spec, s.spec):
		sc.ambiguous[d] = [2]string{first.by, s.by}
		delete(names, d.name)
	case !again && names[d.name] == nil:
		offered[d.name], names[d.name] = s, resolved
	}
}

func (sc *scope) describeAmbiguity(d declaration) error {
	return fmt.Errorf("ClusterGuardrails %s and %s each declare %s %q in another way: declare it in the policy, or have one of them renamed",
		sc.ambiguous[d][0], sc.ambiguous[d][1], d.noun, d.name)
}

// visibleNetworks returns the policy's networks, and then those that are shared with it.
func (c *compiler) visibleNetworks(spec *v1alpha1.PolicySpec) []v1alpha1.Network {
	networks := slices.Clip(spec.Networks)
	for _, p := range c.platforms {
		for _, n := range p.Networks {
			if name := string(n.Name); c.policy.networks[name] == p.networks[name] {
				networks = append(networks, n)
			}
		}
	}
	return networks
}
