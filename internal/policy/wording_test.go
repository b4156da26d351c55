package policy

import (
	"slices"
	"strings"
	"testing"
)

func TestUsualMistakesNameTheWayOut(t *testing.T) {
	flow := func(from, service string) string { return flowsOf("allow " + from + " a " + service) }
	declared := func(port string) string { return `services: [{name: s, ports: ["` + port + `"]}], ` + flow("a", "s") }
	for spec, want := range map[string]string{
		flow("a", `"443"`):      `Error spec.flows[0].services[0]: in flow "f0", "443" is not a service: write tcp/443 or udp/443`,
		flow("internet", "ssh"): `Error spec.flows[0].from[0]: in flow "f0", "internet" is not declared: for every address, write "anywhere"`,
		declared("80-90"):       `Error spec.services[0].ports[0]: "80-90" is not a literal: write tcp/80-90 or udp/80-90`,
		declared("53/UDP"):      `Error spec.services[0].ports[0]: "53/UDP" is not a literal: write udp/53`,
		declared("https"):       `Error spec.services[0].ports[0]: "https" is a service, and ports takes literals`,

		flow("192.0.2.7/24", "ssh"): `Warning spec.flows[0].from[0]: "192.0.2.7/24" means all of 192.0.2.0/24: write that, or 192.0.2.7 for the one host`,
		`networks: [{name: net, cidrs: [10.0.0.0/8, 192.0.2.7/32, 10.0.0.1/255.0.0.0]}], ` + flow("net", "ssh"): `Warning spec.networks[0].cidrs[2]: "10.0.0.1/255.0.0.0" means all of 10.0.0.0/8`,
		`networks: [{name: internet, cidrs: [0.0.0.0/0]}], ` + flow("internet", "ssh"):                          "",
	} {
		t.Run(spec, func(t *testing.T) {
			got := Compile("p", parse(t, `tiers: [{name: a}], `+spec), Env{})
			checkFindings(t, append(got.Findings.Of(Error), warnings(got)...), slices.Collect(strings.Lines(want)))
		})
	}
}
