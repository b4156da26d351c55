package function

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

// addresses returns long IPv6 addresses that do not merge.
func addresses(network, n int) string {
	return list(n, func(i int) string {
		return fmt.Sprintf(`"2001:db8:aaaa:bbbb:cccc:%x:%x:1111"`, 0x1000+network, 0x1000+i)
	})
}

// wide returns a spec that opens so many ports of each tier to so many addresses.
func wide(tiers, prefixes, ports int) string {
	return fmt.Sprintf(`networks: [{name: net, cidrs: %s}], tiers: %s, flows: [{name: f, from: [net], to: %s, services: %s}]`, addresses(0, prefixes),
		list(tiers, func(i int) string { return fmt.Sprintf("{name: t%d}", i) }), list(tiers, func(i int) string { return fmt.Sprint("t", i) }),
		list(ports, func(i int) string { return fmt.Sprint("tcp/", 1000+2*i) }))
}

// largest returns a spec with the most tiers and flows, and 4,000 rules.
func largest() string {
	return fmt.Sprintf(`tiers: %s, flows: %s`, list(200, func(i int) string { return fmt.Sprintf("{name: tier-%d}", i) }),
		list(2000, func(i int) string {
			return fmt.Sprintf("{name: flow-%d, from: [tier-%d], to: [tier-%d], services: [tcp/%d]}", i, i%200, (i+1+i/200)%200, 1000+i)
		}))
}

func TestSize(t *testing.T) {
	networks := func(n int) string {
		return "networks: " + list(n, func(i int) string { return fmt.Sprintf("{name: n%d, cidrs: %s}", i, addresses(i, 5000)) })
	}
	fullGroup := networks(2) + `, tiers: [{name: web}], flows: [{name: f, from: [n0, n1], to: [web], services: [ssh]}]`
	for name, tc := range map[string]struct{ spec, refusal string }{
		"MostTiersAndFlows": {spec: largest()},
		"FullGroup":         {spec: fullGroup},
		"TooManyNetworks":   {networks(7) + `, tiers: [{name: web}]`, "spec: in etcd, the policy with its status"},
		"TooLargeResponse":  {wide(20, 5000, 1), "spec: in the function's response"},
		"TooManyPortIDs": {"tiers: " + list(120, func(i int) string {
			return fmt.Sprintf("{name: t%d, attachTo: {portIDs: %s}}", i, list(256, func(j int) string { return fmt.Sprintf("6f1c2d9e-0b7a-4c53-9a41-%06x%06x", i, j) }))
		}), "spec.tiers: in etcd, the PortAttachment"},
	} {
		t.Run(name, func(t *testing.T) {
			rsp := call(t, claimed(t, tc.spec))
			c := conditionOf(t, rsp, v1alpha1.TypePolicyValid)
			if refused := c.GetStatus() == fnv1.Status_STATUS_CONDITION_FALSE; refused != (tc.refusal != "") || !strings.Contains(c.GetMessage(), tc.refusal) {
				t.Errorf("PolicyValid is %v: %.300s; want the refusal %q", c.GetStatus(), c.GetMessage(), tc.refusal)
			}
			if size := proto.Size(rsp); size > 4<<20 {
				t.Errorf("the response has %d bytes, which Crossplane would drop", size)
			}
		})
	}
}

func BenchmarkRunFunction(b *testing.B) {
	req := claimed(b, largest())
	req = settle(b, req, call(b, req), func(_ string, o object) {
		sg, ok := o.(*neutron.SecurityGroup)
		if !ok {
			return
		}
		var owned []string
		for _, r := range sg.Spec.ForProvider.Rules {
			sg.Status.AtProvider.Rules = append(sg.Status.AtProvider.Rules, neutron.NamedRuleStatus{
				Name: r.Name, RuleStatus: neutron.RuleStatus{State: neutron.RuleApplied, IDs: []string{"6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0"}},
			})
			owned = append(owned, fmt.Sprintf(`"k:{\"name\":\"%s\"}":{".":{},"f:description":{},"f:direction":{},"f:ethertype":{},"f:name":{},`+
				`"f:ports":{},"f:protocol":{},"f:remote":{"f:groupRef":{"f:name":{}}}}`, r.Name))
		}
		sg.ManagedFields = []metav1.ManagedFieldsEntry{{FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:forProvider":{"f:rules":{` + strings.Join(owned, ",") + `}}}}`)}}
	})
	fn := New(logging.NewNopLogger())
	var rsp *fnv1.RunFunctionResponse
	b.ReportAllocs()
	for b.Loop() {
		var err error
		if rsp, err = fn.RunFunction(b.Context(), req); err != nil {
			b.Fatal(err)
		}
	}
	if c := conditionOf(b, rsp, v1alpha1.TypePolicyApplied); c.GetReason() != v1alpha1.ReasonApplied {
		b.Fatalf("got %v, want a policy that is in place", c)
	}
	b.ReportMetric(float64(proto.Size(req)), "request-bytes")
	b.ReportMetric(float64(proto.Size(rsp)), "response-bytes")
}

// BenchmarkRetagAll changes the port tag of each of 80 tiers that may all reach each other.
func BenchmarkRetagAll(b *testing.B) {
	all := list(80, func(i int) string { return fmt.Sprint("t", i) })
	ownPort := func(i int) string {
		return fmt.Sprintf("{name: f%d, from: %s, to: [t%[1]d], services: [tcp/%[3]d]}", i, all, 1000+i)
	}
	for name, tc := range map[string]struct {
		flows   string
		targets int
	}{
		// Both ends of a connection may move, so each tier keeps its old target too.
		"OnePort":  {fmt.Sprintf("[{name: f, from: %s, to: %[1]s, services: [tcp/80]}]", all), 160},
		"OwnPorts": {list(80, ownPort), 80},
	} {
		b.Run(name, func(b *testing.B) {
			tagged := func(tag string) *fnv1.RunFunctionRequest {
				tiers := list(80, func(i int) string { return fmt.Sprintf("{name: t%d, attachTo: {portTags: [%s%[1]d]}}", i, tag) })
				return namespaced(b, "tiers: "+tiers+", flows: "+tc.flows)
			}
			req, fn := settle(b, tagged("new"), call(b, tagged("old")), rulesApplied), New(logging.NewNopLogger())
			var rsp *fnv1.RunFunctionResponse
			for b.Loop() {
				var err error
				if rsp, err = fn.RunFunction(b.Context(), req); err != nil {
					b.Fatal(err)
				}
			}
			if got := len(attachmentOf(b, rsp).Spec.ForProvider.Targets); got != tc.targets {
				b.Fatalf("got %d targets, want %d", got, tc.targets)
			}
		})
	}
}

func TestKeptEntriesCountForTheirStatus(t *testing.T) {
	req := edited(t, beforeRename, afterRename)
	sg := groupIn(t, call(t, req).GetDesired(), "app")
	sg.Spec.ForProvider.Rules[0].Ports = append(sg.Spec.ForProvider.Rules[0].Ports, intstr.FromInt32(443))
	if got, want := addedBytes(composedResource{resourceKey: resourceKey{kind: groupKind, tier: "app"}, want: sg}), childBytes+entryBytes+2*idBytes; got != want {
		t.Errorf("a removed tier with one entry of two rules adds %d bytes, want %d", got, want)
	}
}
