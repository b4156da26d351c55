package policy

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// series returns n names from a format that takes one number.
func series[T ~string](format string, n int) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = T(fmt.Sprintf(format, i))
	}
	return out
}

func scattered(i int) string { return fmt.Sprintf("%d.%d.%d.7", 11+i%100, i/100, i%251) }

// A bulk is a large policy.
type bulk struct {
	v1alpha1.PolicySpec
	guardrails v1alpha1.Guardrails
}

// newBulk has tiers t0 and on, a network "many" of 5,000 addresses, and a service
// "odd" of 256 ports.
func newBulk(tiers int) *bulk {
	b := &bulk{}
	for _, name := range series[v1alpha1.Name]("t%d", tiers) {
		b.Tiers = append(b.Tiers, v1alpha1.Tier{Name: name})
	}
	b.Networks, b.Services = []v1alpha1.Network{{Name: "many"}}, large("f", 0, MaxItems).Services
	b.Services[0].Name = "odd"
	for i := range MaxPrefixes {
		b.Networks[0].CIDRs = append(b.Networks[0].CIDRs, v1alpha1.CIDR(scattered(i)))
	}
	return b
}

// add adds n flows from lines such as "Allow from,from to,to service,service", in
// which "*" is every tier. Earlier flows rank first.
func (b *bulk) add(n int, line func(i int) string) *bulk {
	for i := range n {
		w := strings.Fields(line(i))
		f := v1alpha1.Flow{Name: v1alpha1.Name(fmt.Sprint("f", len(b.Flows))), Action: v1alpha1.Action(w[0]), Priority: new(int32(len(b.Flows)))}
		for j, list := range []*[]v1alpha1.Endpoint{&f.From, &f.To} {
			for e := range strings.SplitSeq(w[j+1], ",") {
				*list = append(*list, v1alpha1.Endpoint(e))
			}
			if w[j+1] == "*" {
				*list = series[v1alpha1.Endpoint]("t%d", len(b.Tiers))
			}
		}
		for s := range strings.SplitSeq(w[3], ",") {
			f.Services = append(f.Services, v1alpha1.ServiceReference(s))
		}
		b.Flows = append(b.Flows, f)
	}
	return b
}

func (b *bulk) one(line string) *bulk { return b.add(1, func(int) string { return line }) }

func (b *bulk) with(edit func(*bulk)) *bulk {
	edit(b)
	return b
}

func (b *bulk) tested(n int, from v1alpha1.Host, service v1alpha1.ServiceReference) *bulk {
	for range n {
		b.Tests = append(b.Tests, v1alpha1.Test{From: from, To: "t0", Service: service, Expect: v1alpha1.ActionDeny})
	}
	return b
}

func (b *bulk) guarded(n int) *bulk {
	for _, name := range series[v1alpha1.Name]("e%d", n) {
		b.guardrails.Exposure = append(b.guardrails.Exposure, v1alpha1.Exposure{Name: name, Services: []v1alpha1.ServiceReference{"tcp"}, WidestIPv4: new(int32(8))})
	}
	return b
}

func (b *bulk) compile() Result {
	return Compile("p", &b.PolicySpec, Env{Guardrails: FromInput(&b.guardrails)})
}

func betweenTiers(i int) string {
	return fmt.Sprintf("Allow t%d t%d tcp/%d", i%MaxTiers, (i*7+i/MaxTiers+1)%MaxTiers, 1000+2*i)
}

// realistic is dual-stack, with the most tiers and flows, some of which deny.
func realistic() *bulk {
	b := newBulk(MaxTiers)
	b.IPFamilies, b.Networks, b.Services = []v1alpha1.IPFamily{v1alpha1.IPv4, v1alpha1.IPv6}, nil, nil
	for i := range b.Tiers {
		b.Tiers[i].Subnets = []v1alpha1.CIDR{v1alpha1.CIDR(fmt.Sprintf("10.0.%d.0/24", i)), v1alpha1.CIDR(fmt.Sprintf("fd00:%x::/64", i))}
	}
	b.add(20, func(i int) string { return fmt.Sprintf("Deny 198.51.%d.0/24,2001:db8:%x::/48 t%d any", i, i, i) })
	b.add(20, func(i int) string { return fmt.Sprintf("Allow anywhere t%d http,https", i) })
	b.one("Allow * metadata,10.1.0.2 http,dns").one("Allow 203.0.113.0/24 * ssh,ping")
	return b.add(maxFlows-len(b.Flows), betweenTiers)
}

// layered has few rules, and yet each of 1,500 ports has 5,000 addresses.
func layered() *bulk {
	b := newBulk(1).one("Allow many t0 tcp").one("Allow 10.0.0.1 t0 s0,s1,s2,s3,s4,s5")
	for i, name := range series[v1alpha1.Name]("s%d", 6) {
		b.Services = append(b.Services, v1alpha1.Service{Name: name, Ports: series[v1alpha1.ServiceLiteral](fmt.Sprintf("tcp/%d%%03d0", i+1), 250)})
	}
	return b
}

var fitting = map[string]func() *bulk{
	"Realistic":   realistic,
	"ManyAllowed": func() *bulk { return newBulk(10).one("Allow many * ssh,https").guarded(1) },
	"ManyTested":  func() *bulk { return newBulk(1).one("Allow many t0 ssh").tested(maxTests, "192.0.2.1", "ssh") },
	"ManyExcepted": func() *bulk {
		return newBulk(1).one("Allow many t0 ssh").with(func(b *bulk) {
			b.Networks[0] = v1alpha1.Network{Name: "many", CIDRs: []v1alpha1.CIDR{"2001:db8::/32"}, Except: series[v1alpha1.CIDR]("2001:db8:%x::/48", MaxPrefixes)}
		})
	},
	"ManyDenied": func() *bulk {
		return newBulk(MaxTiers).one("Deny many * any").one("Allow 11.0.0.0/8 t0 https").add(maxFlows-2, betweenTiers)
	},
	"AdjacentPorts": func() *bulk {
		return newBulk(10).add(maxFlows, func(i int) string { return fmt.Sprintf("Allow 10.0.0.1 * tcp/%d", i+1) })
	},
	"Layered": layered,
}

var explosive = map[string]func() *bulk{
	"EveryPairOfTiers": func() *bulk {
		return newBulk(MaxTiers).add(maxFlows, func(i int) string { return fmt.Sprintf("Allow * * tcp/%d", 2*i+1) })
	},
	"ScatteredDenies": func() *bulk { return newBulk(MaxTiers).one("Deny many * any").one("Allow anywhere * https") },
	"DeniesByAllows": func() *bulk {
		return newBulk(1).add(1000, func(i int) string { return "Deny " + scattered(i) + " t0 tcp" }).
			add(1000, func(i int) string { return fmt.Sprintf("Allow anywhere t0 tcp/%d", 2*i+1) })
	},
	"Conflicts": func() *bulk {
		return newBulk(MaxTiers).add(1000, func(i int) string { return "Deny " + scattered(i) + " t0 tcp" }).
			add(1000, func(i int) string { return fmt.Sprintf("Allow t%d t0 tcp/%d", i%MaxTiers, 2*i+1) })
	},
	"DeniedPorts": func() *bulk {
		return newBulk(MaxTiers).one("Deny 11.0.0.7 * odd").add(5, func(int) string { return "Allow many t0 tcp" })
	},
	"Unions": func() *bulk {
		return newBulk(1).add(maxFlows, func(i int) string { return "Deny many," + scattered(MaxPrefixes+i) + " t0 ssh" })
	},
	"AlmostTooManyRules": func() *bulk {
		return newBulk(1).one("Allow many t0 odd").with(func(b *bulk) { b.Services[0].Ports = b.Services[0].Ports[:35] })
	},
	"TestsOfManyPorts": func() *bulk { return newBulk(1).one("Allow many t0 tcp").tested(maxTests, "192.0.2.1", "odd") },
	"TestsOfLayers":    func() *bulk { return layered().tested(maxTests, "anywhere", "any") },
	"ExposureOfLayers": func() *bulk { return layered().guarded(maxGuardrails) },
	"ManyExposures":    func() *bulk { return newBulk(20).one("Allow many * ssh").guarded(maxGuardrails) },
	"WrongNames": func() *bulk {
		return newBulk(MaxTiers).add(maxFlows, func(int) string { return "Allow * * ssh" }).with(func(b *bulk) { b.Tiers = b.Tiers[:1] })
	},
}

func TestLargePoliciesCompile(t *testing.T) {
	for name, build := range fitting {
		t.Run(name, func(t *testing.T) {
			if errs := build().compile().Findings.Of(Error); len(errs) > 0 {
				t.Errorf("Compile(...): %v", errs[0])
			}
		})
	}
}

// What a refusal allocates in all stands for its time, and is the same on every machine.
func TestExplosivePoliciesAreRefusedCheaply(t *testing.T) {
	const mostBytes = 600 << 20
	for name, build := range explosive {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			b := build()
			runtime.ReadMemStats(&before)
			r := b.compile()
			runtime.ReadMemStats(&after)
			if n := after.TotalAlloc - before.TotalAlloc; r.Groups != nil || n > mostBytes || len(r.Findings) > 2*(maxFindings+1) {
				t.Errorf("Compile(...) allocated %d MiB for %d groups and %d findings", n>>20, len(r.Groups), len(r.Findings))
			}
			want := cmp.Or(map[string]string{"AlmostTooManyRules": "a SecurityGroup holds", "WrongNames": "further errors are left out"}[name], "grows too large")
			if !slices.ContainsFunc(r.Findings, func(f Finding) bool { return strings.Contains(f.Message, want) }) {
				t.Errorf("Compile(...): no finding says %q", want)
			}
		})
	}
}

func TestLimits(t *testing.T) {
	entries := func(n int) *v1alpha1.PolicySpec {
		return &newBulk(1).add(n, func(i int) string { return "Allow " + scattered(i) + " t0 ssh" }).PolicySpec
	}
	for name, tc := range map[string]struct {
		spec *v1alpha1.PolicySpec
		want string
	}{
		"MostEntries":     {entries(500), ""},
		"TooManyEntries":  {entries(501), "spec.tiers[0]"},
		"MostNames":       {named(100), ""},
		"TooManyNames":    {named(101), "spec.tiers[0]"},
		"TooManyRules":    {large("f", 5000, 3), "spec.tiers[0]"},
		"TooMuchWork":     {large("f", 5000, 256), "spec.flows[0]"},
		"TooManyTiers":    {&newBulk(MaxTiers + 1).PolicySpec, "spec.tiers"},
		"TooManyFlows":    {entries(maxFlows + 1), "spec.flows"},
		"TooManyTests":    {&newBulk(1).tested(maxTests+1, "t0", "ssh").PolicySpec, "spec.tests"},
		"TooManyPrefixes": {large("f", MaxPrefixes+1, 1), "spec.networks[0].cidrs"},
		"TooManyPorts":    {large("f", 1, MaxItems+1), "spec.services[0].ports"},
	} {
		if got := strings.Join(paths(Compile("p", tc.spec, Env{}).Findings.Of(Error)), " "); got != tc.want {
			t.Errorf("%s: errors at %q, want %q", name, got, tc.want)
		}
	}
}

func benchmark(b *testing.B, policy *bulk) {
	b.Helper()
	b.ReportAllocs()
	for b.Loop() {
		policy.compile()
	}
}

func BenchmarkCompile(b *testing.B) { benchmark(b, realistic()) }

func BenchmarkLimits(b *testing.B) {
	for _, cases := range []map[string]func() *bulk{fitting, explosive} {
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			b.Run(name, func(b *testing.B) { benchmark(b, cases[name]()) })
		}
	}
}
