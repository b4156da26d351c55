// Package policytest draws random policies, from so few addresses and services that
// their flows often overlap. The compiler's own tests use it, so it cannot import
// the compiler.
package policytest

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// The ids of the networks "id" and "set".
const (
	GroupID        = "6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0"
	AddressGroupID = "0b7a4c53-6f1c-4d9e-8a41-27c6b03e8f5d"
)

// What policies are made of.
var (
	Tiers    = []string{"a", "b", "c"}
	Services = []v1alpha1.ServiceReference{
		"any", "dns", "icmp", "icmp/8:0", "icmpv6/128", "ping", "proto/112", "ssh", "tcp", "tcp/1-21", "tcp/23-53", "udp/22",
	}
	Prefixes = []string{
		"10.0.0.0/24", "10.0.0.0/25", "10.0.0.128/25", "10.0.1.0/24", "10.0.0.127/32", "0.0.0.0/1", "128.0.0.0/1", "2001:db8::/64", "2001:db8::1/128",
	}
)

// What the far end of a flow may be drawn from. A repeat makes a choice likelier.
var (
	AddressPeers = slices.Concat([]string{"anywhere", "anywhere", "anywhere", "net", "metadata"}, Prefixes)
	KnownPeers   = slices.Concat(Tiers, AddressPeers, Tiers, Tiers)
	EveryPeer    = slices.Concat(KnownPeers, []string{"dns", "set", "ref", "id"})
)

// A World is a policy and its baseline.
type World struct {
	Spec     v1alpha1.PolicySpec
	Baseline []v1alpha1.BaselineFlow
}

func (w *World) String() string {
	text, err := json.Marshal(w)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// A Fault is an error of the compiler's.
type Fault struct{ Path, Message string }

// A Compiler returns the errors of a world.
type Compiler func(*World) []Fault

// Pick draws one. It is even-handed, whereas rapid favours the start of a list.
func Pick[T any](t *rapid.T, from ...T) T {
	n := rapid.Uint64().Draw(t, "pick")
	return from[(n*0x9e3779b97f4a7c15>>33)%uint64(len(from))]
}

// Some draws one to three.
func Some[T, S ~string](t *rapid.T, from []S) []T {
	out := make([]T, Pick(t, 1, 1, 2, 3))
	for i := range out {
		out[i] = T(Pick(t, from...))
	}
	return out
}

func drawFamilies(t *rapid.T) []v1alpha1.IPFamily {
	return Pick[[]v1alpha1.IPFamily](t, nil, nil, nil, []v1alpha1.IPFamily{"IPv4", "IPv6"}, []v1alpha1.IPFamily{"IPv6", "IPv4"}, []v1alpha1.IPFamily{"IPv6"})
}

func drawRank(t *rapid.T) (v1alpha1.Action, *int32) {
	return Pick[v1alpha1.Action](t, "", "", "Deny"), Pick(t, nil, nil, new(int32(0)), new(int32(1000)), new(int32(2000)))
}

// Draw returns a policy whose only errors are Denies that Neutron cannot follow.
func Draw(t *rapid.T, peers []string, compile Compiler) *World {
	w := &World{Spec: v1alpha1.PolicySpec{IPFamilies: drawFamilies(t), Networks: []v1alpha1.Network{
		{Name: "net", CIDRs: append(Some[v1alpha1.CIDR](t, Prefixes), "10.0.1.0/24"), Except: Some[v1alpha1.CIDR](t, []string{"10.0.0.0/25", "10.0.0.127/32", "2001:db8::1/128"})},
		{Name: "dns", FQDNs: []neutron.FQDN{"a.example.org", "b.example.org"}},
		{Name: "ref", GroupRef: &neutron.Reference{Name: "object-ref"}},
		{Name: "id", GroupID: GroupID},
		{Name: "set", AddressGroupID: AddressGroupID},
	}}}
	for _, name := range Tiers {
		tier := v1alpha1.Tier{Name: v1alpha1.Name(name), Egress: Pick[v1alpha1.Egress](t, "", "", "Restricted", "Open")}
		if Pick(t, false, true) {
			tier.Subnets = Some[v1alpha1.CIDR](t, []string{"10.0.0.0/24", "10.0.0.0/25", "10.0.1.0/24", "2001:db8::/64"})
			tier.MatchBy = Pick[v1alpha1.MatchBy](t, "", "Subnets")
		}
		tier.MergeRules = Pick(t, nil, nil, new(false))
		w.Spec.Tiers = append(w.Spec.Tiers, tier)
	}
	for i := range Pick(t, 0, 0, 1, 2) {
		f := v1alpha1.BaselineFlow{Name: v1alpha1.Name(fmt.Sprint("b", i)), Services: Some[v1alpha1.ServiceReference](t, Services)}
		f.Action, f.Priority = drawRank(t)
		if f.From = Some[v1alpha1.Endpoint](t, append([]string{"anywhere", "metadata"}, Prefixes...)); Pick(t, false, true) {
			f.From, f.To = nil, f.From
		}
		w.Baseline = append(w.Baseline, f)
	}
	for i := range Pick(t, 2, 4, 6, 9, 12) {
		f := v1alpha1.Flow{
			Name: v1alpha1.Name(fmt.Sprint("f", i)), From: Some[v1alpha1.Endpoint](t, peers), To: Some[v1alpha1.Endpoint](t, Tiers),
			Services: Some[v1alpha1.ServiceReference](t, Services), IPFamilies: drawFamilies(t),
			Sides: Pick[v1alpha1.Sides](t, "", "", "Both", "Ingress", "Egress"), Disabled: Pick(t, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) == 11,
		}
		if f.Action, f.Priority = drawRank(t); Pick(t, false, true) {
			f.From, f.To = f.To, f.From
		}
		w.Spec.Flows = append(w.Spec.Flows, f)
	}
	for _, f := range slices.Backward(compile(w)) {
		if i, ok := FlowIndex(f.Path); ok && (strings.Contains(f.Message, "matches nothing") || strings.Contains(f.Message, "no group to write to")) {
			w.Spec.Flows = slices.Delete(w.Spec.Flows, i, i+1)
		}
	}
	return w
}

// FlowIndex returns the flow that a path lies in, if it does.
func FlowIndex(path string) (int, bool) {
	var i int
	_, err := fmt.Sscanf(path, "spec.flows[%d]", &i)
	return i, err == nil
}

// Mend takes flows out until the policy compiles, and returns how many.
func (w *World) Mend(t *rapid.T, compile Compiler) int {
	for refusals := 0; ; refusals++ {
		errs := compile(w)
		if len(errs) == 0 {
			return refusals
		}
		if !strings.Contains(errs[0].Message, "cannot override") {
			t.Fatalf("unexpected error %v in %v", errs[0], w)
		}
		if i, ok := FlowIndex(errs[0].Path); ok {
			w.Spec.Flows = slices.Delete(w.Spec.Flows, i, i+1)
		} else {
			w.Baseline = w.Baseline[1:]
		}
	}
}

// Seed makes a package's property tests the same in every run. The command line is parsed later, and still wins.
func Seed() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
