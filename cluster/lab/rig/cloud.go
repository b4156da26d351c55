package rig

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
)

// Groups returns the project's groups, less its default one.
func (r *Rig) Groups() []raw.Group {
	r.t.Helper()
	groups, err := r.Project.ListGroups(r.t.Context(), nil)
	r.Must(err)
	return slices.DeleteFunc(groups, func(g raw.Group) bool { return g.Name == "default" })
}

// InCloud reads a SecurityGroup's group from Neutron.
func (o *Object) InCloud() raw.Group {
	o.r.t.Helper()
	g, err := o.r.Project.GetGroup(o.r.t.Context(), o.ID())
	o.r.Must(err)
	return g
}

// Spell returns rules as raw.Rule prints them, in order.
func Spell(rules []raw.Rule) []string {
	texts := make([]string, len(rules))
	for i, rule := range rules {
		texts[i] = rule.String()
	}
	slices.Sort(texts)
	return texts
}

func (o *Object) differs(want []string) error {
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), Spell(o.InCloud().Rules), cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("the rules of %s in Neutron (-want +got):\n%s%s", o.Name, diff, describe(o.Get()))
	}
	return nil
}

// Holds checks that a SecurityGroup's group has exactly these rules now.
func (o *Object) Holds(rules ...string) *Object {
	o.r.t.Helper()
	o.r.Must(o.differs(rules))
	return o
}

// AwaitRules waits for a SecurityGroup's group to have exactly these rules.
func (o *Object) AwaitRules(rules ...string) *Object {
	o.r.t.Helper()
	o.r.Await(func() error { return o.differs(rules) })
	return o
}

// In returns how raw.Rule prints a rule that lets an IPv4 remote in on one TCP port.
func In(port int, remote string) string {
	return fmt.Sprintf("ingress IPv4 tcp %d-%[1]d %s", port, remote)
}

// HandGroup makes a group by hand, with only these rules.
func (r *Rig) HandGroup(name string, rules ...raw.Rule) raw.Group {
	r.t.Helper()
	g, err := r.Project.CreateEmptyGroup(r.t.Context(), raw.Group{Name: name})
	r.Must(err)
	for _, rule := range rules {
		g.Rules = append(g.Rules, r.HandRule(g.ID, rule))
	}
	return g
}

// HandRule adds a rule by hand.
func (r *Rig) HandRule(groupID string, rule raw.Rule) raw.Rule {
	r.t.Helper()
	rule.GroupID = groupID
	made, err := r.Project.CreateRule(r.t.Context(), rule)
	r.Must(err)
	return made
}

// RawTCP returns a rule that lets a CIDR in on one TCP port.
func RawTCP(port int, cidr string) raw.Rule {
	return raw.Rule{Direction: "ingress", Protocol: new("tcp"), PortMin: &port, PortMax: &port, RemoteIPPrefix: &cidr}
}

// HandPort makes a port that carries the groups.
func (r *Rig) HandPort(name string, groupIDs ...string) raw.Port {
	r.t.Helper()
	network, err := r.Project.CreateNetwork(r.t.Context(), name)
	r.Must(err)
	port, err := r.Project.CreatePort(r.t.Context(), raw.Port{NetworkID: network.ID, Name: name, Groups: groupIDs})
	r.Must(err)
	return port
}

// NoWrites checks that the provider has sent Neutron no write since the last Reset.
func (r *Rig) NoWrites() {
	r.t.Helper()
	if writes := r.Neutron.Writes(); len(writes) > 0 {
		r.t.Fatalf("want no write to Neutron, got %v", writes)
	}
}

// AddsRules reports whether a request creates rules.
func AddsRules(req proxy.Request) bool {
	return req.Method == http.MethodPost && strings.HasSuffix(req.Path, "/security-group-rules")
}

// Refusal is the reason that Refuse gives.
const Refusal = "Security group rule is forbidden by this cloud"

// Refuse makes Neutron refuse each bulk of rules whose JSON holds the text, as a
// cloud's own policy might.
func (r *Rig) Refuse(text string) {
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if AddsRules(req) && bytes.Contains(req.Body, []byte(text)) {
			return proxy.Respond(http.StatusBadRequest, nil, fmt.Sprintf(`{"NeutronError": {"type": "BadRequest", "message": %q}}`, Refusal))
		}
		return nil
	})
}
