package policy

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A service is what one rule can say of a packet, in one family.
type service struct {
	family rule.Family
	span   traffic.ServiceRange
}

// spansOf returns some services by family, merged.
func spansOf(services []service) byFamily[[]traffic.ServiceRange] {
	var out byFamily[[]traffic.ServiceRange]
	for _, s := range services {
		*out.in(s.family) = append(*out.in(s.family), s.span)
	}
	return byFamily[[]traffic.ServiceRange]{traffic.Merge(out.v4), traffic.Merge(out.v6)}
}

// containsAll reports whether one result of traffic.Merge has every service of another.
func containsAll(outer, inner []traffic.ServiceRange) bool {
	for _, s := range inner {
		for len(outer) > 0 && outer[0].Before(s) {
			outer = outer[1:]
		}
		if len(outer) == 0 || !outer[0].Contains(s) {
			return false
		}
	}
	return true
}

// A namedService is a declared one.
type namedService struct {
	at       *field.Path
	services []service
	used     bool
}

func (c *compiler) declareServices(sc *scope, services []v1alpha1.Service) {
	seen := map[v1alpha1.Name]bool{}
	for i, s := range services {
		at := sc.root.Child("services").Index(i)
		c.checkName(at.Child("name"), s.Name, seen)
		if _, err := parseLiteral(string(s.Name)); err == nil {
			c.errorf(at.Child("name"), "%q is a protocol: choose another name", s.Name)
		}
		if len(s.Ports) == 0 {
			c.errorf(at.Child("ports"), "service %q has no ports: list at least one, such as tcp/8080", s.Name)
		}
		named := &namedService{at: at}
		for j, text := range s.Ports {
			parsed, err := parsePort(string(text))
			if err != nil {
				c.errorf(at.Child("ports").Index(j), "%v", err)
			}
			named.services = append(named.services, parsed...)
		}
		sc.services[string(s.Name)] = named
	}
}

// parsePort reads an item of a declared service's ports.
func parsePort(text string) ([]service, error) {
	parsed, err := parseLiteral(text)
	if !errors.Is(err, errNotLiteral) {
		return parsed, err
	}
	name := strings.ToLower(strings.TrimSpace(text))
	if literal := respell(name); literal != "" {
		return nil, fmt.Errorf("%q is not a literal: write %s", text, literal)
	}
	if _, ok := catalogue[name]; ok {
		return nil, fmt.Errorf("%q is a service, and ports takes literals such as tcp/8080: name it in the flow's services", text)
	}
	return nil, err
}

// resolveServices returns what each item of a list stands for. The owner is as in `flow "web"`.
func (c *compiler) resolveServices(sc *scope, list *field.Path, owner string, texts []v1alpha1.ServiceReference) [][]service {
	if len(texts) == 0 {
		c.errorf(list, "%s has no services: list at least one, or write \"any\"", owner)
	}
	out := make([][]service, len(texts))
	for i, text := range texts {
		var err error
		if out[i], err = c.lookUpService(sc, string(text)); err == nil {
			err = checkEnforced(out[i])
		}
		if err != nil {
			c.errorf(list.Index(i), "in %s, %v", owner, err)
		}
		if !c.spend(list, stepsPerRange*len(out[i])) {
			return nil
		}
	}
	return out
}

// checkEnforced refuses ports that a backend would ignore, as the provider does.
func checkEnforced(services []service) error {
	for _, s := range services {
		if one, _ := s.span.Service(); one.Protocol.PortsIgnored() && one.Ports != rule.AllPorts() {
			return fmt.Errorf("%s cannot be enforced, since OVN and Open vSwitch ignore the ports of %s: write %[2]q for all its ports, or remove it", one, one.Protocol.String())
		}
	}
	return nil
}

// lookUpService returns what a name or a literal stands for.
func (r *reporter) lookUpService(sc *scope, text string) ([]service, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if declared, ok := sc.services[name]; ok {
		declared.used = true
		return declared.services, nil
	}
	if builtin, ok := builtinServices()[name]; ok {
		return builtin, nil
	}
	if _, ok := sc.ambiguous[declaration{"service", name}]; ok {
		return nil, sc.describeAmbiguity(declaration{"service", name})
	}
	parsed, err := parseLiteral(text)
	if errors.Is(err, errNotLiteral) {
		// The nearest name to "tcp:22" is "tcp", which would open every port.
		if literal := respell(name); literal != "" {
			return nil, fmt.Errorf("%q is not a service: write %s", text, literal)
		}
		return nil, fmt.Errorf("%q is not a service%s: declare it in %s, or write a literal such as tcp/8080",
			text, r.suggest(name, maps.Keys(sc.services), maps.Keys(catalogue), slices.Values(commonProtocols)), sc.root.Child("services"))
	}
	return parsed, err
}

// otherSpelling matches ports as other tools write them, such as tcp:22, 22/tcp and 22.
var otherSpelling = regexp.MustCompile(`^(?:(tcp|udp|sctp)[-:_ ]*(\d+(?:-\d+)?)|(\d+(?:-\d+)?)[-:_/ ]*(tcp|udp|sctp)?)$`)

// respell returns what to write for such ports, or nothing for any other text.
func respell(text string) string {
	m := otherSpelling.FindStringSubmatch(text)
	if m == nil {
		return ""
	}
	protocol, ports := m[1]+m[4], m[2]+m[3]
	if protocol == "" {
		return fmt.Sprintf("tcp/%s or udp/%[1]s", ports)
	}
	return protocol + "/" + ports
}

var commonProtocols = []string{"any", "tcp", "udp", "icmp", "icmpv6", "sctp", "vrrp"}
