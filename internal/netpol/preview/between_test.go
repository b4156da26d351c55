package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

func tryCompile(tb testing.TB, spec string) (*preview.Policy, policy.Result) {
	tb.Helper()
	p := &preview.Policy{Namespace: "shop", Name: "shop"}
	if err := yaml.UnmarshalStrict([]byte(spec), &p.Spec); err != nil {
		tb.Fatal(err)
	}
	result := policy.Compile(p.Name, p.Spec, policy.Env{})
	p.Groups, p.Attachment, p.Model = result.Groups, result.Attachment, result.Model
	return p, result
}

// mustCompile returns nil for no spec.
func mustCompile(tb testing.TB, spec string) *preview.Policy {
	tb.Helper()
	if spec == "" {
		return nil
	}
	p, result := tryCompile(tb, "{"+spec+"}")
	if p.Groups == nil {
		tb.Fatal(result.Findings)
	}
	return p
}

func between(t *testing.T, old, next string) preview.Report {
	t.Helper()
	r, err := preview.Between(mustCompile(t, old), mustCompile(t, next))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func spell(r preview.Report) []string {
	var lines []string
	add := func(sign string, c preview.Connection) {
		if c.Implied {
			sign += " so"
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s > %s: %s %s", sign, c.From.Text, c.To.Text, strings.Join(c.Services, ", "), c.Only)))
		if c.Through != nil {
			lines[len(lines)-1] += fmt.Sprint(" ", c.Through)
		}
	}
	for _, c := range r.Gained {
		add("+", c)
	}
	for _, c := range r.Lost {
		add("-", c)
	}
	for _, h := range r.OneSided {
		add(fmt.Sprintf("%s opens=%t", h.Side, h.Opens), h.Connection)
	}
	return lines
}

func TestTrafficInWords(t *testing.T) {
	const rest = `ipFamilies: [IPv4, IPv6], tiers: [{name: web}, {name: db, subnets: [10.0.3.0/24]}], services: [{name: api, ports: [tcp/8080, tcp/9000-9100]}],
networks: [{name: office, cidrs: [203.0.113.0/24, "2001:db8::/32"]}, {name: pay, fqdns: [pay.example.org]}, {name: mon, groupRef: {name: mon}}]`
	flows := func(list []string) string {
		var items []string
		for i, f := range list {
			words := strings.SplitN(f+" ", " ", 4)
			items = append(items, fmt.Sprintf("{name: f%d, from: [%s], to: [%s], services: [%s], %s}", i, words[0], words[1], words[2], words[3]))
		}
		return rest + ", flows: [" + strings.Join(items, ", ") + "]"
	}
	for name, c := range map[string]struct{ old, next, want []string }{
		"one flow is one line":   {nil, []string{"web db api,ping,icmp/0,tcp/81"}, []string{"+ web > db: api, ping, icmp/0, tcp/81 IPv4", "+ web > db: api, ping, tcp/81 IPv6"}},
		"both families":          {nil, []string{"office web ssh,icmp"}, []string{"+ office > web: ssh, icmp"}},
		"a family goes":          {[]string{"office web ssh"}, []string{"office web ssh ipFamilies: [IPv4]"}, []string{"- office > web: ssh IPv6"}},
		"part of a service":      {[]string{"web db tcp/8080-9050"}, []string{"web db api"}, []string{"+ web > db: tcp/9051-9100", "- web > db: tcp/8081-8999"}},
		"split ranges":           {[]string{"office web tcp/80-90"}, []string{"office web tcp/80-85", "office web tcp/86-90"}, nil},
		"covered by anywhere":    {[]string{"anywhere db ssh", "web db ssh"}, []string{"anywhere db ssh", "web db ssh sides: Egress"}, nil},
		"a name covered":         {[]string{"web anywhere https"}, []string{"web anywhere,pay,mon https"}, nil},
		"names":                  {[]string{"mon web ssh"}, []string{"web pay https"}, []string{"+ web > pay.example.org: https", "- SecurityGroup/mon > web: ssh"}},
		"one side opens":         {nil, []string{"web db ssh sides: Ingress"}, []string{"ingress opens=true web > db: ssh"}},
		"the other side opens":   {[]string{"web db ssh sides: Ingress"}, []string{"web db ssh"}, []string{"+ web > db: ssh"}},
		"a side shuts unnoticed": {[]string{"web db ssh sides: Egress"}, nil, []string{"egress opens=false web > db: ssh"}},
		"all but one service":    {[]string{"office web ssh"}, []string{"office web any"}, []string{"+ office > web: any except (ssh)"}},
		"all but one network":    {[]string{"office web ssh"}, []string{"anywhere web ssh"}, []string{"+ anywhere except (office) > web: ssh"}},
		"overlapping gains":      {nil, []string{"office web any", "anywhere web https"}, []string{"+ anywhere > web: https", "+ office > web: any"}},
		"some hosts of a tier":   {[]string{"db web ssh sides: Egress"}, []string{"db web ssh sides: Egress", "10.0.3.0/25 web ssh"}, []string{"+ 10.0.3.0/25 > web: ssh", "+ so db in (10.0.3.0/25) > web: ssh"}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, spell(between(t, flows(c.old), flows(c.next)))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatRulesDoNotShow(t *testing.T) {
	const flow = ", flows: [{name: f, from: [anywhere], to: [%s], services: [https]}]"
	const tagged = "tiers: [{name: web, essentials: [], attachTo: {portTags: [a]}}]"
	const peered = "tiers: [{name: %s, attachTo: {portTags: [a]}}, {name: db, updateStrategy: RevokeFirst}], flows: [{name: f, from: [%[1]s], to: [db], services: [ssh]}]"
	const dns = "tiers: [{name: web}], flows: [{name: f, from: [web], to: [pay], services: [https]}], networks: [{name: pay, fqdns: [%s.example.org]}]"
	for name, c := range map[string]struct{ old, next, effect, unknown, step string }{
		"stateless": {old: "tiers: [{name: web}]", next: "tiers: [{name: web, stateful: false}]", effect: "turns stateless", step: "set stateful to false"},
		"other ports": {
			old: "tiers: [{name: web, attachTo: {portTags: [a]}}]", next: "tiers: [{name: web, attachTo: {portTags: [b]}}]",
			effect: `tagged ["b"], in place of the ports tagged ["a"]`, step: "put tier web",
		},
		"exclusive": {
			old: "tiers: [{name: web, attachTo: {portTags: [a]}}]", next: "attachmentMode: Exclusive, tiers: [{name: web, attachTo: {portTags: [a]}}]",
			effect: "lose their other groups", step: "take other groups off",
		},
		"the default mode":    {old: "attachmentMode: Additive, " + tagged, next: tagged, effect: "lose the default group", step: "take the default group off"},
		"the default named":   {old: tagged, next: "attachmentMode: ReplaceDefault, " + tagged},
		"a mode and no ports": {old: "tiers: [{name: web, essentials: []}]", next: "attachmentMode: Exclusive, tiers: [{name: web, essentials: []}]"},
		"additive":            {old: tagged, next: "attachmentMode: Additive, " + tagged, effect: "get back the default group", step: "give back"},
		"no longer exclusive": {old: "attachmentMode: Exclusive, " + tagged, next: tagged, effect: "but for default", step: "give back"},
		"a group is kept":     {old: tagged, next: "keepGroups: [{name: lb-*}], " + tagged, effect: `may now carry groups named "lb-*"`, step: "to keepGroups"},
		"a group is no longer kept": {
			old: "attachmentMode: Exclusive, keepGroups: [{namespace: ops}], " + tagged, next: "attachmentMode: Exclusive, " + tagged,
			effect: `lose the groups of namespace "ops"`, step: "from keepGroups",
		},
		"narrowed to a network": {
			old: tagged, next: strings.Replace(tagged, "[a]", "[a], networks: [front]", 1), effect: `tagged ["a"] on the networks ["front"], in place of`, step: "put tier web",
		},
		"renamed beside RevokeFirst": {
			old: fmt.Sprintf(peered, "web"), next: fmt.Sprintf(peered, "www"), effect: "RevokeFirst, so those connections may be cut", step: `delete group "shop-web"`,
		},
		"renamed": {
			old: "tiers: [{name: web, attachTo: {portTags: [a]}}]" + fmt.Sprintf(flow, "web"), next: "tiers: [{name: www, attachTo: {portTags: [a]}}]" + fmt.Sprintf(flow, "www"),
			effect: "web becomes www, which is a new group. Its ports move once", step: `delete group "shop-web"`,
		},
		"renamed and made stateless": {
			old: "tiers: [{name: web, essentials: [], attachTo: {portTags: [a]}}]", next: "tiers: [{name: www, essentials: [], stateful: false, attachTo: {portTags: [a]}}]",
			effect: "may be cut as its ports move", step: `delete group "shop-web"`,
		},
		"renamed import": {
			old: "tiers: [{name: a, import: {name: x}}]", next: "tiers: [{name: b, import: {name: x}}]",
			effect: "whose removal deletes it", unknown: "as if it were empty", step: "adopt",
		},
		"taken over":   {old: "managementPolicies: [Observe], tiers: [{name: web}]", next: "tiers: [{name: web}]", unknown: "full charge", step: "change managementPolicies"},
		"left behind":  {old: "managementPolicies: [Observe, Update], tiers: [{name: web}]", step: "leave group"},
		"another name": {old: fmt.Sprintf(dns, "a"), next: fmt.Sprintf(dns, "b"), unknown: "resolve b.example.org", step: "revoke egress tcp/443 to a.example.org"},
		"another cloud": {
			old: "tiers: [{name: web}]", next: "providerConfigRef: {kind: ProviderConfig, name: x}, tiers: [{name: web}]", unknown: "moves from",
		},
		"log": {old: "tiers: [{name: web, logging: Drop}]", next: "tiers: [{name: web, logging: All}]", step: "create a log of event All\ndelete the log of event Drop"},
	} {
		t.Run(name, func(t *testing.T) {
			r := between(t, c.old, c.next)
			var steps []string
			for _, s := range r.Steps {
				steps = append(steps, s.Text)
			}
			for _, part := range []struct {
				got  []string
				want string
			}{{r.Effects, c.effect}, {r.Unknown, c.unknown}, {steps, c.step}} {
				if got := strings.Join(part.got, "\n"); !strings.Contains(got, part.want) || part.want == "" && got != "" {
					t.Errorf("got %q, want %q", got, part.want)
				}
			}
			if lines := spell(r); name != "another name" && lines != nil {
				t.Errorf("connections change: %q", lines)
			}
		})
	}
}

func TestQuotaAtThePeak(t *testing.T) {
	const spec = "tiers: [{name: a, updateStrategy: %s}, {name: b}], flows: [{name: f, from: [%s], to: [a, b], services: [ssh, https]}]"
	for strategy, want := range map[string]preview.Quota{
		"MakeBeforeBreak": {Limit: 9, Now: 7, Peak: 11, After: 7},
		"RevokeFirst":     {Limit: 9, Now: 7, Peak: 9, After: 7, Fits: true},
	} {
		r := between(t, fmt.Sprintf(spec, strategy, "192.0.2.1"), fmt.Sprintf(spec, strategy, "192.0.2.9"))
		if got := preview.RuleQuota([]preview.Report{r}, 9, 3); got != want {
			t.Errorf("%s: got %+v, want %+v", strategy, got, want)
		}
	}
	// Even a group that is to have no rules starts with two.
	if got := preview.RuleQuota([]preview.Report{between(t, "", "tiers: [{name: a, updateStrategy: RevokeFirst}]")}, 1, 0); got != (preview.Quota{Limit: 1, Peak: 2}) {
		t.Errorf("a new group: got %+v", got)
	}
}

// BenchmarkOverlappingRanges opens ten tiers to 200 networks, each on its own wide range of ports.
func BenchmarkOverlappingRanges(b *testing.B) {
	const tiers = "tiers: [{name: t0}, {name: t1}, {name: t2}, {name: t3}, {name: t4}, {name: t5}, {name: t6}, {name: t7}, {name: t8}, {name: t9}]"
	flows := make([]string, 200)
	for i := range flows {
		flows[i] = fmt.Sprintf("{name: p%d, from: [%d.%d.%d.0/24], to: [t0, t1, t2, t3, t4, t5, t6, t7, t8, t9], services: [tcp/%d-%d]}",
			i, 11+i%100, i, i*37%256, 2000+3*i, 20000+3*i)
	}
	old, next := mustCompile(b, tiers), mustCompile(b, tiers+", flows: ["+strings.Join(flows, ", ")+"]")
	for b.Loop() {
		if r, err := preview.Between(old, next); err != nil || len(r.Gained) == 0 {
			b.Fatalf("got %d gains and the error %v", len(r.Gained), err)
		}
	}
}

func BenchmarkEveryNetworkChanges(b *testing.B) {
	compile := func(shift int) *preview.Policy {
		networks, flows := make([]string, 500), make([]string, 500)
		for i := range networks {
			var cidrs []string
			for j := range 8 {
				cidrs = append(cidrs, fmt.Sprintf("%d.%d.%d.7", 11+20*j, i%250, 2*(i/250)+4*shift))
			}
			networks[i] = fmt.Sprintf("{name: n%d, cidrs: [%s]}", i, strings.Join(cidrs, ", "))
			flows[i] = fmt.Sprintf("{name: f%d, from: [n%[1]d], to: [t%d], services: [tcp/%d]}", i, i%2, 100+i)
		}
		return mustCompile(b, "tiers: [{name: t0}, {name: t1}], networks: ["+strings.Join(networks, ", ")+"], flows: ["+strings.Join(flows, ", ")+"]")
	}
	old, next := compile(0), compile(1)
	for b.Loop() {
		if r, err := preview.Between(old, next); err != nil || len(r.Gained) == 0 {
			b.Fatalf("got %d gains and the error %v", len(r.Gained), err)
		}
	}
}
